"""Opens an old store in forked children, which saves each of them the time to import corbandit.

`migrator.py URL race` opens it in six at once. `migrator.py URL kill` kills one before its first
statement, the next before its second, and so on, and waits for a line of input after each.
"""

import itertools
import multiprocessing
import os
import signal
import sys

import sqlalchemy

from corbandit.store.store import Store

forking = multiprocessing.get_context("fork")


def open_with_rivals(url, barrier):
    barrier.wait()
    Store(url).ping()


def open_and_die(url, statements):
    countdown = itertools.count(statements, -1)

    def step(*_):
        if next(countdown) == 0:
            os.kill(os.getpid(), signal.SIGKILL)

    for moment in ("before_cursor_execute", "commit"):
        sqlalchemy.event.listen(sqlalchemy.Engine, moment, step)
    Store(url)


def run(count, target, *arguments):
    children = [forking.Process(target=target, args=arguments) for _ in range(count)]
    for child in children:
        child.start()
    for child in children:
        child.join()
    print(*(child.exitcode for child in children), flush=True)


if __name__ == "__main__":
    url, mode = sys.argv[1:]
    if url.startswith("postgresql"):
        import psycopg  # noqa: F401
    if mode == "race":
        run(6, open_with_rivals, url, forking.Barrier(6))
    else:
        for statements, _ in enumerate(sys.stdin):
            run(1, open_and_die, url, statements)
