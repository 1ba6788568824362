"""From any policy to its learner."""

from corbandit.beliefs.belief import Setup
from corbandit.policies.auto import Auto, start_auto
from corbandit.policies.base import Policy, RequestPolicy
from corbandit.policies.learner import Learner
from corbandit.policies.request_learning import RequestLearner
from corbandit.policies.steady_learning import SteadyLearner


def start_learner(policy: Policy, setup: Setup) -> Learner:
    """A learner that knows no result yet. It refuses a model that the policy can't run."""
    if isinstance(policy, Auto):
        policy.check_model(setup.model)
        return start_auto(setup)
    if isinstance(policy, RequestPolicy):
        return RequestLearner(policy, setup)
    return SteadyLearner(policy, setup)
