import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from html.parser import HTMLParser

import pytest

from corbandit.beliefs.belief import Effect
from corbandit.report.experiment import (
    ArmReport,
    CurvePoint,
    Earning,
    GroupReport,
    Period,
    Report,
    StateReport,
    Uplift,
)
from corbandit.report.experiment.alerts import Alert
from corbandit.report.experiment.status import Status
from corbandit.report.experiment_page import render_html
from corbandit.report.front_page import render_front_page
from corbandit.report.wording import formats, influences

START, DAY = datetime(2026, 3, 2, tzinfo=UTC), timedelta(days=1)


def arm(name, mean, chance=0.0, decisions=0, width=0.5):
    low, high = mean - width, mean + width
    return ArmReport(name, None, False, decisions, decisions, {}, mean, low, high, chance, 0.02)


def report_on(a="small", b="large", text="spring", **changes):
    arms = (arm(a, 1.5, 0.03, decisions=10), arm(b, 4.0, 0.97, decisions=30))
    traffic = [{a: 10, b: 10}, {}, {b: 20}]
    report = Report(
        name=text, description=text, problem=None, policy=text,
        created=START, updated=START + 2 * DAY,
        window=3 * DAY, silence=text, half_life=timedelta(minutes=90), floor=0.01,
        decisions=40, observations=40, silent=7, pending=0, without_decision=0, late=2,
        corrected=0, voided=0, refused=1, last_refusal=text,
        recommended=b, probability_best=0.97, expected_loss=0.02, proven=None, delta=None,
        epsilon=None, level=0.95, arms=arms,
        mix=(StateReport(a, 0.25, 0.1, 0.4), StateReport(b, 0.75, 0.6, 0.8)),
        indistinguishable=((a, b),), warning=None, period=DAY,
        traffic=tuple(Period(START + day * DAY, counts) for day, counts in enumerate(traffic)),
    )  # fmt: skip
    return replace(report, **changes)


def shop_report(text="rye", groups=2, **changes):
    """A stocking report with every part filled in."""
    whole = {
        "problem": "stocking",
        "features": {"weekday": "category", text: "category", "rain": "number"},
        "context": {text: text},
        "group": f"{text} 0",
        "groups": tuple(
            GroupReport(f"{text} {n}", 9, "small", "large", 0.5, n, n - 1, n + 1)
            for n in range(groups)
        ),
        "effects": (
            Effect("weekday", "Sat", None, None, 0.6, 0.4, 0.8),
            Effect(text, text, None, None, -0.2, -0.3, -0.1),
            Effect("rain", None, 2.0, None, 0.1, -0.1, 0.3),
        ),
        "curve": (CurvePoint(10, 0.8, 0.6, 1.0), CurvePoint(30, 0.2, 0.0, 0.4)),
        "baseline": "small",
        "earned": 160.0,
        "uplift": Uplift.of(50.0, (20.0, 80.0), 40, 160.0, planned=(30.0, 70.0)),
        "earnings": (Earning(START, 20, 60.0, 50.0), Earning(START + DAY, 20, 100.0, 60.0)),
    }
    return report_on(**whole | changes)


class Page(HTMLParser):
    def __init__(self, report, render=render_html):
        super().__init__()
        self.elements, self.text, self.html = [], "", render(report)
        self.feed(self.html.encode().decode())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += "" if self.lasttag == "style" else data

    def values(self, tag, *names):
        found = [attributes for each, attributes in self.elements if each == tag]
        return [tuple(each[name] for name in names) for each in found if names[0] in each]


def test_the_page_says_what_was_found():
    text = Page(report_on()).text
    for expected in (
        "Very likely the best.",
        "It pays about 4.00 a pull (95% interval: 3.50 to 4.50).",
        "Its chance of being the best is 97%, against 3% for arm small.",
        "expected to lose 0.02 a pull",
        "A refused sale counts as silence",
        "Late: 2 reports",
        "25.0% 10.0% to 40.0%",
        "get equal shares: (small, large).",
        "3 days",
        "90 minutes",
    ):
        assert expected in text


def test_shapes_stand_where_the_numbers_say():
    page = Page(report_on())
    assert page.values("circle", "cx") == [("14.29%",), ("85.71%",)]  # on a scale from 1 to 4.5
    columns = [(int(float(x)), y, h) for x, y, h in page.values("rect", "x", "y", "height")]
    assert columns == [(0, "50.0", "50.0"), (0, "0.0", "50.0"), (2, "0.0", "100.0")]
    assert page.values("rect", "rx", "width") == [("2", "31.25%"), ("2", "93.75%")]


@pytest.mark.parametrize(
    "name", ["<script>alert(1)</script>", "</style></title><img src=x>", "\"'&amp; {{ 7 * 7 }}"]
)
@pytest.mark.parametrize("states", [2, 40])
def test_names_stay_text(name, states):
    def page(text):
        mix = tuple(StateReport(text, 0.1, 0.0, 0.2) for _ in range(states))
        return Page(report_on(f"{text} a", f"{text} b", text, warning=text, mix=mix))

    hostile, plain = page(name), page("X" * len(name))
    assert hostile.elements == plain.elements
    assert hostile.text == plain.text.replace("X" * len(name), name)


