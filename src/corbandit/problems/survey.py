"""From a survey to a counted model, with an account of how it went."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from pydantic import Field

from corbandit.arrays import Floats, Ints
from corbandit.errors import DataError, OptionError, located
from corbandit.model.arms import CountedArm
from corbandit.model.limits import check_size
from corbandit.model.model import Model
from corbandit.model.pseudo_rewards import with_rated_pseudo_rewards
from corbandit.model.scenario import Scenario
from corbandit.options import checked
from corbandit.phrasing import argument
from corbandit.problems.binning import bin_labels, equal_share_edges
from corbandit.problems.doubts import one_arm_notes

if TYPE_CHECKING:
    from corbandit.problems.answers import Answers
    from corbandit.tables.table import Table

THIN = 20  # a cell with fewer answers is reported
MAX_UNBINNED = 50  # different rewards
_Bins = Annotated[int, Field(ge=2, le=200)]
_LEVEL = 0.05
_LINES_SHOWN = 5
_LAYOUTS = (
    "name the columns of one layout: {arm} and {reward} for one answer a row; {arms} for one "
    "column an arm; or {arm}, {successes} and {totals}, which take no {values} or {respondent}"
)


@dataclass(frozen=True)
class SurveyFit:
    """A survey's model, and what went into it.

    `counts` is arms x states x outcomes. `skipped` has the unused rows' lines under each reason.
    """

    model: Model
    counts: Floats
    rows_used: int
    skipped: dict[str, list[int]]
    notes: tuple[str, ...]

    @property
    def answers(self) -> Floats:
        """How many answers each arm has in each state."""
        return np.asarray(self.counts.sum(axis=2))

    @property
    def scenario(self) -> Scenario:
        """The model, with each state's share of the answers as the mix."""
        return Scenario(self.model, self.answers.sum(axis=0) / self.answers.sum())

    @property
    def thin_cells(self) -> list[tuple[str, str, int]]:
        """The arm, state and answers of each cell with too few, thinnest first."""
        arms, states, answers = self.model.arms, self.model.states, self.answers
        thin = [(arms[k], states[x], int(answers[k, x])) for k, x in np.argwhere(answers < THIN)]
        return sorted(thin, key=lambda cell: cell[2])

    @property
    def best_arm_depends_on_state(self) -> Literal["yes", "unclear", "no"]:
        """It is "no" if one arm leads in every state; "yes" if each clearly trails somewhere.

        "Clearly" is a one-sided z-test at 5%, Bonferroni-corrected for each rival in each state.
        """
        means, leaders = self.model.means, self._leaders
        states = np.arange(len(leaders))
        lags = (means[leaders, states] - means) / self.model.reward_span
        if (lags <= 1e-9).all(axis=1).any():
            return "no"
        noise = self._variances_of_means()
        bar = NormalDist().inv_cdf(1 - _LEVEL / ((len(means) - 1) * len(states)))
        trails = lags > bar * np.sqrt(noise + noise[leaders, states])
        return "yes" if trails.any(axis=1).all() else "unclear"

    def summary(self) -> dict[str, Any]:
        """The account, as plain data."""
        model, answers = self.model, self.answers
        return {
            "arms": list(model.arms),
            "outcomes": list(model.table[0].labels),
            "rows_used": self.rows_used,
            "rows_skipped": [
                {"reason": reason, "rows": len(lines), "first_lines": lines[:_LINES_SHOWN]}
                for reason, lines in self.skipped.items()
            ],
            "answers": int(answers.sum()),
            "states": {
                state: {
                    "answers": int(answers[:, x].sum()),
                    "best_arm": model.arms[leader],
                    "mean": float(model.means[leader, x]),
                }
                for x, (state, leader) in enumerate(zip(model.states, self._leaders, strict=True))
            },
            "thin_below": THIN,
            "thin_cells": [
                {"arm": arm, "state": state, "answers": n} for arm, state, n in self.thin_cells
            ],
            "best_arm_depends_on_state": self.best_arm_depends_on_state,
            "notes": list(self.notes),
        }

    @property
    def _leaders(self) -> Ints:
        return np.asarray(np.where(self.answers > 0, self.model.means, -np.inf).argmax(axis=0))

    def _variances_of_means(self) -> Floats:
        """In units of the reward span. Each cell counts one extra answer as far off as can be,
        so that a few answers that happen to agree don't pass for certainty."""
        model = self.model
        rewards = np.array([arm.rewards for arm in model.table])
        offsets = (rewards[:, None, :] - model.means[:, :, None]) / model.reward_span
        squares = (self.counts * offsets**2).sum(axis=2) + (offsets**2).max(axis=2)
        return np.asarray(squares / np.maximum(self.answers, 1) ** 2)


