"""The simulated world: it draws hidden states and outcomes, which no policy sees."""

from typing import NamedTuple

import numpy as np

from corbandit.arrays import Floats, Ints, frozen
from corbandit.model.scenario import Scenario
from corbandit.numerics.compiling import compile_entry, kernel
from corbandit.numerics.rng import Rng


class World(NamedTuple):
    """A scenario as arrays. What arm k gives in state x is a list of entries, x * arms + k."""

    cumulative_mix: Floats
    is_noisy: bool
    first_entry: Ints
    entry_cell: Ints
    entry_cumulative: Floats
    cell_arm: Ints
    cell_reward: Floats
    gaps: Floats


def build_world(scenario: Scenario) -> World:
    flat = scenario.model.flat
    arms, states = flat.means.shape
    by_state = scenario.matrix.tocsc().sorted_indices()
    cells = by_state.indices.astype(np.int64)
    lists = np.repeat(np.arange(states), np.diff(by_state.indptr)) * arms + flat.cell_arm[cells]
    first_entry = np.searchsorted(lists, np.arange(states * arms + 1))
    # Each list sums to 1, so taking 1 off as each begins restarts the running total.
    steps = by_state.data.copy()
    steps[first_entry[1:-1]] -= 1
    cumulative_mix = np.cumsum(scenario.mix)
    return World(
        cumulative_mix=frozen(cumulative_mix / cumulative_mix[-1]),
        is_noisy=len(cells) > arms * states,
        first_entry=frozen(first_entry),
        entry_cell=frozen(cells),
        entry_cumulative=frozen(np.cumsum(steps)),
        cell_arm=flat.cell_arm,
        cell_reward=flat.cell_reward,
        gaps=scenario.gaps,
    )


@kernel
def draw_cell(world: World, arm: int, nature: Rng) -> int:
    """Pull an arm. Every arm uses the same random numbers, so policies face the same states."""
    states = len(world.cumulative_mix)
    state = _search(world.cumulative_mix, 0, states, nature.random()) if states > 1 else 0
    position = state * len(world.gaps) + arm
    entry = world.first_entry[position]
    if world.is_noisy:
        size = world.first_entry[position + 1] - entry
        entry = _search(world.entry_cumulative, entry, size, nature.random())
    return int(world.entry_cell[entry])


def _draw_cells(world: World, arms: Ints, nature: Rng, cells: Ints) -> None:
    for index in range(len(arms)):
        cells[index] = draw_cell(world, arms[index], nature)


draw_cells = compile_entry(_draw_cells, "the simulated world")


@kernel
def _search(cumulative: Floats, first: int, size: int, uniform: float) -> int:
    """The first of `size` entries to exceed `uniform`. No branch depends on the random number."""
    while size > 1:
        half = size >> 1
        first += half * int(cumulative[first + half - 1] <= uniform)
        size -= half
    return first
