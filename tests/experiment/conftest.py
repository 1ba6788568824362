from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy

import corbandit as cb
from corbandit.store.addresses import backend_for


class Clock:
    def __init__(self):
        self.now = datetime(2030, 1, 1, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **duration):
        self.now += timedelta(**duration)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def prices():
    return cb.problems.pricing([4, 6, 9.9], cost=1)


@pytest.fixture
def create(store_url, prices, clock):
    """Make an experiment in each kind of store, on a clock that the test moves."""

    def make(policy="ts", name="spring", model=prices, **options):
        return cb.Experiment.create(store_url, name, model, policy, seed=0, clock=clock, **options)

    return make


@pytest.fixture
def reopen(store_url, clock):
    """The experiment as another process would find it."""
    return lambda name="spring", **options: cb.Experiment.open(
        store_url, name, clock=clock, **options
    )


@pytest.fixture
def sql(store_url):
    """Run a statement behind the experiment's back."""
    engine = backend_for(store_url, create=True, timeout=30).engine

    def run(statement):
        with engine.begin() as connection:
            result = connection.execute(sqlalchemy.text(statement))
            return result.all() if result.returns_rows else None

    yield run
    engine.dispose()
