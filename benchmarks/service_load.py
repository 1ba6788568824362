"""Request rate and latency of `corbandit serve`, beside a bare FastAPI route that commits one row.

    python benchmarks/service_load.py [--postgres URL] [--requests 2000] [--against CHECKOUT]

SQLite is always measured. For PostgreSQL, a scratch database is made on that server and dropped.
Each client alternates choosing, with a new key, and recording: price-coffee, the default policy.
CPU is the server process's, so it leaves out PostgreSQL's.
"""

import argparse
import asyncio
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import sqlalchemy as sql
from fastapi import FastAPI
from fastapi.responses import JSONResponse
from pydantic import BaseModel

import corbandit as cb

HERE = Path(__file__).parents[1]
HOST = "127.0.0.1"
TOKEN = uuid.uuid4().hex
CLIENTS = (1, 16)
TURNS = 4  # the servers take turns, so that a change in the machine's load hits them all
SCENARIO = cb.Scenario.load("price-coffee")
COST = 1
RNG = np.random.default_rng(0)
BUDGETS = RNG.choice(np.array(SCENARIO.model.states, dtype=float), 10_000, p=SCENARIO.mix).tolist()


class Row(BaseModel):
    key: str


def bare_app():
    """As durable as the store. SQLite's writers queue for one connection, which is faster than
    letting them sleep on its lock."""
    url = sql.make_url(os.environ["CORBANDIT_STORE"])
    if url.drivername == "sqlite":
        engine = sql.create_engine(url, pool_size=1, max_overflow=0)
        with engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            connection.exec_driver_sql("PRAGMA synchronous = FULL")
    else:
        engine = sql.create_engine(url.set(drivername="postgresql+psycopg"), pool_size=max(CLIENTS))
    rows = sql.Table("bare_rows", sql.MetaData(), sql.Column("key", sql.Text))
    rows.create(engine)
    app, insert = FastAPI(), rows.insert()

    @app.post("/rows")
    def add(row: Row):
        with engine.begin() as connection:
            connection.execute(insert, {"key": row.key})
        return JSONResponse({"new": True})

    return app


class Client:
    """One kept-alive connection. An HTTP library would cost as much as the servers do."""

    def __init__(self, reader, writer):
        self.reader, self.writer, self.latencies = reader, writer, []

    async def post(self, path, **content):
        body, start = json.dumps(content), time.perf_counter()
        self.writer.write(
            f"POST {path} HTTP/1.1\r\nHost: {HOST}\r\nContent-Type: application/json\r\n"
            f"Authorization: Bearer {TOKEN}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        head = await self.reader.readuntil(b"\r\n\r\n")
        reply = await self.reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
        if not head.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(head + reply)
        self.latencies.append(time.perf_counter() - start)
        return json.loads(reply)


async def sell(client):
    key = uuid.uuid4()
    decision = await client.post("/experiments/coffee/decisions", key=key.hex)
    price = decision["value"]
    profit = price - COST if BUDGETS[key.int % len(BUDGETS)] >= price else 0
    await client.post("/experiments/coffee/rewards", id=decision["id"], reward=profit)


async def add_row(client):
    await client.post("/rows", key=uuid.uuid4().hex)


async def load(server, visit, clients, requests):
    """The seconds that the requests took in all, the server's CPU seconds, and each latency."""
    port, process = server

    async def one_client():
        client = Client(*await asyncio.open_connection(HOST, port))
        while len(client.latencies) < requests / clients:
            await visit(client)
        client.writer.close()
        return client.latencies

    start, cpu_before = time.perf_counter(), sum(process.cpu_times()[:2])
    latencies = await asyncio.wait_for(asyncio.gather(*(one_client() for _ in range(clients))), 300)
    seconds, cpu = time.perf_counter() - start, sum(process.cpu_times()[:2]) - cpu_before
    return seconds, cpu, np.concatenate(latencies)


@contextmanager
def serving(environment, *arguments):
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", *arguments, "--host", HOST, "--port", str(port)]
    with subprocess.Popen(command, env=environment, cwd=Path(__file__).parent) as process:
        try:
            for _ in range(600):
                with socket.socket() as probe:
                    if probe.connect_ex((HOST, port)) == 0 or process.poll() is not None:
                        break
                time.sleep(0.1)
            yield port, psutil.Process(process.pid)
        finally:
            process.terminate()


@contextmanager
def scratch_database(address):
    url, name = sql.make_url(address), f"benchmark_{uuid.uuid4().hex}"
    admin = sql.create_engine(
        url.set(drivername="postgresql+psycopg"), isolation_level="AUTOCOMMIT"
    )
    with admin.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        try:
            yield url.set(database=name).render_as_string(hide_password=False)
        finally:
            connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def scratch_file():
    with tempfile.TemporaryDirectory() as folder:
        yield f"sqlite:///{folder}/shop.db"


def start_sides(stack, new_store, checkouts):
    """Each server, on a store of its own, with what a client does to it."""

    def environment(checkout):
        store, source = stack.enter_context(new_store()), str(checkout.resolve() / "src")
        return os.environ | {
            "CORBANDIT_STORE": store,
            "CORBANDIT_TOKEN": TOKEN,
            "PYTHONPATH": source,
        }

    uvicorn = ("uvicorn", "service_load:bare_app", "--factory", "--log-level", "warning")
    sides = {"bare route": (stack.enter_context(serving(environment(HERE), *uvicorn)), add_row)}
    for name, checkout in checkouts.items():
        variables = environment(checkout)
        create = ["experiment", "create", variables["CORBANDIT_STORE"], "coffee", "price-coffee"]
        subprocess.check_output([sys.executable, "-m", "corbandit", *create], env=variables)
        sides[name] = stack.enter_context(serving(variables, "corbandit", "serve")), sell
    return sides


def compare(label, new_store, checkouts, requests):
    with ExitStack() as stack:
        sides = start_sides(stack, new_store, checkouts)
        for side in sides.values():
            asyncio.run(load(*side, max(CLIENTS), 400))  # compiles, and fills the pools
        for clients in CLIENTS:
            turns = {name: [] for name in sides}
            for name in [*sides] * TURNS:
                turns[name].append(asyncio.run(load(*sides[name], clients, requests / TURNS)))
            rates = {}
            for name, measured in turns.items():
                seconds, cpu, latencies = zip(*measured, strict=True)
                count = sum(map(len, latencies))
                rates[name], cpu_ms = count / sum(seconds), 1000 * sum(cpu) / count
                p50, p99 = 1000 * np.percentile(np.concatenate(latencies), [50, 99])
                ratio = rates[name] / rates["bare route"]
                figures = f"{rates[name]:,.0f} | {p50:.1f} | {p99:.1f} | {cpu_ms:.2f} | {ratio:.2f}"
                yield f"| {label} | {clients} | {name} | {figures} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--postgres", metavar="URL")
    parser.add_argument("--requests", type=int, default=2000)
    parser.add_argument("--against", type=Path, help="a checkout of another release")
    arguments = parser.parse_args()
    checkouts = {"corbandit": HERE}
    if arguments.against:
        checkouts[arguments.against.name] = arguments.against
    lines = list(compare("SQLite", scratch_file, checkouts, arguments.requests))
    if arguments.postgres:
        new_store = partial(scratch_database, arguments.postgres)
        lines += compare("PostgreSQL", new_store, checkouts, arguments.requests)
    print("| Store | Clients | Server | Requests/s | p50 (ms) | p99 (ms) | CPU (ms) | Ratio |")
    print("|---|---:|---|---:|---:|---:|---:|---:|", *lines, sep="\n")


if __name__ == "__main__":
    main()
