"""Refusing what Python's JSON parser lets through but no store, reply or model can hold."""

import json
import re
import sys

from corbandit.errors import DataError
from corbandit.model.files.model_file import _without_duplicates

MAX_DEPTH = 32

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_TOO_DEEP = f"the body is nested more than {MAX_DEPTH} deep; flatten it"
_NOT_FINITE = "the body has a number that is NaN, infinite or too large; send a finite one"


def check_json(body: bytes) -> None:
    try:
        content = json.loads(body, object_pairs_hook=_without_duplicates, parse_int=float)
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise DataError(f"the body isn't JSON in UTF-8 ({error})") from None
    except RecursionError:
        raise DataError(_TOO_DEEP) from None
    _check(content, MAX_DEPTH)


def _check(value: object, levels_left: int) -> None:
    match value:
        case str() if _NOT_TEXT.search(value):
            raise DataError(f"{value!a:.60} has a character that isn't text; remove it")
        case float() if not abs(value) < sys.float_info.max:
            raise DataError(_NOT_FINITE)
        case dict() | list():
            if not levels_left:
                raise DataError(_TOO_DEEP)
            for item in [*value, *value.values()] if isinstance(value, dict) else value:
                _check(item, levels_left - 1)
