"""What a backtest's reader should know before trusting its figures."""

import re
from collections.abc import Iterator

import numpy as np

from corbandit.errors import listing
from corbandit.evaluate.backtests.history import History
from corbandit.phrasing import argument, either


def caveats(history: History, state_column: str | None) -> Iterator[str]:
    yield from _censoring(history)
    if strangers := history.setup.items.strangers(history.groups.names):
        yield f"the items have no row for {listing(strangers)}, so the model's own terms were used"
    if not history.is_stocking:
        return
    if not history.truth.is_censored.any() and re.search("sales|sold", state_column or "", re.I):
        yield (
            f"column {state_column!r} was taken as demand. If the stock ever ran out, sales "
            f"understate demand: name the column of stock with {argument('arm')}, or that of "
            f"sell-outs with {argument('sold_out')}"
        )
    if history.instants is None and not (history.setup.features or history.keeps):
        declare = either(command="--feature weekday=category", python="a feature")
        yield (
            "the spreadsheet knows the weekday, and the policies weren't told it; name the dates "
            f"with {argument('time')}, or give the weekday as {declare}"
        )


def _censoring(history: History) -> Iterator[str]:
    line, censored = history.model.line, np.count_nonzero(history.truth.is_censored)
    if line is None or not censored:
        return
    if line.kind == "stocking":
        yield (
            f"{censored:,} of the {len(history):,} rows sold out, so their demand is known "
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
