"""The model: what each arm shows, and what it pays, in each state."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from corbandit.arrays import Floats, frozen
from corbandit.errors import ModelError, OptionError, located
from corbandit.model.arms import Arm, CountedArm, ExactArm, NoisyArm, arm_with_feedback
from corbandit.model.feedback import Feedback
from corbandit.model.flat import FlatModel, flatten
from corbandit.model.limits import check_size
from corbandit.model.line_arm import LineArm, line_behind
from corbandit.model.lines.kinds import line_of
from corbandit.model.lines.line import Line
from corbandit.model.names import Names, as_name
from corbandit.model.payoff import Payoff, PayoffTable
from corbandit.remembering import cached_property


class Model:
    """Each arm's reward, or distribution over outcomes, in each state. It never changes.

    `arms` and `states` are names, and `table` has an `Arm` for each arm. A builder keeps its kind
    and parameters in `problem`; `metadata` is the user's. Some builders' models have no table,
    such as that of a stock of any size.
    """

    def __init__(
        self,
        table: Iterable[Arm],
        states: Iterable[object] | None = None,
        *,
        description: str = "",
        problem: Mapping[str, Any] | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> None:
        self.table = tuple(table)
        arms: Iterable[object] = (arm.name for arm in self.table)
        if not self.table:
            if not problem or (line := line_of(problem)).has_table:
                raise ModelError("a model needs at least one arm")
            vars(self)["line"], arms, states = line, line.options, ()
        if states is None:
            states = (f"x{state + 1}" for state in range(self.table[0].n_states))
        self._state_names = Names("state", states)
        self._arm_names = Names("arm", arms)
        self.states = self._state_names.texts
        self.arms = self._arm_names.texts
        self.description = description
        self.problem = None if problem is None else dict(problem)
        self.metadata = dict(metadata or {})
        self._check_shape()
        self.feedback = Feedback(self.table)

    @classmethod
    def on_line(cls, line: Line, like: "Model | None" = None) -> "Model":
        """An ordered problem's model, with the description and metadata of `like`."""
        return cls(
            (LineArm(line, index) for index in range(len(line.options) * line.has_table)),
            line.states,
            description=like.description if like else "",
            problem=line.problem,
            metadata=like.metadata if like else None,
        )

    @classmethod
    def from_rewards(
        cls,
        table: Any,
        arms: Iterable[object] | None = None,
        states: Iterable[object] | None = None,
    ) -> "Model":
        """A model of exact arms, from rewards shaped arms x states."""
        return cls(_build_arms(table, arms, ExactArm), states)

    @classmethod
    def from_feedback(
        cls,
        rewards: Any,
        feedback: Any,
        arms: Iterable[object] | None = None,
        states: Iterable[object] | None = None,
    ) -> "Model":
        """A model in which a pull shows a label and needn't show its reward.

        `rewards` and `feedback`, which holds the labels, are both shaped arms x states.
        """
        paid, shown = _rows(rewards), _rows(_in_order_of(rewards, feedback))
        if len(paid) != len(shown):
            raise ModelError(f"{len(shown)} rows of feedback for {len(paid)} arms; give one each")
        rows = zip(paid, shown, strict=True)
        return cls(_build_arms(rows, arms, lambda name, row: arm_with_feedback(name, *row)), states)

    @classmethod
    def from_probabilities(
        cls,
        table: Any,
        outcomes: ArrayLike,
        arms: Iterable[object] | None = None,
        states: Iterable[object] | None = None,
        labels: Sequence[object] | None = None,
    ) -> "Model":
        """A model of noisy arms, from probabilities shaped arms x states x outcomes.

        `outcomes` holds the outcomes' rewards, and `labels` their names.
        """
        built = _build_arms(table, arms, lambda name, rows: NoisyArm(name, outcomes, rows, labels))
        return cls(built, states)

    @classmethod
    def from_counts(
        cls,
        table: Any,
        outcomes: ArrayLike,
        arms: Iterable[object] | None = None,
        states: Iterable[object] | None = None,
        labels: Sequence[object] | None = None,
    ) -> "Model":
        """A model of counted arms, from counts shaped arms x states x outcomes."""
        built = _build_arms(table, arms, lambda arm, rows: CountedArm(arm, outcomes, rows, labels))
        return cls(built, states)

    # Reading and writing live in `files`, a layer above, so these methods import it when called.

    @staticmethod
    def from_survey(source: Any, **options: Any) -> "Model":
        """A model of counted arms, from a CSV or .xlsx file or a pandas or Polars frame.

        For one answer a row, name the columns `arm`, `state` and `reward`. The other options are
        those of `corbandit.problems.fit_survey`, which also reports skipped rows and thin cells.
        """
        from corbandit.problems.survey import fit_survey

        return fit_survey(source, **options).model

    @staticmethod
    def load(path: str | PathLike[str]) -> "Model":
        """Read a model file, a file in the authors' text format, or a bundled example by name."""
        from corbandit.model.files.loading import load

        return load(path).model

    def save(self, path: str | PathLike[str]) -> None:
        from corbandit.model.files.model_file import Document, save

        save(Document(self), path)

    def arm_index(self, arm: object) -> int:
        """The position of the arm with this name. A number is a name too: 9.9 finds "9.90"."""
        return self._arm_names.index(arm)

    def arm_value(self, arm: object) -> float:
        """An arm as `Pulls` holds it: on a line its value, listed or not, and else its position."""
        return self.line.checked_option(arm) if self.line else float(self.arm_index(arm))

    def arm_name(self, value: float) -> str:
        return as_name(float(value)) if self.line else self.arms[int(value)]

    @cached_property
    def menu(self) -> Floats | None:
        """Every arm's value, ascending, or None if any amount will do."""
        if self.line is None:
            return frozen(np.arange(len(self.arms), dtype=np.float64))
        return frozen(np.sort(self.line.values)) if self.line.options else None

    def require_table(self, user: object) -> None:
        if not self.table:
            remedy = "give the builder a list of arms and no lead time or shelf life"
            if self.line and self.line.kind == "shelf_pricing":
                remedy = "shelf prices work with auto, in a plan, a backtest or an experiment"
            raise ModelError(
                f"{user} needs a table of arms by states, and this model has none; {remedy}"
            )

    def state_index(self, state: object) -> int:
        return self._state_names.index(state)

    def cell(self, arm: object, reward: object = None, outcome: object = None) -> int:
        """The row of `matrix` for what a pull showed. Counts of data are arrays over these."""
        index = self.arm_index(arm)
        return int(self.feedback.first_cell[index]) + self.table[index].outcome_index(
            reward, outcome
        )

    @property
    def n_cells(self) -> int:
        return int(self.feedback.first_cell[-1])

    @property
    def is_counted(self) -> bool:
        """Whether any part of the table is an estimate."""
        return any(isinstance(arm, CountedArm) for arm in self.table)

    @cached_property
    def hides_rewards(self) -> bool:
        """Whether some pull can leave its reward unknown."""
        return any(arm.hides_reward for arm in self.table)

    @property
    def has_pseudo_rewards(self) -> bool:
        """Whether any arm's pseudo-rewards are given, and so aren't derived from the table."""
        return any(arm.pseudo_rewards is not None for arm in self.table)

    def with_pseudo_rewards(self, tables: Iterable[ArrayLike]) -> "Model":
        """The model with given pseudo-rewards: for each arm, a table of its outcomes x all arms."""
        given = _rows(tables)
        if len(given) != len(self.arms):
            raise ModelError(
                f"{len(given)} tables of pseudo-rewards for {len(self.arms)} arms; give one each"
            )
        pairs = zip(self.table, given, strict=True)
        arms = _build_arms(pairs, self.arms, lambda _, pair: Arm.with_pseudo_rewards(*pair))
        notes: dict[str, Any] = {"description": self.description, "metadata": self.metadata}
        return Model(arms, self.states, problem=self.problem, **notes)

    def with_arm(self, new: Arm) -> "Model":
        """The model with one more arm, which a builder's parameters no longer describe.

        Given pseudo-rewards say nothing of the new arm, so they bound it by its top reward.
        """
        arms = [*(_with_bound(arm, new.reward_range[1]) for arm in self.table), new]
        return Model(arms, self.states, description=self.description, metadata=self.metadata)

    @cached_property
    def line(self) -> Line | None:
        """The arithmetic behind the table, if a builder made it and nobody has edited it since."""
        return line_behind(self.table, self.problem)

    @cached_property
    def payoff(self) -> Payoff:
        return self.line or PayoffTable(self.means)

    def line_under(self, terms: Mapping[str, object]) -> Line:
        """The line with some terms replaced. Unlike `with_terms`, it takes no time."""
        if self.line is None:
            raise OptionError(
                "terms belong to a model that the pricing, bidding or stocking builder made, and "
                "this one has only a table; leave them out"
            )
        if not isinstance(terms, Mapping):
            raise OptionError(f'give terms by name, such as {{"cost": 2}}, not {terms!r:.60}')
        return self.line.with_terms(terms)

    def with_terms(self, terms: Mapping[str, object]) -> "Model":
        """A builder's model under other terms. Its arms show what they showed before."""
        changed = Model.on_line(self.line_under(terms), like=self)
        if len(changed.table) == len(self.table):
            changed.feedback = self.feedback
        return changed

    @property
    def matrix(self) -> "csr_array[np.float64]":
        """A: the probability of each arm's each outcome (row) in each state (column)."""
        return self.feedback.matrix

    @cached_property
    def means(self) -> Floats:
        """g: the mean rewards, arms x states."""
        return frozen(np.array([arm.means for arm in self.table]))

    @cached_property
    def lowest_reward(self) -> float:
        return min(arm.reward_range[0] for arm in self.table)

    @cached_property
    def reward_span(self) -> float:
        """The largest reward minus the smallest, or 1 if they are all equal."""
        return max(arm.reward_range[1] for arm in self.table) - self.lowest_reward or 1.0

    @cached_property
    def flat(self) -> FlatModel:
        return flatten(self.table, self.feedback, self.lowest_reward, self.reward_span)

    def __repr__(self) -> str:
        return f"<Model of {len(self.arms)} arms and {len(self.states)} states>"

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickling would make the cached arrays writable, which Numba takes for another type.
        notes: dict[str, Any] = {"description": self.description, "problem": self.problem}
        return partial(Model, metadata=self.metadata, **notes), (self.table, self.states)

    def _check_shape(self) -> None:
        for arm in self.table:
            if arm.n_states != len(self.states):
                raise ModelError(
                    f"arm {arm.name!r} covers {arm.n_states} states but the model has "
                    f"{len(self.states)}; every arm needs one entry for each state"
                )
            if arm.pseudo_rewards is not None and arm.pseudo_rewards.shape[1] != len(self.arms):
                raise ModelError(
                    f"arm {arm.name!r}: pseudo_rewards has rows of {arm.pseudo_rewards.shape[1]} "
                    f"numbers for {len(self.arms)} arms; give one for each arm, itself included"
                )
        columns = sum(1 if isinstance(arm, ExactArm) else len(arm.rewards) for arm in self.table)
        check_size(len(self.arms), len(self.states), columns * len(self.states))


