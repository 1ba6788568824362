"""Who may use the service. This imports nothing heavy, so that a refusal is quick."""

import base64
import hmac
import ipaddress
import os
import re
import secrets
from contextlib import suppress
from pathlib import Path

from corbandit.errors import FileError, OptionError, located

SHORTEST_TOKEN = 16

_MAKE_ONE = "make one with: python -c 'import secrets; print(secrets.token_urlsafe())'"


def is_loopback(host: str) -> bool:
    """Judged by the text alone: what any other name resolves to can change."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_open_to_all(host: str) -> None:
    if not is_loopback(host):
        raise OptionError(
            f"other machines could reach host {host!r}, so it needs a token; leave out --no-token"
        )


def checked_token(token: str) -> str:
    if not re.fullmatch(rf"[!-~]{{{SHORTEST_TOKEN},}}", token):
        raise OptionError(
            f"the token needs at least {SHORTEST_TOKEN} ASCII characters, and no blank; {_MAKE_ONE}"
        )
    return token


def kept_token(path: Path) -> str:
    """The token in a file that only its owner can read. The first call makes it."""
    with located(path):
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with suppress(FileExistsError):
                descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
                with os.fdopen(descriptor, "w") as new:
                    print(secrets.token_urlsafe(), file=new)
            status, token = path.stat(), path.read_text("ascii", errors="replace").strip()
        except OSError as error:
            raise FileError(
                f"can't keep a token here ({error.strerror}); give --token-file, or set "
                "CORBANDIT_TOKEN"
            ) from None
        if os.name == "posix" and (status.st_mode & 0o077 or status.st_uid not in (0, os.getuid())):
            raise FileError("other users can read or change this token; delete it to get a new one")
        return checked_token(token)


def presents_token(authorization: str, token: str, *, allow_basic: bool) -> bool:
    """Whether the header holds the token: as a bearer's, or as a browser's password."""
    scheme, _, credentials = authorization.partition(" ")
    if scheme.lower() == "bearer":
        return hmac.compare_digest(credentials.strip().encode(), token.encode())
    if scheme.lower() != "basic" or not allow_basic:
        return False
    try:
        _, _, password = base64.b64decode(credentials).partition(b":")
    except ValueError:
        return False
    return hmac.compare_digest(password, token.encode())