def test_a_name_cannot_reverse_a_sentence_or_break_the_encoding():
    assert r"a\u202eb\x1b\ud800" in Page(report_on("a\u202eb\x1b\ud800")).text


def test_the_page_runs_and_fetches_nothing():
    page = Page(report_on())
    assert not {"script", "link", "img", "iframe", "a"} & {tag for tag, _ in page.elements}
    assert not re.search(r"url\(|@import|https?:|\b(src|href|on\w+)=", page.html)


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        ({"probability_best": 0.8}, "Probably the best."),
        ({"probability_best": 0.5}, "another arm may well be as good"),
        ({"warning": "Arm small is off."}, "contradict the model"),
        ({"limit": "untried"}, "the best may lie further on"),
        ({"delta": 0.05, "epsilon": 0.0}, "isn't proven yet"),
        ({"proven": "large", "delta": 0.05, "epsilon": 0.0}, "not the best at most 5% of the time"),
        ({"proven": "large", "delta": 0.001, "epsilon": 0.2}, "0.2 below the best at most 0.1%"),
        ({"arms": (arm("large", 2, 1.0, width=0),), "traffic": ()}, "The only arm on offer."),
        ({"recommended": None, "pending": 1}, "Waiting for the end of the window: 1 decision."),
        ({"recommended": None, "traffic": ()}, "No decisions yet."),
    ],
)
def test_the_words_follow_the_evidence(changes, verdict):
    text = Page(report_on(**changes)).text
    assert verdict in text
    assert "Very likely" not in text


@pytest.mark.parametrize(
    ("means", "width", "shown"),
    [
        ((1e9 + 1, 1e9 + 2), 0.1, ["1,000,000,001.00", "1,000,000,002.00"]),
        ((-3e-40, 1e-40), 1e-41, ["-3e-40", "1e-40"]),
        ((1e99, 2.5e99), 1e98, ["1e+99", "2.5e+99"]),
        ((-1e-17, 1), 0, ["0.00", "1.00"]),
        ((0, 0), 0, ["0.00", "0.00"]),
    ],
)
def test_amounts_keep_the_digits_that_differ(means, width, shown):
    arms = tuple(
        arm(n, mean, width=width) for n, mean in zip(("small", "large"), means, strict=True)
    )
    report = report_on(arms=arms, traffic=())
    assert list(map(formats.amounts(report), means)) == shown
    assert not re.search(r"\b(nan|inf)\b", render_html(report))


def test_no_share_is_rounded_to_nothing_or_to_everything():
    shown = map(formats.percent, (0, 0.005, 0.0051, 0.9949, 0.995, 1))
    assert list(shown) == ["under 1%", "under 1%", "1%", "99%", "over 99%", "over 99%"]


@pytest.mark.parametrize(
    ("mean", "words"), [(4, "next to nothing."), (0.001, "0.000019 a pull (2% of what it pays).")]
)
def test_a_tiny_loss_is_put_plainly(mean, words):
    best = replace(arm("large", mean, 0.97), expected_loss=1.9e-5)
    text = Page(report_on(arms=(arm("small", 0), best), traffic=())).text
    assert f"expected to lose {words}" in text
    assert "e-05" not in text


def test_a_small_loss_keeps_its_digits_and_all_the_traffic_is_100_percent():
    arms = (arm("small", 150, decisions=0), arm("large", 400, 0.97, decisions=40))
    page = Page(report_on(arms=arms, traffic=(Period(START, {"large": 40}),)))
    assert page.html.count(">0.02</td>") == 2
    assert "large (100%)" in page.text


def test_many_arms_fold_away_but_all_are_there():
    arms = tuple(arm(f"arm-{number}.", number, decisions=1) for number in range(300))
    traffic = (Period(START, {each.name: 1 for each in arms}),)
    page = Page(report_on(arms=arms, recommended="arm-0.", traffic=traffic, decisions=300))
    assert all(each.name in page.text for each in arms)
    assert page.html.index('class="best"') < page.html.index("285 less promising arms")
    assert "293 other arms" in page.text


def test_threads_get_their_own_pages():
    reports = [report_on(text=f"name {number}") for number in range(40)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(render_html, reports)) == list(map(render_html, reports))


def test_a_shops_page_opens_with_what_it_earned():
    text = " ".join(Page(shop_report()).text.split())
    expected = [
        "Earned160 over 40 days",
        "+50 (+45.5%)",
        "1.25, or 45.5%, for each of the 40 days outside the holdout",
        "shows that the gain is real",
        "Recommended quantity for rye 0, when rye is rye",
        "Profit over time",
        "rye 1",
        "No clear effect so far: rain.",
        "Saturdays sell 60% more +40% to +80%",
        "Demand for each quantity",
    ]
    places = [text.index(words) for words in expected]
    assert places == sorted(places)