def _with_bound(arm: Arm, bound: float) -> Arm:
    """The arm with one more column of pseudo-rewards, if it has any."""
    if arm.pseudo_rewards is None:
        return arm
    return arm.with_pseudo_rewards(np.c_[arm.pseudo_rewards, np.full(arm.n_outcomes, bound)])


def _in_order_of(rewards: Any, feedback: Any) -> Any:
    """Two pandas frames are paired by their labels."""
    if not all(hasattr(table, "reindex_like") for table in (rewards, feedback)):
        return feedback
    axes = list(zip(rewards.axes, feedback.axes, strict=False))
    if all(ours.equals(theirs) for ours, theirs in axes):
        return feedback
    if not all(theirs.is_unique and set(ours) == set(theirs) for ours, theirs in axes):
        raise ModelError("rewards and feedback have different labels; give both the same ones")
    return feedback.reindex_like(rewards)


def _rows(table: Any) -> list[Any]:
    try:
        return list(np.asarray(table) if hasattr(table, "__array__") else table)
    except TypeError:
        raise ModelError("the table must have one row for each arm") from None


def _build_arms(
    table: Any, names: Iterable[object] | None, build: Callable[[object, Any], Arm]
) -> list[Arm]:
    rows = _rows(table)
    check_size(len(rows), 0)
    names = range(1, len(rows) + 1) if names is None else list(names)
    if len(names) != len(rows):
        raise ModelError(f"{len(names)} arm names for {len(rows)} rows; each row is an arm")
    arms = []
    for name, row in zip(names, rows, strict=True):
        with located(f"arm {as_name(name)!r}"):
            arms.append(build(name, row))
    return arms
