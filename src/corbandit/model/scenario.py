"""The scenario: a model, and the world that a simulation plays it in."""

from collections.abc import Mapping
from os import PathLike
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, vstack

from corbandit.arrays import Floats, frozen
from corbandit.errors import ModelError, listing, located
from corbandit.model.arms import Arm
from corbandit.model.flat import TOLERANCE
from corbandit.model.model import Model
from corbandit.model.names import numeric_value
from corbandit.model.numbers import non_negative_array, normalised
from corbandit.remembering import cached_property


class Distribution(Protocol):
    """A law of the hidden value, such as `scipy.stats.beta(2, 9)`."""

    def cdf(self, values: Any, /) -> Any: ...


Mix: TypeAlias = ArrayLike | Mapping[Any, float] | Distribution


class Scenario:
    """A model with a mix and, optionally, the table that the world really follows.

    `mix` lists the states' probabilities in order, or by name as a dict or a pandas Series does.
    For an ordered problem it may be a SciPy distribution of the hidden value.
    `truth` has the model's arms and states, and no outcome that the model lacks. `matrix` is the
    model's matrix A with the truth's probabilities in it.
    """

    def __init__(self, model: Model, mix: Mix, truth: Model | None = None) -> None:
        if not isinstance(model, Model):
            raise ModelError(f"a scenario needs a Model, not {type(model).__name__}")
        model.require_table("a scenario")
        self.model = model
        self.mix = checked_mix(mix, model)
        self.truth = truth
        with located("truth"):
            self.matrix = model.matrix if truth is None else _true_matrix(model, truth)

    @staticmethod
    def load(path: str | PathLike[str], mix: Mix | None = None) -> "Scenario":
        """Read a file or a bundled example by name. `mix` supplies or replaces its mix."""
        from corbandit.model.files.loading import load

        document = load(path)
        with located(path):
            return document.scenario(mix)

    def save(self, path: str | PathLike[str]) -> None:
        from corbandit.model.files.model_file import Document, save

        save(Document(self.model, self.mix, self.truth), path)

    @property
    def means(self) -> Floats:
        """Each arm's true mean reward."""
        return self.model.lowest_reward + self.model.reward_span * self.scaled_means

    @cached_property
    def gaps(self) -> Floats:
        """The best mean minus each arm's; exactly 0 for every arm tied with the best."""
        gaps = self.scaled_means.max() - self.scaled_means
        return frozen(np.where(gaps > TOLERANCE, gaps * self.model.reward_span, 0.0))

    @property
    def best_arms(self) -> tuple[str, ...]:
        return tuple(self.model.arms[arm] for arm in np.flatnonzero(self.gaps == 0))

    @cached_property
    def scaled_means(self) -> Floats:
        """The means on rewards scaled to [0, 1], which stay precise when all are near 1e9."""
        flat = self.model.flat
        laws = np.asarray(self.matrix @ self.mix, dtype=np.float64)
        means = np.add.reduceat(flat.cell_reward * laws, flat.first_cell[:-1])
        world, model = self.truth or self.model, self.model
        for hiding in np.flatnonzero(flat.hides_reward):
            paid = world.table[world.arm_index(model.arms[hiding])].means
            means[hiding] = (paid - model.lowest_reward) / model.reward_span @ self.mix
        return means

    def __repr__(self) -> str:
        return f"<Scenario of {len(self.model.arms)} arms and {len(self.model.states)} states>"

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickling would make the cached arrays writable, which Numba takes for another type.
        return Scenario, (self.model, self.mix, self.truth)


def checked_mix(mix: Mix, model: Model) -> Floats:
    listed = _on_line(mix, model) if hasattr(mix, "cdf") else _in_state_order(mix, model)
    shares = non_negative_array("the mix", listed, 1)
    if len(shares) != len(model.states):
        raise ModelError(
            f"the mix has {len(shares)} numbers for {len(model.states)} states; give one for each"
        )
    return normalised(shares[None, :], ["the mix"]).reshape(-1)


def _on_line(law: Any, model: Model) -> Floats:
    """Each state's chance under a distribution. The states at the two ends take its tails."""
    thresholds = _thresholds(model)
    try:
        below = _chance_below(law, thresholds)
    except (TypeError, ValueError):
        below = np.nan
    if np.shape(below) != thresholds.shape or np.isnan(below).any():
        raise ModelError(
            "the mix's distribution has missing or impossible parameters; "
            "give one such as scipy.stats.beta(2, 9)"
        )
    return np.asarray(np.diff(below, prepend=0, append=1).clip(0))


def _chance_below(law: Any, values: Floats) -> Any:
    """The chance of falling strictly below each value, since a state includes its lowest one."""
    if not hasattr(law, "pmf") or not law.pmf(median := law.median()) > 0:
        return law.cdf(values)
    if hasattr(getattr(law, "dist", law), "xk"):  # its values were listed one by one
        return law.cdf(values) - law.pmf(values)
    # The other discrete laws go in whole steps, and some have no true figures between them.
    return law.cdf(median + np.ceil(values - median) - 1)


def _thresholds(model: Model) -> Floats:
    """The lowest value of each state but the first. A state on a line is named for that value."""
    if model.line is not None:
        return model.line.thresholds
    values = np.array([numeric_value(state) for state in model.states], dtype=np.float64)
    if np.isnan(values).any() or (np.diff(values) <= 0).any():
        raise ModelError(
            "a distribution needs states that are ascending numbers, as in a pricing, bidding or "
            f"stocking model; list the {len(model.states)} states' probabilities"
        )
    return values[1:]


def _in_state_order(mix: Any, model: Model) -> Any:
    """A mix given by name, as a list. A state that is left out has probability 0."""
    if not hasattr(mix, "items"):
        return mix
    names = list(mix.keys())
    if not isinstance(mix, Mapping) and names == list(range(len(model.states))):
        return mix  # a Series that was never given an index
    shares = [0.0] * len(model.states)
    with located("the mix"):
        for name, share in mix.items():
            shares[model.state_index(name)] = share
    return shares


def _true_matrix(model: Model, truth: Model) -> "csr_array[np.float64]":
    if not isinstance(truth, Model):
        raise ModelError(f"it must be a Model, not {type(truth).__name__}")
    if len(truth.arms) != len(model.arms) or truth.states != model.states:
        raise ModelError(f"it must have the model's states, and its arms: {listing(model.arms)}")
    blocks = [_in_outcomes_of(arm, truth.table[truth.arm_index(arm.name)]) for arm in model.table]
    return csr_array(vstack(blocks, format="csr"))


def _in_outcomes_of(arm: Arm, true_arm: Arm) -> "csr_array[np.float64]":
    """The true arm's matrix, with a row for each outcome of the model's arm."""
    if arm.has_labels and true_arm.has_labels:
        rows = np.array([arm.outcome_index(outcome=label) for label in true_arm.labels])
        keeps = np.allclose(arm.rewards[rows], true_arm.rewards, rtol=1e-9, atol=0)
        if not (keeps or arm.hides_reward):
            raise ModelError(f"arm {arm.name!r} must keep the model's reward for each label")
    elif arm.hides_reward:
        raise ModelError(f"arm {arm.name!r} hides its reward, so give its feedback here too")
    else:
        rows = np.array([arm.outcome_index(reward) for reward in true_arm.rewards])
    entries = true_arm.matrix.tocoo()
    return csr_array((entries.data, (rows[entries.row], entries.col)), shape=arm.matrix.shape)
