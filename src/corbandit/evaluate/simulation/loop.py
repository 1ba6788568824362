"""One run of one policy: in the compiled loop, or through a learner and the live rules."""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from corbandit.arrays import Flags, Floats, Ints
from corbandit.beliefs.belief import Setup
from corbandit.errors import OptionError
from corbandit.evaluate.playing import play
from corbandit.evaluate.simulation.batches import GROWTH, SimulatedMarket
from corbandit.evaluate.simulation.pace import NOTHING, Backlog, Pace, exchange, start_backlog
from corbandit.evaluate.simulation.padding import padded
from corbandit.evaluate.simulation.world import World, build_world, draw_cell
from corbandit.model.scenario import Scenario
from corbandit.numerics.rng import Rng
from corbandit.policies.auto import Auto
from corbandit.policies.base import UNDECIDED, Policy, Pull
from corbandit.policies.binding import NOT_AVAILABLE, bind, is_compiled
from corbandit.policies.deciding import Rules
from corbandit.policies.starting import start_learner


class Run(NamedTuple):
    """What one run leaves behind."""

    regret: Floats  # at each checkpoint reached
    pulls: Ints
    state: Any  # the policy's own, or its learner


class Arena:
    """A scenario, a seed and the rounds at which regret is noted; runs of any policy share them.

    With `rules`, every policy is played through its learner, as `auto` always is.
    """

    def __init__(
        self,
        scenario: Scenario,
        checkpoints: Ints,
        seed: int,
        pace: Pace | None = None,
        rules: Rules | None = None,
        baseline: float = np.nan,
    ) -> None:
        self.model = scenario.model
        self.world = build_world(scenario)
        self.checkpoints = checkpoints
        self.seed = seed
        self.pace = pace or Pace()
        self.rules, self.baseline = rules, baseline

    def warm_up(self, policy: Policy) -> None:
        """Compile now, on this thread, where Ctrl-C can interrupt it."""
        self.play(policy, 0, stop=np.ones(1, dtype=np.bool_))

    def play(self, policy: Policy, run: int, stop: Flags) -> Run:
        """Play to the last checkpoint, or until the policy has an answer or `stop[0]` is set.

        The result depends on the seed, the run's number and the policy, and on nothing else.
        """
        policy = copy.deepcopy(policy)
        if self.rules or policy.takes_request:
            return self._play_learner(policy, run, stop)
        return self._play_loop(policy, run, stop)

    def _play_learner(self, policy: Policy, run: int, stop: Flags) -> Run:
        growth = GROWTH if self.rules or isinstance(policy, Auto) else 0.0
        nature = Rng.seeded(self.seed, run, 0)
        market = SimulatedMarket(
            self.model, self.world, self.checkpoints, self.pace, growth, self.baseline, nature, stop
        )
        learner = start_learner(policy, Setup(self.model))
        play(learner, market, self.rules or Rules(), self.seed, run)
        return Run(market.regret, market.pulls, learner)

    def _play_loop(self, policy: Policy, run: int, stop: Flags) -> Run:
        hooks = (policy.choose, policy.write_ticket, policy.learn, policy.answer)
        nature, rng = (Rng.seeded(self.seed, run, stream) for stream in (0, 1))
        arms = len(self.model.arms)
        result = Run(
            regret=np.zeros(len(self.checkpoints)),
            pulls=np.zeros(arms, dtype=np.int64),
            state=policy.start(self.model),
        )
        available, ticket = np.ones(arms, dtype=np.bool_), np.zeros(policy.ticket_size(self.model))
        # Numba compiles a loop apart for an argument that is None, so the plain one pays nothing.
        batch = self.pace.batch if self.pace.batch > 1 else None
        backlog = start_backlog(self.pace.delay, len(ticket)) if self.pace.delay else None
        if is_compiled(policy):
            result, backlog, ticket, nature, rng = padded((result, backlog, ticket, nature, rng))
        bind(_build_play, policy, *hooks)(
            *result,
            self.world,
            self.checkpoints,
            batch,
            backlog,
            available,
            ticket,
            nature,
            rng,
            stop,
        )
        return result


def _build_play(
    choose: Callable[..., int],
    write_ticket: Callable[..., None],
    learn: Callable[..., None],
    answer: Callable[..., int],
) -> Callable[..., None]:
    def loop(
        regret: Floats,
        pulls: Ints,
        state: Any,
        world: World,
        checkpoints: Ints,
        batch: int | None,
        backlog: Backlog | None,
        available: Flags,
        ticket: Floats,
        nature: Rng,
        rng: Rng,
        stop: Flags,
    ) -> None:
        played = held = 0
        for point, until in enumerate(checkpoints):
            for now in range(played, until):
                if stop[0] or answer(state) != UNDECIDED:
                    return
                if batch is None or now % batch == 0:
                    held = choose(state, available, rng)
                    if not 0 <= held < len(available):
                        raise OptionError(NOT_AVAILABLE)
                write_ticket(state, held, ticket)
                arm, cell = held, draw_cell(world, held, nature)
                pulls[arm] += 1
                if backlog is not None:
                    cell = exchange(backlog, now, cell, ticket)
                    if cell == NOTHING:
                        continue
                    arm = world.cell_arm[cell]
                learn(state, Pull(arm, cell, world.cell_reward[cell], 1.0, ticket))
            played = until
            for arm in range(len(pulls)):
                regret[point] += pulls[arm] * world.gaps[arm]

    return loop
