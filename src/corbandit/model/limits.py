"""How large a model may be."""

from corbandit.errors import ModelError

MAX_ARMS = 2_000
MAX_STATES = 2_000
MAX_ENTRIES = 10_000_000  # numbers in the table
MAX_LEAD_TIME = 365  # periods
MAX_REWARD = 1e100  # in magnitude, so that sums and squares of rewards stay finite


def check_size(arms: int, states: int, entries: int = 0) -> None:
    """Refuse a model past the limits. Call it before building anything of that size."""
    for what, size, limit in (
        ("arms", arms, MAX_ARMS),
        ("states", states, MAX_STATES),
        ("numbers in its table", entries, MAX_ENTRIES),
    ):
        if size > limit:
            raise ModelError(
                f"the model has {size:,} {what} and the limit is {limit:,}; use a coarser grid"
            )
