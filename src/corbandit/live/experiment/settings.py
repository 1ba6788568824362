"""An experiment's options: checked and resolved once, when it is created."""

import hashlib
import json
import math
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

from corbandit.beliefs.regression.calendar import checked_region
from corbandit.errors import DamagedError, OptionError, located
from corbandit.live import checks
from corbandit.live.offering import Baseline, Offering
from corbandit.live.outcomes import silent_outcome
from corbandit.live.shelves import check_shelf_rules
from corbandit.model.features import Features, checked_group
from corbandit.model.items import Items
from corbandit.model.lines.offers import PriceLine
from corbandit.model.lines.shelf import ShelfLine
from corbandit.model.model import Model
from corbandit.model.names import as_name, checked_text
from corbandit.model.times import DAY, checked_timezone, duration_micros
from corbandit.options import Seed, checked
from corbandit.phrasing import argument
from corbandit.policies.base import Policy
from corbandit.policies.deciding import Rules
from corbandit.policies.pacing import Allowance, checked_allowance
from corbandit.policies.registry import PolicyLike, as_policy, build_policy, is_built_in
from corbandit.policies.starting import start_learner


@dataclass(frozen=True)
class Settings:
    label: str  # the policy, as `name:option=value`
    policy: Policy | None  # None for a user's own policy that wasn't handed to `open`
    seed: int
    floor: float
    window: int | None  # microseconds, like `half_life`
    silence: str | None
    half_life: int | None
    features: Features = field(default_factory=Features)  # the first; more may have been added
    baseline: Baseline = None
    holdout: float | None = None
    max_step: int | None = None
    holidays: str | None = None
    timezone: str | None = None
    holdout_by: Literal["decision", "group"] = "decision"  # a decision's lot is its customer's
    held_out_groups: Sequence[str] = ()  # in place of a share
    allowance: Sequence[Any] | None = None  # the amount, the last day or None, and the period

    @classmethod
    def resolved(cls, model: Model, items: Items, policy: Policy, **given: Any) -> "Settings":
        """Check the arguments of `Experiment.create`."""
        share, groups = _share_or_groups(given["holdout"])
        rules = checks.checked_rules(policy, given["floor"], share, given["max_step"])
        by = checked("holdout_by", given["holdout_by"], Literal["decision", "group"])
        if by == "group" and not (share or groups):
            raise OptionError(f"give the groups' share, such as {argument('holdout', 0.2)}")
        seed, window, silence, zone = map(given.get, ("seed", "window", "silence", "timezone"))
        limit = _checked_limit(model, policy, given)
        settings = cls(
            str(policy),
            policy,
            seed=secrets.randbits(53) if seed is None else checked("seed", seed, Seed),
            floor=rules.floor,
            window=None if window is None else duration_micros("window", window),
            silence=None if silence is None else as_name(silence),
            half_life=checks.checked_half_life(policy, given["half_life"]),
            features=Features(given["features"]),
            baseline=Offering(model, policy, items=items).checked_baseline(given["baseline"]),
            holdout=rules.holdout or None,
            max_step=rules.max_step,
            holidays=checked_region(given["holidays"]),
            timezone=None if zone is None else checked_timezone(zone).key,
            holdout_by="group" if groups else by,
            held_out_groups=groups,
            allowance=limit and [limit.amount, None if limit.per else limit.last, limit.per],
        )
        settings._check_window()
        check_shelf_rules(model, rules)
        checks.check_holdout(settings.rules, settings.baseline, items)
        if settings.features or items:
            checks.check_varying(policy)
        settings.check_floor(len(model.arms), "lower it")
        settings.check_offering(replace(settings.offering(model), items=items))
        return settings

    @classmethod
    def from_json(cls, text: str, own_policy: PolicyLike | None) -> "Settings":
        given = None if own_policy is None else as_policy(own_policy)
        try:
            stored = json.loads(text)
            built_in = stored.pop("policy")
            policy = build_policy(built_in["name"], built_in["options"]) if built_in else given
            settings = cls(policy=policy, features=Features(stored.pop("features", None)), **stored)
        except (json.JSONDecodeError, TypeError, LookupError, AttributeError):
            raise DamagedError("the experiment's settings are damaged; restore a backup") from None
        if given is not None and str(given) != settings.label:
            raise OptionError(f"the experiment's policy is {settings.label}, not {given}")
        return settings

    def to_json(self) -> str:
        policy = self.policy
        named = policy and is_built_in(policy) and {"name": policy.name, "options": policy.options}
        plain = {entry.name: getattr(self, entry.name) for entry in fields(self)}
        return json.dumps(plain | {"policy": named or None, "features": self.features.kinds})

    @property
    def rules(self) -> Rules:
        return Rules(self.floor, self.holdout or 0.0, self.max_step, (*self.held_out_groups,))

    @property
    def limit(self) -> Allowance | None:
        """The whole experiment's stock or budget."""
        if self.allowance is None:
            return None
        amount, last, per = self.allowance
        return Allowance(amount, math.inf if last is None else last, per)

    def lot(self, group: str | None, customer: str | None) -> float | None:
        """The holdout's lot, uniform on [0, 1), where it isn't each decision's own."""
        owner = group if self.holdout_by == "group" else customer
        if owner is None:
            return None
        return uniform_of(hashlib.sha256(f"{self.seed} for {owner}".encode()).digest())

    def holds_out(self, group: str | None) -> bool:
        """Whether the whole group stays on its baseline."""
        lot = self.lot(group, None)
        return group in self.held_out_groups or (lot is not None and lot < (self.holdout or 0))

    def offering(self, model: Model) -> Offering:
        """Before any change."""
        return Offering(
            model,
            self.policy,
            self.features,
            baseline=self.baseline,
            holidays=self.holidays,
            half_life=None if self.half_life is None else self.half_life / DAY,
            timezone=None if self.timezone is None else checked_timezone(self.timezone),
        )

    def required_policy(self) -> Policy:
        if self.policy is None:
            raise OptionError(
                f"the policy {self.label} is your own, and code isn't stored; choose from Python, "
                "after Experiment.open(..., policy=your_policy)"
            )
        return self.policy

    def check_floor(self, active_arms: int, remedy: str) -> None:
        if self.floor and not active_arms:
            raise OptionError("a floor needs a list of arms, and this model has none; leave it out")
        if self.floor * active_arms > 1 + 1e-9:
            raise OptionError(
                f"floor is each arm's least probability, so with {active_arms} arms on offer it "
                f"can be at most {1 / active_arms:.4g}, not {self.floor:g}; {remedy}"
            )

    def check_offering(self, offering: Offering) -> None:
        """Refuse arms that these settings can't run, or that the store can't hold."""
        model = offering.model
        for entry in () if model.line else model.table:
            for text in (entry.name, *(entry.labels if entry.has_labels else ())):
                checked_text("name", text, longest=None)
        if self.silence is not None:
            with located("silence"):
                for arm in offering.names or [1.0]:
                    silent_outcome(model, arm, self.silence)
        is_shared = self.holdout and self.holdout_by != "group"
        if (
            is_shared
            and offering.items.have_stock
            and isinstance(model.line, PriceLine | ShelfLine)
        ):
            raise OptionError(
                "a holdout would draw on the same on_hand, so its comparison would be false; hold "
                f"out whole items, with {argument('holdout_by', 'group')}, or leave one of them out"
            )
        if self.policy is not None:
            start_learner(self.policy, offering.setup)

    def _check_window(self) -> None:
        if (self.window is None) != (self.silence is None):
            raise OptionError(
                "window and silence go together: how long to wait for a report, and the outcome "
                f"or reward to count if none comes, such as {argument('window', '3d')} with "
                f"{argument('silence', 0)}"
            )
        if self.window is None:
            action = "good news tends to come first, so having no window"
            checks.refuse_if_allocation_is_fixed(self.policy, action, "give window and silence")


def uniform_of(digest: bytes) -> float:
    return (int.from_bytes(digest[:8]) >> 11) / 2**53


def _checked_limit(model: Model, policy: Policy, given: dict[str, Any]) -> Allowance | None:
    limit = checked_allowance(model.line, *map(given.get, ("stock", "until", "budget", "per")))
    if limit is None:
        return None
    if limit.last == math.inf and not limit.per:
        raise OptionError(f"say how long the budget must last, as with {argument('per', '1d')}")
    if policy.name != "auto":
        raise OptionError(f"{policy} can't make a stock or a budget last; use auto")
    if given["holdout"] or (given["budget"] is not None and (given["floor"] or given["max_step"])):
        raise OptionError(
            "a holdout would draw on the same stock or budget, so its comparison would be false, "
            "and a floor or max_step could break a budget; leave them out"
        )
    return limit


def _share_or_groups(holdout: Any) -> tuple[Any, list[str]]:
    if not checks.is_many(holdout):
        return holdout, []
    with located("holdout"):
        groups = [checked_group(group) for group in holdout]
        if not groups or None in groups:
            raise OptionError('give a share, or the groups by name, such as ["north", "east"]')
    return None, list(dict.fromkeys(map(str, groups)))
