"""PostgreSQL as it is really set up: behind a pooler, in old encodings, and on several hosts."""

import pytest
import sqlalchemy
from pooler import pooled
from processes import LOOPBACK, closed_port

import corbandit as cb
from corbandit.errors import OptionError, StoreError
from corbandit.store.store import Store

pytestmark = pytest.mark.postgres


@pytest.mark.system
def test_nothing_stays_on_a_pooled_connection(postgres_url, prices):
    import psycopg

    with pooled(postgres_url, connections=1) as url, psycopg.connect(url, autocommit=True) as other:

        def session():
            queries = ("SELECT pg_backend_pid()", "SHOW ALL", "TABLE pg_prepared_statements")
            return [other.execute(query, prepare=False).fetchall() for query in queries]

        before = session()
        experiment = cb.Experiment.create(url, "spring", prices, "ts")
        for customer in range(30):
            experiment.record(experiment.choose(customer).id, 0)
        assert experiment.report().observations == 30
        assert session() == before


@pytest.mark.parametrize(
    ("postgres_url", "key"), [("SQL_ASCII", "Zoë 茶"), ("LATIN1", "Zoë")], indirect=["postgres_url"]
)
def test_an_old_encoding_holds_the_text_that_it_can(postgres_url, prices, key):
    decision = cb.Experiment.create(postgres_url, key, prices, "ts").choose(key)
    again = cb.Experiment.open(postgres_url, key).choose(key)
    assert (again.id, again.key) == (decision.id, key)
    assert [entry.name for entry in Store(postgres_url).experiments()] == [key]


@pytest.mark.parametrize("postgres_url", ["LATIN1"], indirect=True)
def test_text_that_the_encoding_lacks_is_refused(postgres_url, prices):
    experiment = cb.Experiment.create(postgres_url, "spring", prices, "ts")
    with pytest.raises(cb.CorbanditError, match=r"encoding can't hold .* UTF8"):
        experiment.choose("茶")
    experiment.choose("thé")
    assert experiment.report().decisions == 1


def test_the_first_of_several_hosts_that_answers_is_used(postgres_url, prices):
    server = sqlalchemy.make_url(postgres_url)
    with closed_port() as down:
        hosts = f"{LOOPBACK}:{down},{server.host}:{server.port}"
        url = f"postgresql://{server.username}:hunter2@{hosts}/{server.database}"
        experiment = cb.Experiment.create(f"{url}?application_name=shop", "spring", prices, "ts")
        experiment.choose()
    assert str(experiment.store) == url.replace("hunter2", "***")
    assert cb.Experiment.open(postgres_url, "spring").report().decisions == 1


def test_several_hosts_that_are_down_or_mistyped_get_no_advice_about_the_password():
    with closed_port() as down:
        host = f"{LOOPBACK}:{down}"
        with pytest.raises(StoreError, match="can't be used") as refused:
            Store(f"postgresql://shop:hunter2@{host},{host}/shop")
        with pytest.raises(OptionError, match="isn't understood") as mistyped:
            Store(f"postgresql://shop:hunter2@{host},{host}x/shop")
    for message in (str(refused.value), str(mistyped.value)):
        assert "hunter2" not in message
        assert "%40" not in message
