"""What is recommended, how far it can be trusted, and what could make it wrong."""

from corbandit.errors import listing
from corbandit.model.names import as_name
from corbandit.report.experiment import ArmReport, Elasticity, GroupReport, Report
from corbandit.report.nouns import Nouns
from corbandit.report.wording.formats import (
    amounts,
    counted,
    duration,
    loss_amount,
    moment,
    percent,
)

_LIKELY, _VERY_LIKELY = 0.75, 0.95
_NEGLIGIBLE = 1e-4  # a loss that is this small both in itself and as a share of the mean


def spans_groups(report: Report) -> bool:
    """Whether it is about several groups at once. No one arm is then right for all."""
    return report.group is None and len(report.groups) > 1


def subject(report: Report) -> str:
    """Whom the recommendation is for, such as " for rye, when weekday is Sat", or nothing."""
    return (
        setting(report).lstrip(",")
        if report.group is None
        else f" for {report.group}{setting(report)}"
    )


def setting(report: Report) -> str:
    """The context, such as ", when weekday is Sat", or nothing if there are no features."""
    if report.context:
        given = (f"{name} is {as_name(value)}" for name, value in report.context.items())
        return f", when {' and '.join(given)}"
    pull = report.nouns.pull
    return f", {'on' if pull == 'day' else 'for'} a typical {pull}" if report.features else ""


def verdict(report: Report) -> str:
    """How far the recommendation can be trusted, in a few words."""
    if report.stock_keeps:
        return "Stock keeps, so no one quantity is best."
    if report.recommended is None or report.probability_best is None:
        return "No results count yet."
    if _has_only_sales(report):
        return "No price can be inferred yet."
    noun = report.nouns.arm
    if report.elasticity and not _has_moved(report.elasticity):
        return "The price has never moved, so what another would sell isn't known yet."
    if report.limit == "untried":
        return "It leads among the prices near those tried, and the best may lie further on."
    if report.limit == "highest" and report.problem == "stocking":
        return "The best on a list that is too short."
    if sum(not arm.retired for arm in report.arms) == 1:
        return f"The only {noun} on offer."
    if report.warning:
        return "It leads, but the results contradict the model."
    if report.proven is not None:
        return (
            "Proven to be the best, or close to it." if report.epsilon else "Proven to be the best."
        )
    if report.delta is not None:
        return "It leads, but that isn't proven yet."
    if report.probability_best >= _VERY_LIKELY:
        return "Very likely the best."
    if report.probability_best >= _LIKELY:
        return "Probably the best."
    return f"It leads, but another {noun} may well be as good."


def reasons(report: Report) -> list[str]:
    """The sentences behind the verdict."""
    best, amount, nouns = recommended_arm(report), amounts(report), report.nouns
    if _has_only_sales(report):
        return [
            "Every result so far is a sale.",
            "Record the customers who didn't buy too, or give a window after which silence means "
            "no sale.",
        ]
    if report.stock_keeps:
        return ["What to order depends on what is on the shelf and on its way. The plan says."]
    if best is None:
        if not report.pending:
            return ["Make some decisions and record their results, or record past data."]
        wait = "the end of the window" if report.window else "a result"
        return [f"Waiting for {wait}: {counted(report.pending, 'decision')}."]
    sentences = [
        f"It pays about {amount(best.mean)} {nouns.a_pull} "
        f"({report.level:.0%} interval: {amount(best.low)} to {amount(best.high)})."
    ]
    rivals = [arm for arm in report.arms if arm is not best and not arm.retired]
    if rivals and report.limit != "untried":
        rival = max(rivals, key=lambda arm: arm.probability_best)
        beside = f", against {percent(rival.probability_best)} for {nouns.arm} {rival.name}"
        is_runner_up = 0.01 <= rival.probability_best <= best.probability_best
        sentences += [
            f"Its chance of being the best is {percent(best.probability_best)}"
            f"{beside if is_runner_up else ''}.",
            _cost_of_stopping(report, best, nouns),
        ]
    if report.limit == "step":
        sentences.append(f"The step limit keeps the next {nouns.arm} from going that far.")
    elif report.limit == "untried":
        sentences.append(
            "It is beyond the prices charged so far, so that rests on the curve alone."
        )
    elif report.limit:
        beyond = "higher" if report.limit == "highest" else "lower"
        sentences.append(f"It is the {report.limit} on the list, and a {beyond} one may do better.")
    if (slope := report.elasticity) and _has_moved(slope):
        sentences.append(f"The elasticity at the latest price is {elasticity(slope)}.")
    if report.proven is not None and report.delta is not None:
        wrong = f"more than {report.epsilon:g} below the best" if report.epsilon else "not the best"
        sentences.append(
            f"The proof names one that is {wrong} at most {100 * report.delta:g}% of the time."
        )
    return sentences


def cautions(report: Report) -> list[str]:
    """What could make the recommendation wrong."""
    found = list(dict.fromkeys(filter(None, (*report.alerts, report.warning))))
    if report.refused:
        risk = " A refused sale counts as silence until it is sent again." if report.window else ""
        found.append(
            f"Refused: {counted(report.refused, 'report')}.{risk} "
            f"The latest reason: {report.last_refusal}"
        )
    if report.late:
        found.append(
            f"Late: {counted(report.late, 'report')}. Until a late report comes it counts as "
            "silence, so if there are many, the window is too short."
        )
    return found


def ending(report: Report) -> str | None:
    """What a concluded experiment serves."""
    if not report.concluded:
        return None
    nouns = report.nouns
    served = (
        f"{nouns.arm} {report.concluded_arm}"
        if report.concluded_arm
        else f"the best known {nouns.arm}"
    )
    return f"Concluded: every {nouns.pull} gets {served}. Late results still count."