def fit_survey(
    source: Any,
    *,
    state: str,
    arm: str | None = None,
    reward: str | None = None,
    arms: str | Sequence[str] | None = None,
    successes: str | None = None,
    totals: str | None = None,
    bins: int | None = None,
    values: Mapping[str, float | None] | None = None,
    respondent: str | None = None,
    **reading: Any,
) -> SurveyFit:
    """Count a survey's answers, from a CSV or .xlsx file or a pandas or Polars frame.

    Besides `state`, name the columns of one layout: `arm` and `reward` for one answer a row;
    `arms` (names, or a pattern with *) for one column an arm; or `arm`, `successes` and `totals`.
    `bins` cuts continuous rewards into that many outcomes, and `values` gives words their rewards.
    With `respondent`, a column of ids or "row", the model gains pseudo-rewards. `reading` takes
    `decimal`, `delimiter`, `encoding` and `sheet`.
    """
    from corbandit.problems import answers as layouts
    from corbandit.tables.reading import check_reading, read_table

    own = ("state", "arm", "reward", "arms", "successes", "totals", "values", "respondent", "bins")
    check_reading(reading, *own)
    bins = None if bins is None else checked("bins", bins, _Bins)
    patterns = None if arms is None else [arms] if isinstance(arms, str) else list(map(str, arms))
    named = [state, arm, reward, successes, totals, *(patterns or ())]
    table = read_table(source, [name for name in named if name is not None], True, **reading)
    match arm, reward, patterns, successes, totals:
        case str(arm), str(reward), None, None, None:
            answers = layouts.one_a_row(table, arm, state, reward, values)
        case None, None, list(patterns), None, None:
            answers = layouts.one_column_an_arm(table, patterns, state, values)
        case str(arm), None, None, str(successes), str(totals) if not (values or respondent):
            answers = layouts.successes_and_totals(table, arm, state, successes, totals)
        case _:
            raise OptionError(_LAYOUTS.format_map({of: argument(of) for of in own}))
    people = None if respondent is None else _respondents(table, respondent, patterns is not None)
    with located(table.source):
        return _counted(table, answers, bins, people)


def _respondents(table: "Table", header: str, is_wide: bool) -> Ints:
    """A number for each row's respondent, or -1 if it has none."""
    if is_wide and header == "row" and table.find(header) is None:
        return np.arange(len(table))
    column = table.column(header)
    people: Ints = column.verbatim().codes
    column.refuse(np.full(len(table), people.max() < 0), "names no respondent, and nor does any")
    return people


def _counted(
    table: "Table", answers: "Answers", bins: int | None, people: Ints | None
) -> SurveyFit:
    arms, states = answers.arms, answers.states
    outcome, rewards, labels = _outcomes(answers, bins)
    shape = (len(arms.names), len(states.names), rewards.shape[1])
    check_size(shape[0], shape[1], int(np.prod(shape)))
    cells = np.ravel_multi_index((arms.codes, states.codes, outcome), shape)
    counts = np.bincount(cells, answers.times, int(np.prod(shape))).reshape(shape).astype(float)
    answered = counts.any(axis=(1, 2))
    model = Model(
        (
            CountedArm(arms.names[k], rewards[k], counts[k], labels)
            for k in np.flatnonzero(answered)
        ),
        states.names,
    )
    if people is not None:
        rater = people[answers.rows]
        rated = (np.cumsum(answered) - 1)[arms.codes] * shape[2] + outcome
        model = with_rated_pseudo_rewards(model, rater[rater >= 0], rated[rater >= 0])
    notes = [f"left out {arms.names[k]!r}: no answers" for k in np.flatnonzero(~answered)]
    notes += one_arm_notes(model)
    skipped = {reason: table.lines[rows].tolist() for reason, rows in answers.skipped.items()}
    rows_used = len(table) - sum(map(len, skipped.values()))
    return SurveyFit(model, counts[answered], rows_used, skipped, (*table.notes, *notes))


def _outcomes(answers: "Answers", bins: int | None) -> tuple[Ints, Floats, list[str] | None]:
    """Each answer's outcome, the outcomes' rewards (arms x outcomes), and their labels if binned.

    Every arm has every outcome: one that it didn't show in the survey isn't impossible.
    """
    values, times = np.unique(answers.rewards, return_counts=True)
    if len(values) <= (bins or MAX_UNBINNED):
        # Rewards that differ by float noise, as a spreadsheet's sums do, are one outcome.
        values = values[np.append(np.diff(values) > 1e-13 * np.abs(values[1:]), True)]
        rewards = np.tile(values, (len(answers.arms.names), 1))
        return np.searchsorted(values, answers.rewards), rewards, None
    if bins is None:
        raise DataError(
            f"the rewards take {len(values):,} different values, and the limit is {MAX_UNBINNED}; "
            f"cut them into a few outcomes with {argument('bins', 10)}"
        )
    edges = equal_share_edges(values, times, bins)
    outcome = np.searchsorted(edges, answers.rewards)
    return outcome, _bin_means(answers, outcome, bins), bin_labels(edges)


def _bin_means(answers: "Answers", outcome: Ints, bins: int) -> Floats:
    """Each arm's own mean in each bin, so that binning leaves the arm's mean as it was."""
    cells, size = answers.arms.codes * bins + outcome, len(answers.arms.names) * bins
    sums = np.bincount(cells, answers.rewards, size).reshape(-1, bins)
    times = np.bincount(cells, minlength=size).reshape(-1, bins)
    pooled = sums.sum(axis=0) / times.sum(axis=0)
    return np.where(times > 0, sums / np.maximum(times, 1), pooled)
