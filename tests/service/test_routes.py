import asyncio
import json
import threading

import httpx
import numpy as np
import pytest
from processes import wait_until
from services import PRICING, post, serving

import corbandit as cb
from corbandit.model.files.loading import EXAMPLES
from corbandit.service.application import REPORTS_AT_ONCE, create_app
from corbandit.service.guard import MAX_BODY_BYTES
from corbandit.service.schemas import MAX_BATCH


def report(http, shop):
    return http.get(f"{shop}/report").json()


@pytest.mark.slow
def test_a_shop_finds_the_best_price_through_http_alone(store_url, tmp_path):
    coffee = json.loads((EXAMPLES / "price-coffee.json").read_text())
    budgets = np.random.default_rng(0).choice(
        list(map(float, coffee["states"])), 3000, p=coffee["mix"]
    )
    problem = {"kind": "pricing", "prices": list(map(float, coffee["arms"])), "cost": 1}
    with serving(store_url, tmp_path) as service:
        http, shop = service.http, "/experiments/coffee"
        post(http, "/experiments", 201, name="coffee", problem=problem, seed=0)
        prices = []
        for day, customers in enumerate(budgets.reshape(-1, 25)):
            rows = []
            for customer, budget in enumerate(customers):
                decision = post(http, f"{shop}/decisions", key=f"{day}-{customer}")
                outcome = "sold" if budget >= decision["value"] else "not sold"
                rows.append({"id": decision["id"], "outcome": outcome})
                prices.append(decision["arm"])
            post(http, f"{shop}/rewards/batch", rows=rows)
        found = report(http, shop)
    [best] = cb.Scenario.load("price-coffee").best_arms
    assert (found["recommended"], found["observations"]) == (best, 3000)
    assert prices[-1000:].count(best) > 700


def test_retries_count_once(http, shop):
    decision = post(http, f"{shop}/decisions", key=42)
    assert post(http, f"{shop}/decisions", key="42") == decision | {"new": False}
    sale = {"id": decision["id"], "outcome": "sold"}
    assert post(http, f"{shop}/rewards", **sale) == {"id": decision["id"], "new": True}
    assert not post(http, f"{shop}/rewards", id=decision["id"], reward=decision["value"] - 1)["new"]
    past = {"arm": 6, "reward": 0, "key": "till-1"}
    receipts = post(http, f"{shop}/rewards/batch", rows=[sale, past, past])["receipts"]
    assert [receipt["new"] for receipt in receipts] == [False, True, False]
    found = report(http, shop)
    assert (found["decisions"], found["observations"]) == (1, 2)


def test_a_result_is_corrected_and_voided(http, shop):
    pull = post(http, f"{shop}/rewards", arm=4, outcome="sold")["id"]
    assert "correct it" in post(http, f"{shop}/rewards", 409, id=pull, reward=0)["detail"]
    assert post(http, f"{shop}/corrections", id=pull, reward=0) == {"changed": True}
    assert report(http, shop)["arms"][0]["outcomes"]["not sold"] == 1
    assert [post(http, f"{shop}/voids", id=pull)["changed"] for _ in range(2)] == [True, False]
    assert report(http, shop)["observations"] == 0


def test_arms_are_added_and_retired(http, shop):
    assert post(http, f"{shop}/arms", arm=9.9)["changed"]
    assert post(http, f"{shop}/decisions", available=["9.90"])["value"] == 9.9
    for price in (4, 8, 9.9):
        assert post(http, f"{shop}/retirements", arm=price)["changed"]
    assert post(http, f"{shop}/decisions")["arm"] == "6"
    post(http, f"{shop}/retirements", 409, arm=6)


def test_a_model_is_given_by_its_content_and_names_stay_text(http):
    name, arm = "été <b>", "<script>alert(1)</script>"
    model = {"version": 1, "arms": {arm: {"rewards": [0, 1]}, "b": {"rewards": [1, 0]}}}
    options = {"policy": "ucb", "window": "3d", "silence": 0}
    created = post(http, "/experiments", 201, name=name, model=model, **options)
    assert created == {"name": name, "arms": [arm, "b"]}
    assert name in [listed["name"] for listed in http.get("/experiments").json()["experiments"]]
    assert report(http, f"/experiments/{name}")["window"] == 3 * 86_400
    page = http.get(f"/experiments/{name}/report.html")
    assert page.headers["content-type"].startswith("text/html")
    assert "default-src 'none'" in page.headers["content-security-policy"]
    assert "&lt;script&gt;" in page.text
    assert arm not in page.text


def test_an_experiment_made_in_python_is_served_whatever_its_name(service, http):
    store = service.log.with_name("shop.db")
    with cb.Experiment.create(store, "eu/spring", cb.problems.pricing([1, 2]), "ucb") as made:
        decision = post(http, "/experiments/eu%2Fspring/decisions", key="ann")
        assert made.choose("ann").id == decision["id"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({}, "either a problem or a model"),
        ({"model": "price-coffee"}, "model: Input should be a valid dictionary"),
        ({"model": {"version": 1}}, 'model: the key "arms" is missing'),
        ({"problem": PRICING | {"prices": [4, 4]}}, "problem: duplicate price"),
        ({"problem": PRICING, "polcy": "ts"}, "polcy: Extra"),
        ({"problem": PRICING, "policy": "os.system"}, "unknown policy"),
        ({"problem": PRICING, "name": " .."}, "goes in paths"),
    ],
)
def test_a_bad_experiment_is_refused(http, body, message):
    assert message in post(http, "/experiments", 422, **{"name": "bad"} | body)["detail"]
    assert http.get("/experiments/bad/report").status_code == 404


