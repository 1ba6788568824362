"""What a backtest's reader should know before trusting its figures."""

import re
from collections.abc import Iterator

from corbandit.evaluate.backtests.timeline import History
from corbandit.phrasing import argument, either


def caveats(history: History, state_column: str | None) -> Iterator[str]:
    yield from history.notes
    yield from _censoring(history)
    line = history.model.line
    if line is None or line.kind != "stocking":
        return
    if not history.truth.is_from_outcomes and re.search("sales|sold", state_column or "", re.I):
        yield (
            f"column {state_column!r} was taken as demand. If the stock ever ran out, sales "
            f"understate demand: name the column of stock with {argument('arm')}"
        )
    if not history.features:
        declare = either(command="--feature weekday=category", python="it to features=")
        yield f"the spreadsheet knows the weekday, and the policies weren't told it; add {declare}"


def _censoring(history: History) -> Iterator[str]:
    line, censored = history.model.line, int(history.truth.is_censored.sum())
    if line is None or not censored:
        return
    if line.kind == "stocking":
        yield (
            f"{censored:,} of the {len(history.scored):,} rows sold out, so their demand is known "
            "only to be at least the sales. Policies were told no more than that. Profit counts no "
            "sale beyond the stock really held, which favours what was really done; 'at most' "
            "counts every one"
        )
    else:
        yield (
            f"all {censored:,} rows are censored, since each shows the result of one {line.option} "
            f"alone. Policies learnt from those results and not from their own. Profit counts a "
            f"{line.option} as failing wherever the row can't tell, which favours what was really "
            "done; 'at most' counts it as succeeding"
        )
