"""Recording results, one or a file of them, and putting them right."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from corbandit.cli.arguments import JsonOption, parse_pairs
from corbandit.cli.commands.experiment.shared import (
    NameArgument,
    StoreArgument,
    confirm,
    known_group,
    opened,
)
from corbandit.cli.table_options import named, with_reading
from corbandit.cli.terminal import notice
from corbandit.errors import DataError, FileError, OptionError

if TYPE_CHECKING:
    from corbandit.live.experiment.experiment import Experiment
    from corbandit.live.experiment.importing import Imported

Id = Annotated[str, Argument(metavar="ID", help="The id that choose or observe printed.")]
Reward = Annotated[str | None, Option(metavar="NUMBER", help="The result, as its reward,")]
Outcome = Annotated[str | None, Option(help='or as its label: "sold", or the units sold.')]
Count = Annotated[str | None, Option(metavar="NUMBER", help="How many customers had that result.")]
Counts = Annotated[
    list[str] | None,
    Option(metavar="OUTCOME=COUNT", help="Or how many had each outcome; repeatable."),
]
SoldOut = Annotated[
    bool | None,
    Option(
        "--sold-out/--not-sold-out",
        help="Whether demand was at least the outcome.  [default: if all the stock was sold]",
    ),
]
File = Annotated[Path | None, Option(help="Or a table: every row is stored, or none.")]


@with_reading
def record(
    store: StoreArgument,
    name: NameArgument,
    id: Annotated[str | None, Argument(metavar="[ID]", help="The decision's id.")] = None,
    reward: Reward = None,
    outcome: Outcome = None,
    count: Count = None,
    counts: Counts = None,
    sold_out: SoldOut = None,
    file: File = None,
    as_json: JsonOption = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Report decisions' results.

    A file has the columns id, and outcome or reward, and optionally count or visitors. A repeat
    changes nothing.
    """
    with opened(store, name) as experiment:
        with _counting_refusal(experiment):
            row = {"id": id, **_result(reward, outcome, count, counts), "sold_out": sold_out}
            _require_one_source(row, file, reading)
        if file is None:
            _store_one(experiment, row, as_json)
        else:
            _confirm_file(file, experiment.record_table(file, **reading), as_json)


@with_reading
def observe(
    store: StoreArgument,
    name: NameArgument,
    arm: Annotated[str | None, Argument(metavar="[ARM]", help="The arm that was used.")] = None,
    reward: Reward = None,
    outcome: Outcome = None,
    count: Count = None,
    counts: Counts = None,
    sold_out: SoldOut = None,
    key: Annotated[str | None, Option(help="With a key, a repeat changes nothing.")] = None,
    customer: Annotated[str | None, Option(help="Whose pull it was.")] = None,
    time: Annotated[
        str | None,
        Option(help="When: 2025-03-31T14:30Z. With --file, the column; a till is summed by day."),
    ] = None,
    group: Annotated[
        list[str] | None,
        Option(help="The product, shop or region; with --file, its column. Repeatable."),
    ] = None,
    context: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="A feature's value; repeatable.")
    ] = None,
    term: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="As cost=2, for this pull; repeatable.")
    ] = None,
    file: File = None,
    as_json: JsonOption = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Record past data or an override, with no decision.

    A file has the columns arm, and outcome or reward; or demand, for stocking. It may have count,
    visitors, key, time, group, and the features and terms.
    """
    with opened(store, name) as experiment:
        with _counting_refusal(experiment):
            row = {"arm": arm, **_result(reward, outcome, count, counts), "key": key}
            row |= {"sold_out": sold_out, "customer": customer}
            row["context"] = parse_pairs("--context", context) or None
            row["terms"] = parse_pairs("--term", term) or None
            _require_one_source(row, file, reading)
        if file is None:
            row |= {"group": known_group(experiment, group), "time": time}
            _store_one(experiment, row, as_json)
        else:
            options = named(reading, time=time, group=group)
            _confirm_file(file, experiment.observe_table(file, **options), as_json)


def correct(
    store: StoreArgument,
    name: NameArgument,
    id: Id,
    reward: Reward = None,
    outcome: Outcome = None,
    counts: Counts = None,
    sold_out: SoldOut = None,
    as_json: JsonOption = False,
) -> None:
    """Replace a result, after a typo or a refund."""
    with opened(store, name) as experiment:
        with _counting_refusal(experiment):
            result = _result(reward, outcome, None, counts)
            _require_one_result(result)
        changed = experiment.correct(
            id, reward, outcome=outcome, counts=result["counts"], sold_out=sold_out
        )
    sentence = f"Corrected {id}." if changed else f"Nothing changed: {id} had that result."
    confirm(as_json, sentence, changed=changed)


def void(store: StoreArgument, name: NameArgument, id: Id, as_json: JsonOption = False) -> None:
    """Leave a pull out, as if it never happened."""
    with opened(store, name) as experiment:
        changed = experiment.void(id)
    sentence = f"Voided {id}." if changed else f"Nothing changed: {id} was void."
    confirm(as_json, sentence, changed=changed)


def _result(
    reward: str | None, outcome: str | None, count: str | None, counts: list[str] | None
) -> dict[str, Any]:
    each = parse_pairs("--counts", counts, "OUTCOME=COUNT, such as sold=170")
    return {"reward": reward, "outcome": outcome, "count": count, "counts": each or None}


def _store_one(experiment: "Experiment", row: dict[str, Any], as_json: bool) -> None:
    ((pull_id, is_new),) = experiment.record_many([row], places=[experiment.name])
    sentence = f"Recorded {pull_id}."
    if not is_new:
        sentence = f"Nothing changed: {pull_id} was recorded before."
        if row.get("key") is not None:
            sentence += " If it was voided and should count after all, give a new --key."
    confirm(as_json, sentence, new=int(is_new), repeats=int(not is_new), ids=[pull_id])


def _confirm_file(file: Path, imported: "Imported", as_json: bool) -> None:
    for note in imported.notes:
        notice(f"{file}: {note}")
    new, ids = sum(of.new for of in imported.receipts), [of.id for of in imported.receipts]
    size, repeats = f" ({imported.pulls:,} pulls)" * (imported.pulls != new), len(ids) - new
    sentence = f"Recorded {new:,} new{size}, and {repeats:,} already known."
    confirm(as_json, sentence, new=new, repeats=repeats, ids=ids)


@contextmanager
def _counting_refusal(experiment: "Experiment") -> Iterator[None]:
    """The experiment counts what it refuses itself; this counts what never reaches it."""
    try:
        yield
    except (DataError, FileError, OptionError) as error:
        experiment.count_refusal(error)
        raise


def _require_one_source(row: dict[str, Any], file: Path | None, reading: dict[str, Any]) -> None:
    subject = next(iter(row))
    if file is not None and any(value is not None for value in row.values()):
        raise OptionError("give one result or --file, not both")
    if file is None:
        is_demand = subject == "arm" and row["outcome"] is not None  # a stock needn't be known
        if (row[subject] is None and not is_demand) or any(reading.values()):
            raise OptionError(f"give the {subject.upper()} with --outcome or --reward, or --file")
        _require_one_result(row)


def _require_one_result(row: dict[str, Any]) -> None:
    if sum(row[field] is not None for field in ("reward", "outcome", "counts")) != 1:
        raise OptionError("give either --outcome or --reward, or else --counts")