@pytest.mark.parametrize(
    ("problem", "own"),
    [("pricing", "a customer"), ("bidding", "an auction"), ("stocking", "a day")],
)
def test_a_builders_page_has_no_arms_or_pulls(problem, own):
    text = Page(shop_report(groups=1, problem=problem, max_step=1, concluded=True)).text
    assert f"Profit {own}" in text
    assert not re.search(r"\b(arm|pull|state|reward)s?\b", text, re.IGNORECASE)


def test_lines_run_where_the_numbers_say():
    lines = [points.split()[1:] for (points,) in Page(shop_report()).values("polyline", "points")]
    assert lines == [
        ["0.0,50.00", "100.0,40.00"],  # the baseline's 50 and 60, on a scale up to 100
        ["0.0,40.00", "100.0,0.00"],
        ["0.0,80.00", "100.0,0.00"],  # gains of 10 and then 50
        ["0.0,20.00", "100.0,80.00"],
    ]


def test_a_gain_that_may_be_chance_is_no_headline():
    uplift = Uplift.of(4321, (-40, 9000), 40, 160, (-9, 8000))
    pages = (
        Page(shop_report(uplift=uplift)),
        Page([status_of("a", uplift=uplift)], render_front_page),
    )
    for page in pages:
        assert "not known yet" in page.text.casefold()
        assert "4,321" not in page.text
        assert "Total gain" not in page.text


def test_a_bids_curve_is_its_chance_of_winning():
    first = influences.demand_curve(shop_report(problem="bidding")).points[0]
    assert (first.share, first.low, first.high) == pytest.approx((0.2, 0, 0.4))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"uplift": Uplift(1, 0.5, 2, 40, 20, 80, 40, True)}, "only the model's estimate"),
        ({"uplift": Uplift.of(40, (-40, 120), 40, 160, (-9, 89))}, "it narrows to -9.0 to 89.0"),
        ({"uplift": Uplift.of(-80, (-120, -40), 40, 80, (-99, -61))}, "80 less than the baseline"),
        ({"uplift": None}, "too early to compare"),
        ({"concluded": True, "concluded_arm": "24"}, "Concluded: every day gets quantity 24."),
        ({"alerts": ("No result lately.",)}, "No result lately."),
        ({"limit": "highest"}, "The best on a list that is too short."),
    ],
)
def test_a_shops_words_follow_the_evidence(changes, words):
    assert words in Page(shop_report(**changes)).text


@pytest.mark.parametrize(
    ("effect", "problem", "sentence"),
    [
        (("day", "MON", None, None, -0.25), "stocking", "Mondays sell 25% less"),
        (("sky", "Sun", None, None, 0.1), "stocking", "When sky is Sun, days sell 10% more"),
        (("age", None, 9.876, None, 0.1), "pricing", "When age is 9.88 higher, customers would"),
        (("weekday", "Sunday", None, None, 0.1), "bidding", "On Sundays, rivals bid 10% more"),
        (("town", "Ely", None, "old", 0.5), None, "When town is Ely, old is 50% more common"),
    ],
)
def test_an_effect_is_a_plain_sentence(effect, problem, sentence):
    assert influences.effect_sentence(Effect(*effect, 0, 0), problem).startswith(sentence)


def test_sales_alone_recommend_no_price():
    arms = (replace(arm("small", 1), outcomes={"sold": 9}), arm("large", 4, 0.97))
    text = Page(report_on(problem="pricing", arms=arms, traffic=())).text
    assert "No price can be inferred" in text
    assert "recommended" not in text.casefold()


def test_many_groups_each_get_a_row_and_no_one_recommendation():
    page = Page(shop_report(groups=200, group=None))
    assert all(f"<bdi>rye {number}</bdi>" in page.html for number in range(200))
    assert page.text.index("rye 199") < page.text.index("185 more") < page.text.index("rye 184")
    assert "Recommended" not in page.text


def status_of(name, *alerts, uplift=None):
    uplift = uplift or Uplift(1, 0.5, 2, 40, 20, 80, 40, is_estimate=True)
    figures = ("pricing", 50, 40, 0, 0, "19", 1234.5, uplift, False, alerts)
    return Status(name, "auto", START, START, 9, *figures)


def test_the_front_page_puts_warnings_first_and_links_to_each_report():
    page = Page(
        [status_of("calm"), status_of("a/b?", Alert("quiet", "Silent."))], render_front_page
    )
    links = [link for (link,) in page.values("a", "href")]
    assert links == ["experiments/a%2Fb%3F/report.html", "experiments/calm/report.html"]
    for words in ("1 with warnings", "price 19", "1,234", "Estimated gain", "+40", "Silent."):
        assert words in page.text
    assert "No experiments yet." in render_front_page([])


def test_names_of_groups_categories_and_experiments_stay_text():
    name = "<img src=x>{{ 7 }}"
    hostile, plain = (Page(shop_report(text)) for text in (name, "X"))
    assert hostile.elements == plain.elements
    assert hostile.text == plain.text.replace("X", name)
    assert Page([status_of(name, Alert("model", name))], render_front_page).text.count(name) == 2
