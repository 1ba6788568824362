"""How often a simulated policy may choose, and how long its results take to arrive."""

from typing import NamedTuple

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.numerics.compiling import kernel

NOTHING = -1  # in place of a cell, while the first result is still on its way


class Pace(NamedTuple):
    """An arm is held for `batch` rounds, and a result arrives after `delay` further rounds."""

    batch: int = 1
    delay: int = 0


class Backlog(NamedTuple):
    """The results on their way. Round t uses the slot t modulo the delay."""

    cells: Ints
    tickets: Floats


def start_backlog(delay: int, ticket_size: int) -> Backlog:
    return Backlog(np.full(delay, NOTHING), np.zeros((delay, ticket_size)))


@kernel
def exchange(backlog: Backlog, now: int, cell: int, ticket: Floats) -> int:
    """Put this round's cell and ticket in, and take out those that are due."""
    slot = now % len(backlog.cells)
    for index in range(len(ticket)):
        ticket[index], backlog.tickets[slot, index] = backlog.tickets[slot, index], ticket[index]
    due, backlog.cells[slot] = backlog.cells[slot], cell
    return int(due)
