"""An experiment from start to finish over HTTP, and what an operator watches."""

import sqlite3
import subprocess
from contextlib import closing

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from services import PRICING, post, serving

import corbandit as cb

OPTIONS = {"features": {"day": "category", "rain": "number"}, "baseline": 6, "holdout": 0.2}
ABOUT = {"context": {"day": "Sat", "rain": 2}, "group": "rye", "time": "2025-03-01"}
ODD_NAME = 'a "shop"\\ <b>é'
TOKEN = "a-token-of-enough-characters"


def test_from_start_to_finish(http):
    post(http, "/experiments", 201, name="chain", problem=PRICING, **OPTIONS)
    shop = "/experiments/chain"
    made = post(http, f"{shop}/decisions", key="ann", available=[6], terms={"cost": 2}, **ABOUT)
    assert post(http, f"{shop}/terms", cost=3) == {"changed": True}
    post(http, f"{shop}/rewards", id=made["id"], counts={"sold": 2, "not sold": 8})
    post(http, f"{shop}/corrections", id=made["id"], counts={"sold": 3, "not sold": 7})
    post(http, f"{shop}/rewards", arm=4, outcome="sold", count=95, **ABOUT)
    report = http.get(f"{shop}/report", params={"group": "rye", "context": "day=Sat"}).json()
    assert (report["earned"], report["observations"], report["context"]) == (
        12,
        105,
        {"day": "Sat"},
    )

    post(http, f"{shop}/conclude", arm=8)
    assert post(http, f"{shop}/decisions")["arm"] == "8"
    assert post(http, f"{shop}/reopen") == {"changed": True}
    assert post(http, f"{shop}/forget", key="ann") == {"pulls": 1}
    rows = http.get(f"{shop}/pulls").json()["pulls"]
    assert [(row["key"], row["day"], row["reward"]) for row in rows] == [
        *((None, None, 0), (None, None, 4), (None, "Sat", 1), (None, None, None))
    ]

    post(http, f"{shop}/forget", 404, key="ann")
    post(http, f"{shop}/delete", 422, name="other")
    post(http, f"{shop}/delete", name="chain")
    post(http, f"{shop}/decisions", 404)


def test_a_worker_follows_a_name_to_its_next_experiment(service, shop):
    store, name = service.log.parent / "shop.db", shop.rpartition("/")[2]
    post(service.http, f"{shop}/decisions")
    cb.Experiment.open(store, name).delete(name)
    cb.Experiment.create(store, name, cb.problems.pricing([99]), "ucb")
    assert post(service.http, f"{shop}/decisions")["arm"] == "99"


def test_not_ready_while_another_writer_holds_the_lock(service, shop):
    http = service.http
    assert http.get("/ready", params={"experiment": shop.rpartition("/")[2]}).status_code == 200
    assert http.get("/ready", params={"experiment": "none"}).status_code == 404
    with closing(sqlite3.connect(service.log.parent / "shop.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        assert (http.get("/ready").status_code, http.get("/health").status_code) == (503, 200)
    assert http.get("/ready").status_code == 200


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    """Two workers and a token. Each request has its own connection, so both workers get some."""
    folder = tmp_path_factory.mktemp("busy")
    with serving(folder / "shop.db", folder, "--workers", 2, token=TOKEN) as service:
        service.http.headers.update({"Authorization": f"Bearer {TOKEN}", "Connection": "close"})
        post(service.http, "/experiments", 201, name=ODD_NAME, problem=PRICING, **OPTIONS)
        for _ in range(40):
            made = post(service.http, f"/experiments/{ODD_NAME}/decisions")
            post(service.http, f"/experiments/{ODD_NAME}/rewards", id=made["id"], outcome="sold")
        yield service


@pytest.mark.slow
def test_every_worker_gives_the_whole_count(busy):
    for _ in range(6):
        families = text_string_to_metric_families(busy.http.get("/metrics").text)
        samples = {sample.name: sample for family in families for sample in family.samples}
        for name in ("corbandit_decisions_total", "corbandit_results_total"):
            assert (samples[name].labels, samples[name].value) == ({"experiment": ODD_NAME}, 40)
        assert samples["corbandit_uplift_low"].value < samples["corbandit_uplift"].value
    assert "&lt;b&gt;" in busy.http.get("/").text


@pytest.mark.slow
def test_every_route_but_health_needs_the_token(busy):
    for path, methods in busy.http.get("/openapi.json").json()["paths"].items():
        for method in methods:
            status = httpx.request(method, busy.url + path, json={}, trust_env=False).status_code
            assert status == (200 if path == "/health" else 401), path


@pytest.mark.system
def test_promtool_accepts_the_metrics(busy):
    text = busy.http.get("/metrics").text
    checked = subprocess.run(
        ["promtool", "check", "metrics"], input=text, text=True, capture_output=True
    )
    assert checked.returncode == 0, checked.stderr


def test_a_catalogue_is_priced_in_one_batch(http):
    items = [{"shop": "north", "item": "coat", "cost": 60, "prices": [80, 100]}]
    post(http, "/experiments", 201, name="coats", problem=PRICING, items=items, timezone="UTC")
    shop, coat = "/experiments/coats", {"group": ["north", "coat"], "customer": "ann"}
    assert post(http, f"{shop}/items", items={"north | coat": {"cost": 90}}) == {"changed": True}
    assert http.get(f"{shop}/items").json()["items"]["north | coat"]["prices"] == [80, 100]
    assert "row 1" in post(http, f"{shop}/items", 422, items=[{"item": "a", "cost": -1}])["detail"]
    post(http, f"{shop}/items", 422, items="items.csv")
    post(http, f"{shop}/features", features={"rain": "number"})
    rows = [coat | {"key": 1, "context": {"rain": 2}}, {"available": [6]}]
    made = post(http, f"{shop}/decisions/batch", rows=rows)["decisions"]
    assert [each["arm"] for each in made] == ["100", "6"]
    refused = post(http, f"{shop}/decisions/batch", 409, rows=[{}, {"key": 1, "group": "hat"}])
    assert refused["detail"].startswith("row 2")
    assert http.get(f"{shop}/report").json()["decisions"] == 2


def test_a_shelf_is_priced_from_its_units(http):
    problem = {"kind": "shelf_pricing", "cost": 1, "max_change": 5}
    post(http, "/experiments", 201, name="shelf", problem=problem)
    post(http, "/experiments/shelf/rewards", arm=2.5, outcome=30, group="tea", time="2025-03-01")
    made = post(http, "/experiments/shelf/decisions", group="tea")
    assert made["value"] == pytest.approx(2.5, rel=0.05)
    assert post(http, "/experiments/shelf/rewards", id=made["id"], outcome=9, sold_out=True)["new"]
