"""Draws from the belief that an experiment's reports and its ending rest on."""

from corbandit.beliefs.table.posterior import draw_posterior
from corbandit.beliefs.varying import Draws
from corbandit.live.experiment.state.session import Session
from corbandit.live.learner import Learner
from corbandit.model.features import Setting
from corbandit.model.line import Line
from corbandit.model.payoff import Payoff
from corbandit.numerics.rng import Rng
from corbandit.policies.registry import is_built_in

_DRAWS = 200


def posterior_draws(
    session: Session, learner: Learner | None, setting: Setting, payoff: Payoff, count: int = _DRAWS
) -> Draws:
    """From the policy's own belief or, if it has none, from the belief about one steady mix."""
    rng = Rng.seeded(session.settings.seed)
    if learner is not None and learner.belief is not None:
        return learner.belief.draws(setting, payoff, count, rng)
    model = session.model.with_terms(payoff.terms) if isinstance(payoff, Line) else session.model
    return draw_posterior(model, session.cell_counts(), count, rng, doubts_table(session))


def doubts_table(session: Session) -> bool:
    policy = session.settings.policy
    return is_built_in(policy) and bool(getattr(policy, "doubt", False))
