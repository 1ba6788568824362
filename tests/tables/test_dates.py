from datetime import date, datetime

import pandas as pd
import pytest

from corbandit import CorbanditError
from corbandit.tables.dates import read_times
from corbandit.tables.reading import read_table


def read(cells, date_format=None):
    return read_times(read_table({"date": cells}).column("date"), date_format).instants.tolist()


@pytest.mark.parametrize(
    ("cells", "date_format", "hour"),
    [
        (["2025-03-01", "2025-03-13T10:00Z"], None, 0),
        (["01/03/2025", "13/03/2025"], None, 0),
        (["3/1/25 2:00 PM", "3/13/25 9:00 AM"], None, 14),
        (["01.03.2025 14:00:00"], None, 14),
        (["2025/03/01"], None, 0),
        (["20250301"], None, 0),
        (["45717.5", "45718"], None, 12),
        ([1740837600], None, 14),
        (["1740837600123"], None, 14),
        (["2025-03-01 15:00:00 +0100"], None, 14),
        (["1 Mar 2025"], None, 0),
        (["March 1, 2025"], None, 0),
        (["01/03/2025"], "%d/%m/%Y", 0),
    ],
)
def test_the_first_of_march(cells, date_format, hour):
    missing, first, *_ = read(["", *cells], date_format)
    assert missing is None
    assert first.timetuple()[:4] == (2025, 3, 1, hour)


@pytest.mark.parametrize(
    ("cells", "date_format", "message"),
    [
        (["1/1/2025", "1/3/2025"], None, "row 2.*date_format='%d/%m/%Y' or '%m/%d/%Y'"),
        (["13/3/2025", "3/13/2025"], None, "row 2.*isn't a date in the format %d/%m/%Y"),
        (["17"], None, "row 1.*serial date.*2025-03-31"),
        (["2025-03-01", "-1"], None, "row 2.*isn't a date"),
        (["1/3/2025"], "%Q", "strptime's codes"),
        (["1/3/2025"], "%d/%d/%Y", "strptime's codes"),
    ],
)
def test_an_unclear_date_is_refused(cells, date_format, message):
    with pytest.raises(CorbanditError, match=message):
        read(cells, date_format)


@pytest.mark.parametrize(
    ("cells", "date_format"),
    [
        (["3/13/2025 9:00 AM -0500", "3/7/2025 8:30 PM -0500"], None),
        (["3/7/2025 8:30 PM -0500"], "%m/%d/%Y"),
        (["3/7/2025 8:30 PM -0500"], "%m/%d/%Y %I:%M %p %z"),
        (["2025-03-07 20:30 EST"], None),
        (["2025-03-06", "2025-03-07T20:30:00-05:00"], None),
        (["2025-07-01T10:00:00-04:00", "2025-03-07T20:30:00.000-05"], None),
        (["Fri, 7 Mar 2025 20:30:00 GMT-5"], None),
        (["Friday, March 7th, 2025 at 8:30\u202fp.m. EST"], None),
        (pd.to_datetime(["2025-03-07 20:30"]).tz_localize("America/New_York"), None),
        ([date(2025, 3, 6), datetime.fromisoformat("2025-03-07T20:30-05:00")], None),
    ],
)
def test_a_zoned_time_keeps_its_own_day_and_its_instant(cells, date_format):
    days, instants, _ = read_times(read_table({"date": cells}).column("date"), date_format)
    assert days[-1] == pytest.approx((date(2025, 3, 7) - date(1970, 1, 1)).days + 20.5 / 24, 1e-12)
    assert instants[-1].item() == datetime(2025, 3, 8, 1, 30)
