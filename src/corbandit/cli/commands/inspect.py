"""`corbandit inspect`."""

from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from corbandit.cli import arguments as shared
from corbandit.cli.terminal import figure, print_json, print_table, say
from corbandit.errors import listing, located

if TYPE_CHECKING:
    from corbandit.analysis.inspection import Inspection
    from corbandit.arrays import Floats

_MOST_ROWS = 30
_MOST_COLUMNS = 10
_WORST_REGRET = {"easy": "sqrt(T)", "hard": "T^(2/3)", "hopeless": "T"}


def register(app: Typer) -> None:
    app.command()(inspect)


def inspect(
    source: shared.ModelArgument,
    mix: shared.MixOption = None,
    reference: Annotated[
        str | None,
        Option(help="The arm that pseudo-gaps are measured from.  [default: the best arm]"),
    ] = None,
    plot: shared.PlotOption = None,
    as_json: shared.JsonOption = False,
) -> None:
    """Show what a model's arms reveal, and how hard the problem is."""
    from corbandit.analysis import inspection
    from corbandit.model.files.loading import load

    shares = shared.parse_mix(mix)
    document = load(source)
    shared.check_outputs(plot, source=source)
    with located(source):
        has_mix = shares is not None or document.mix is not None
        subject = document.scenario(shares) if has_mix else document.model
        found = inspection.inspect(subject, reference=reference)
    try:
        if as_json:
            print_json(found.summary())
        else:
            _print_heading(source, found)
            for section in (_print_arms, _print_findings, _print_matrix, _print_pseudo_rewards):
                say()
                section(found)
    finally:  # a closed pipe, as after `| head`, must not lose the file
        if plot:
            found.plot(plot)


def _print_heading(source: str, found: "Inspection") -> None:
    model = found.model
    say(f"{source}: {_count(len(model.arms), 'arm')}, {_count(len(model.states), 'state')}")
    if model.description:
        say(model.description)
    if model.is_counted:
        say("The table is estimated from counts, and so is what follows from it.")
    if found.scenario is None:
        say("There is no mix. Give --mix for means, gaps, competitive arms and bounds.")
    elif found.scenario.truth is not None:
        say("Means and gaps follow the true table; pseudo-rewards follow the model's.")


def _print_arms(found: "Inspection") -> None:
    revealing = set(found.revealing_arms)
    arms = list(found.model.arms)
    columns = {
        "Can be best": dict[str, str](found.can_be_best),
        "Reveals state": {arm: "yes" if arm in revealing else "no" for arm in arms},
    }
    figures = {"Mean": found.means, "Gap": found.gaps, "Pseudo-gap": found.pseudo_gaps}
    for title, values in figures.items():
        if values:
            columns[title] = {arm: figure(value) for arm, value in values.items()}
    if (gaps := found.gaps) and len(arms) > _MOST_ROWS:
        arms.sort(key=gaps.__getitem__)
    rows = [(arm, *(column[arm] for column in columns.values())) for arm in arms[:_MOST_ROWS]]
    print_table(("Arm", *columns), rows, left=3)
    if len(arms) > _MOST_ROWS:
        which = "best" if gaps else "first"
        say(f"These are the {which} {_MOST_ROWS} of {len(arms):,} arms; --json has them all.")


def _print_findings(found: "Inspection") -> None:
    if found.best_arms:
        say(f"Best arm: {listing(found.best_arms)}")
        say(f"Competitive against arm {found.reference}: {_names(found.competitive)}")
        say(f"Non-competitive: {_names(found.non_competitive)}")
    say(f"Best under no mix: {_names(found.never_best)}")
    if undecided := [arm for arm, can in found.can_be_best.items() if can == "undecided"]:
        say(f"Not checked for that, since the model is large: {listing(undecided)}")
    say(f"Arms that reveal the state: {_names(found.revealing_arms)}")
    if found.hiding_arms:
        say(f"Arms that hide their reward: {listing(found.hiding_arms)}")
    merged = [f"{{{listing(group, 6)}}}" for group in found.superpoints if len(group) > 1]
    merging = f"no arm tells apart {listing(merged, 6)}" if merged else "no states merge"
    say(f"Superpoints: {len(found.superpoints):,}; {merging}")
    say(f"Rank of A: {found.rank:,} of {len(found.superpoints):,}; {_what_can_be_learnt(found)}")
    rate = _WORST_REGRET.get(found.game_class)
    growth = f" (regret of order {rate} under the worst mix)" if rate else ""
    say(f"Game: {found.game_class}{growth}, since {found.game_class_reason}")
    if found.scenario is not None:
        _print_bounds(found)


def _what_can_be_learnt(found: "Inspection") -> str:
    if found.rank == len(found.model.states):
        return "the mix can be learnt"
    if found.rank == len(found.superpoints):
        return "each superpoint's share can be learnt, but not how it splits"
    if found.hiding_arms:
        return "the mix can't be learnt"
    return "the mix can't be learnt, but every arm's mean can"


def _print_bounds(found: "Inspection") -> None:
    bounds = {
        "regret_lower_bound": ("Graves-Lai constant", "the asymptotic slope of regret in ln T"),
        "rmd_regret_bound": ("RMD's regret bound", "at any horizon"),
    }
    for name, (title, meaning) in bounds.items():
        if name in found.reasons:
            say(f"{title}: not given, since {found.reasons[name]}")
        else:
            say(f"{title}: {figure(getattr(found, name))} ({meaning})")


def _print_matrix(found: "Inspection") -> None:
    say("Matrix A: each outcome's probability in each superpoint\n")
    cells = ((arm.name, label) for arm in found.model.table for label in arm.labels)
    titles = [
        "+".join(group) if len(group) < 4 else f"{group[0]}+..." for group in found.superpoints
    ]
    corner = found.matrix[:_MOST_ROWS, :_MOST_COLUMNS].toarray()
    _print_corner(list(islice(cells, _MOST_ROWS)), titles, corner, found.model.n_cells)


def _print_pseudo_rewards(found: "Inspection") -> None:
    import numpy as np

    model = found.model
    meaning = "the most that each arm (column) can pay"
    if model.has_pseudo_rewards:
        meaning = "the model's own bound on the mean of each arm (column)"
    say(f"Pseudo-rewards: {meaning}, given an outcome\n")
    arms = [
        arm for arm in model.table if model.n_cells <= _MOST_ROWS or arm.name == found.reference
    ]
    cells = [(arm.name, label) for arm in arms for label in arm.labels]
    table = np.vstack([found.pseudo_rewards(arm.name) for arm in arms])
    _print_corner(cells, model.arms, table, len(cells))
    if len(arms) < len(model.arms):
        say("--reference shows another arm's outcomes.")


def _print_corner(
    cells: Sequence[tuple[str, str]], titles: Sequence[str], table: "Floats", n_rows: int
) -> None:
    """Print as much of a table, whose rows are outcomes, as can be read."""
    corner = table[:_MOST_ROWS, :_MOST_COLUMNS]
    rows = [(*cell, *map(figure, row)) for cell, row in zip(cells, corner, strict=False)]
    print_table(("Arm", "Outcome", *titles[:_MOST_COLUMNS]), rows, left=2)
    if corner.shape != (n_rows, len(titles)):
        say(f"This is the first {len(rows)} x {corner.shape[1]} of {n_rows:,} x {len(titles):,}.")


def _names(arms: Sequence[str] | None) -> str:
    return listing(arms) if arms else "none"


def _count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"