def mix_notes(report: Report) -> list[str]:
    """Which states look alike."""
    if not report.indistinguishable:
        return []
    groups = listing((f"({listing(group, 6)})" for group in report.indistinguishable), 4)
    return [f"States that the results can't tell apart get equal shares: {groups}."]


def tallies(report: Report) -> list[tuple[str, int]]:
    """The counts, without the rarer kinds that haven't happened."""
    windowed = report.window is not None
    rows = [
        ("Decisions", report.decisions, True),
        ("Results counted", report.observations, True),
        ("Waiting", report.pending, True),
        ("Counted as silence", report.silent, windowed),
        ("Late reports", report.late, windowed),
        ("Refused reports", report.refused, True),
        ("Past data and overrides", report.without_decision, False),
        ("Corrected", report.corrected, False),
        ("Voided", report.voided, False),
    ]
    return [(label, count) for label, count, always in rows if count or always]


def settings(report: Report) -> list[tuple[str, str]]:
    nouns = report.nouns
    rows = [("Policy", report.policy)]
    own = own_terms(report) if spans_groups(report) else []
    rows += [
        (term_title(term), as_name(at)) for term, at in report.terms.items() if term not in own
    ]
    if report.baseline is not None:
        rows.append((f"Baseline {nouns.arm}", report.baseline))
    if report.holdout:
        whose = nouns.group if report.holdout_by == "group" else report.holdout_by
        rows.append(("Holdout", f"{100 * report.holdout:.3g}% of {whose}s"))
    if report.max_step is not None:
        rows.append(
            (
                "Largest step",
                f"{report.max_step} {nouns.arm if report.max_step == 1 else nouns.arms}",
            )
        )
    if report.leftovers:
        amount, left, held = (
            as_name(round(sum(getattr(each, name) for each in report.leftovers), 2))
            for name in ("amount", "left", "held")
        )
        title = "Budget left" if report.problem == "bidding" else "Stock left"
        rows.append((title, f"{left} of {amount}" + f", with {held} pending" * (held != "0")))
    if report.window is not None:
        rows += [("Window", duration(report.window)), ("Silence counts as", str(report.silence))]
    if report.half_life is not None:
        rows.append(("Half-life", duration(report.half_life)))
    if report.floor:
        rows.append(("Floor", f"{100 * report.floor:g}% for each {nouns.arm}"))
    return [*rows, ("Created", moment(report.created)), ("Last event", moment(report.updated))]


def recommended_arm(report: Report) -> ArmReport | None:
    if _has_only_sales(report):
        return None
    return next((arm for arm in report.arms if arm.name == report.recommended), None)


def leading_arms(report: Report, most: int) -> tuple[list[ArmReport], list[ArmReport]]:
    """The most promising arms and the others, each in the model's order."""
    ranked = sorted(report.arms, key=lambda a: (a.name != report.recommended, a.retired, -a.mean))
    shown = {arm.name for arm in ranked[:most]}
    return (
        [arm for arm in report.arms if arm.name in shown],
        [arm for arm in report.arms if arm.name not in shown],
    )


def largest_groups(report: Report) -> list[GroupReport]:
    """The group that was asked about, and then the others, from the one that earns most."""
    return sorted(report.groups, key=lambda group: (group.name != report.group, -group.mean))


def own_terms(report: Report) -> list[str]:
    """The terms, such as the cost, in which some group differs from the others or the model."""
    given = dict.fromkeys(term for group in report.groups for term in group.terms)
    return [
        term
        for term in given
        if any(group.terms.get(term) != report.terms.get(term) for group in report.groups)
    ]


def term_title(term: str) -> str:
    return term.replace("_", " ").capitalize()


def term_of(group: GroupReport, term: str) -> str:
    return as_name(group.terms[term]) if term in group.terms else ""


def remark(group: GroupReport) -> str:
    """Why a group isn't simply served its best, in a few words, or nothing."""
    if group.held_out:
        return "held out"
    remarks = {None: "", "step": "step limit", "untried": "beyond those tried"}
    return remarks.get(group.limit, f"{group.limit} listed")


def chance_of_best(group: GroupReport) -> str:
    """Beyond the prices tried, the rivals that it was weighed against are only the near ones."""
    return "" if group.limit == "untried" else percent(group.probability_best)


def elasticity(slope: Elasticity | None) -> str:
    if slope is None or not _has_moved(slope):
        return "" if slope is None else "not known"
    return f"{slope.mean:z.1f} ({slope.low:z.1f} to {slope.high:z.1f})"


def _has_moved(slope: Elasticity) -> bool:
    return slope.lowest_price < slope.highest_price


def _has_only_sales(report: Report) -> bool:
    """A list of orders leaves out everybody who found the price too high."""
    seen = {outcome for arm in report.arms for outcome in arm.outcomes}
    return report.problem == "pricing" and seen == {"sold"}


def _cost_of_stopping(report: Report, best: ArmReport, nouns: Nouns) -> str:
    loss, varies = best.expected_loss, report.features.keys() - report.context.keys()
    action = f"Fixing it for every {nouns.pull}" if varies else "Stopping now and keeping it"
    if loss <= _NEGLIGIBLE * min(1, abs(best.mean)):
        return f"{action} is expected to lose next to nothing."
    share = f" ({percent(loss / best.mean)} of what it pays)" if best.mean > loss else ""
    against = f", against the best {nouns.arm} for each" if varies else ""
    return f"{action} is expected to lose {loss_amount(loss)} {nouns.a_pull}{share}{against}."
