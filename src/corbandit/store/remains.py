"""Finding erased text that a SQLite file still holds.

`secure_delete` zeroes a row as it is changed. But a page that was rebuilt may keep an older copy
in its unused middle, and only rewriting the whole file removes that. It is rare, so we look first.
The layout is that of https://www.sqlite.org/fileformat2.html#b_tree_pages.
"""

import struct
from collections.abc import Collection, Iterator

_HEADER_SIZES = {2: 12, 5: 12, 10: 8, 13: 8}  # by the kind of page
_FILE_HEADER = 100


def holds_remains(file: bytes, texts: Collection[str]) -> bool:
    unused = b"\0".join(gap.strip(b"\0") for gap in _unused_middles(file))
    return any(text.encode() in unused for text in texts)


def _unused_middles(file: bytes) -> Iterator[bytes]:
    [size] = struct.unpack_from(">H", file, 16)
    size = 2**16 if size == 1 else size
    for page in range(0, len(file), size):
        header = page or _FILE_HEADER
        kind, cells, content = struct.unpack_from(">B2xHH", file, header)
        if kind in _HEADER_SIZES:
            yield file[header + _HEADER_SIZES[kind] + 2 * cells : page + (content or 2**16)]
