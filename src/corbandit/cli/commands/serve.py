"""`corbandit serve`."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Context, Option, Typer, get_app_dir

from corbandit.errors import OptionError
from corbandit.extras import require_extra
from corbandit.service import access

log = logging.getLogger("corbandit")


def register(app: Typer) -> None:
    # Left to itself, the parser would repeat a stray argument, which may hold a password.
    app.command(context_settings={"allow_extra_args": True})(serve)


def serve(
    context: Context,
    store: Annotated[
        str, Option(envvar="CORBANDIT_STORE", help="An SQLite file, or a postgresql:// URL.")
    ] = "corbandit.db",
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    workers: Annotated[int, Option(min=1, max=1024, help="Processes to answer with.")] = 1,
    token: Annotated[
        str | None,
        Option(envvar="CORBANDIT_TOKEN", help="The secret that every route but /health needs."),
    ] = None,
    token_file: Annotated[
        Path | None,
        Option(
            help="Where a token is made and kept, if none is given.",
            show_default="in your settings folder",
        ),
    ] = None,
    no_token: Annotated[
        bool, Option("--no-token", help="Let every user of this machine in. Only on loopback.")
    ] = False,
    access_log: Annotated[bool, Option("--access-log", help="Log every request.")] = False,
) -> None:
    """Serve a store's experiments over HTTP."""
    if context.args:
        raise OptionError("serve takes only options; give the database with --store")
    if no_token + (token is not None) + (token_file is not None) > 1:
        raise OptionError(
            "give only one of --token (or CORBANDIT_TOKEN), --token-file and --no-token"
        )
    if no_token:
        access.check_open_to_all(host)
    elif token is not None:
        access.checked_token(token)
    require_extra("serve", "fastapi", "prometheus_client", "uvicorn")
    if token is None and not no_token:
        token_file = token_file or Path(get_app_dir("corbandit")) / "token"
        token = access.kept_token(token_file)
        log.info("Requests need the token in %s", token_file)
    from corbandit.service import server

    server.serve(store, host, port, workers, token, access_log)
