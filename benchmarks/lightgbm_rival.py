"""What a data scientist would build for daily stocking: one quantile model for all the series.

It is refitted every four weeks, and is shown the true demand of every past day, which no shop is.
"""

import holidays
import lightgbm
import numpy as np
import pandas as pd

REFIT_DAYS = 28
WARM_UP = 14
SETTINGS = {"learning_rate": 0.05, "num_leaves": 31, "num_threads": 1, "verbose": -1}
TREES = 200


def shortfall(frame, terms, features, region):
    """The mean for a scored row. The frame has `date`, `item`, `demand` and the features."""
    frame = frame.assign(date=pd.to_datetime(frame["date"])).sort_values("date", kind="stable")
    inputs, scale = _inputs(frame, features, region)
    demand, day = frame["demand"].to_numpy(), frame["date"].factorize()[0]
    too_few, too_many = terms["price"] - terms["cost"], terms["cost"] - terms["salvage"]
    settings = SETTINGS | {"objective": "quantile", "alpha": too_few / (too_few + too_many)}
    stock = np.zeros(len(frame))
    for first in range(WARM_UP, day.max() + 1, REFIT_DAYS):
        past, coming = (day > 0) & (day < first), (day >= first) & (day < first + REFIT_DAYS)
        data = lightgbm.Dataset(inputs[past], (demand / scale)[past], weight=scale[past])
        model = lightgbm.train(settings, data, TREES)
        stock[coming] = model.predict(inputs[coming], num_threads=1) * scale[coming]
    missed = (demand - stock.round().clip(0))[frame.groupby("item").cumcount() >= WARM_UP]
    return np.maximum(too_few * missed, -too_many * missed).mean()


def _inputs(frame, features, region):
    """Each row's columns, from earlier days alone, and the level that they are scaled by."""
    table = frame.pivot_table("demand", "date", "item").asfreq("D")
    at = table.index.get_indexer(frame["date"]), table.columns.get_indexer(frame["item"])

    def mean_of(lags):
        return pd.concat([table.shift(lag) for lag in lags]).groupby(level=0).mean()

    past = [table.shift(lag) for lag in (1, 2, 7, 14, 364)]
    past += [table.shift(1).rolling(days, min_periods=1).mean() for days in (7, 91, 28)]
    past += [mean_of(range(7, 7 * weeks + 1, 7)) for weeks in (4, 12)]
    scale = np.nan_to_num(past[-3].to_numpy()[at]) + 1
    dates, days_off = frame["date"].dt, {}
    if region:
        country, _, part = region.partition("-")
        days_off = holidays.country_holidays(country, part or None, years=dates.year.unique())
    off = pd.to_datetime(list(days_off))
    columns = [values.to_numpy()[at] / scale for values in past]
    columns += [scale, dates.day_of_week, dates.day, dates.dayofyear]
    columns += [frame["date"].isin(off - pd.Timedelta(days=days)) for days in (0, 1)]
    columns += [frame[name] for name, kind in features.items() if kind == "number"]
    return np.column_stack(columns).astype(float), scale