def test_refusals_do_not_say_where_the_store_is(http, shop):
    taken = post(http, "/experiments", 409, name=shop.rpartition("/")[2], problem=PRICING)
    assert taken["detail"].startswith("an experiment named")
    missing = post(http, "/experiments/none/decisions", 404)
    assert missing["detail"].startswith("unknown experiment 'none'")


@pytest.mark.parametrize(
    ("row", "status"),
    [
        ({"arm": 4, "reward": 17}, 422),
        ({"arm": 4, "rewrd": 3}, 422),
        ({"arm": 4, "reward": [3]}, 422),
        ({"arm": 4, "reward": 10**300}, 422),
        ({"id": "d99-00000000", "reward": 3}, 404),
    ],
)
def test_a_refused_result_stores_nothing_and_is_counted(http, shop, row, status):
    post(http, f"{shop}/rewards", status, **row)
    refusal = post(http, f"{shop}/rewards/batch", status, rows=[{"arm": 4, "reward": 3}, row])
    assert refusal["detail"].startswith("row 2: ")
    found = report(http, shop)
    assert (found["observations"], found["refused"]) == (0, 2)


@pytest.mark.parametrize(
    ("route", "body", "status"),
    [
        ("rewards", "{'id': 1}", 400),
        ("rewards", '{"arm": 4, "reward": NaN}', 400),
        ("rewards", "null", 422),
        ("rewards", "[]", 422),
        ("rewards/batch", '[{"arm": 4, "reward": 3}]', 422),
        ("rewards/batch", '{"rows": {"arm": 4, "reward": 3}}', 422),
        ("rewards/batch", json.dumps({"rows": [{}] * (MAX_BATCH + 1)}), 422),
        ("rewards/batch", " " * (MAX_BODY_BYTES + 1), 413),
        ("corrections", "", 400),
        ("corrections", '{"reward": 0}', 422),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_malformed_result_is_counted_once(http, shop, route, body, status):
    def send(path):
        return http.post(path, content=body, headers={"Content-Type": "application/json"})

    refusal = send(f"{shop}/{route}")
    assert refusal.status_code == status
    assert send(f"/experiments/none/{route}").is_client_error
    assert send(f"{shop}/voids").is_client_error
    found = report(http, shop)
    assert (found["refused"], found["last_refusal"]) == (1, refusal.json()["detail"])


def test_a_correction_takes_the_rewards_that_a_result_does(http, shop):
    pull = post(http, f"{shop}/rewards", arm=4, reward="3")["id"]
    assert post(http, f"{shop}/corrections", id=pull, reward="0.00") == {"changed": True}
    for bad in ({"reward": "none"}, {"reward": [3]}, {"outcome": {}}):
        assert "can't give" in post(http, f"{shop}/corrections", 422, id=pull, **bad)["detail"]
    assert report(http, shop)["refused"] == 3


def test_a_batch_has_a_limit(http, shop):
    rows = [{"arm": 4, "reward": 3}] * MAX_BATCH
    refusal = post(http, f"{shop}/rewards/batch", 422, rows=[*rows, rows[0]])
    assert f"at most {MAX_BATCH}" in refusal["detail"]
    post(http, f"{shop}/rewards/batch", rows=rows)
    assert report(http, shop)["observations"] == MAX_BATCH


def test_a_value_of_the_wrong_type_gets_one_message(http, shop):
    refusal = post(http, f"{shop}/decisions", 422, key=1.5, available=[4, None])
    assert (
        refusal["detail"] == "key: give text or a whole number, available.1: give text or a number"
    )


def test_a_wrong_path_or_method_points_to_the_spec(http, shop):
    for path, status in (("/nowhere", 404), (f"{shop}/decisions", 405)):
        response = http.get(path)
        assert response.status_code == status
        assert "/openapi.json" in response.json()["detail"]
    assert http.head("/health").status_code == 200


def test_a_queue_of_slow_reports_holds_up_no_decision(tmp_path, monkeypatch):
    store, release, begun = tmp_path / "shop.db", threading.Event(), []
    made = cb.Experiment.create(store, "a", cb.problems.pricing([4, 6]), "ucb")
    made.choose()
    found = made.report()

    def slow_report(experiment, **about):
        begun.append(experiment)
        release.wait(120)
        return found

    async def visit(http):
        paths = ["/experiments/a/report", "/experiments/a/report.html"] * 30
        reports = asyncio.gather(*map(http.get, paths))
        try:
            await asyncio.to_thread(wait_until, lambda: len(begun) >= REPORTS_AT_ONCE)
            assert (await http.post("/experiments/a/decisions", json={})).is_success
            assert len(begun) == REPORTS_AT_ONCE
        finally:
            release.set()
        assert all(response.is_success for response in await reports)

    monkeypatch.setattr(cb.Experiment, "report", slow_report)
    transport = httpx.ASGITransport(create_app(str(store), token=None))
    asyncio.run(visit(httpx.AsyncClient(transport=transport, base_url="http://localhost")))
