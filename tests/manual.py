"""Runs a page's code blocks as a reader would, from top to bottom.

A page runs in an empty folder, with copies of the CSV files that lie beside it.

| Block                       | What happens                                                      |
| `python`                    | it runs; a page's blocks share their variables                    |
| `sh`, `bash`, `console`     | each `corbandit` or `curl` line must succeed; others are left out |
| any, with `title="a.csv"`   | it is written to that file                                        |
| `text`, right after a block | it must be what that block printed, with `...` for anything       |

`corbandit serve` runs on a free port until the page ends, and `curl` is sent there. The line
`<!-- not tested -->` before a block leaves it out.
"""

import doctest
import re
import shlex
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from services import serving

ROOT = Path(__file__).parents[1]
TOKEN = "the-token-that-a-page-reads"
SHOWN_URL = "http://127.0.0.1:8000"

FENCE = re.compile(r"^```(\w*)(.*?)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^(?:\$ )?((?:corbandit|curl) .*)", re.MULTILINE)
PULL_ID = re.compile(r"\b([do]\d+)-[0-9a-f]{8}\b")


class Block(NamedTuple):
    line: int
    language: str
    title: str | None
    code: str
    follows_a_block: bool

    @property
    def commands(self):
        is_shell = self.language in ("sh", "bash", "console")
        return COMMAND.findall(self.code.replace("\\\n", " ")) if is_shell else []

    @property
    def runs(self):
        return not self.title and (self.language == "python" or bool(self.commands))


def blocks(page):
    markdown = page.read_text(encoding="utf-8")
    for fence in FENCE.finditer(markdown):
        before, title = markdown[: fence.start()], re.search('title="(.+?)"', fence[2])
        if not before.rstrip().endswith("<!-- not tested -->"):
            line, follows = before.count("\n") + 1, before.rstrip().endswith("```")
            yield Block(line, fence[1], title and title[1], fence[3], follows)


class Reader:
    """Follows one page in the current folder. With `exact` off, what is printed may differ.

    `changes` replace text in the examples.
    """

    def __init__(self, page, cli, capsys, exact=True, changes=None):
        self.changes = changes or {}
        self.page, self.cli, self.capsys, self.exact = page, cli, capsys, exact
        self.variables = {"__name__": "__main__"}
        self.ids = {}  # an id's second half is random, so the page's stand for the real ones
        self.services, self.url = ExitStack(), None

    def follow(self):
        for data in self.page.parent.glob("*.csv"):
            shutil.copy(data, ".")
        printed = None
        with self.services:
            for block in blocks(self.page):
                place = f"{self.page.name}, line {block.line}"
                if block.language == "text" and block.follows_a_block and printed is not None:
                    self.compare(block.code, printed, place)
                code = self.with_real_ids(block.code)
                for old, new in self.changes.items():
                    code = code.replace(old, new)
                printed = self.run(block._replace(code=code), place)
                self.ids |= {found[1]: found[0] for found in PULL_ID.finditer(printed or "")}

    def with_real_ids(self, text):
        return PULL_ID.sub(lambda shown: self.ids.get(shown[1], shown[0]), text)

    def compare(self, shown, printed, place):
        if self.exact:
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            matches = doctest.OutputChecker().check_output(
                self.with_real_ids(shown), printed, flags
            )
            assert matches, f"{place}: the real output is\n{printed}"
        else:
            real = (found[0] for found in PULL_ID.finditer(printed))
            self.ids |= zip(PULL_ID.findall(shown), real, strict=False)

    def run(self, block, place):
        """Returns what the block printed, or None if it isn't one that runs."""
        if block.title:
            Path(block.title).write_text(block.code, encoding="utf-8")
        if not block.runs:
            return None
        if block.commands:
            return "".join(self.command(text, place) for text in block.commands)
        self.capsys.readouterr()
        exec(compile("\n" * block.line + block.code, self.page, "exec"), self.variables)
        return self.capsys.readouterr().out

    def command(self, text, place):
        program, *arguments = shlex.split(text, comments=True)
        if program == "curl":
            return self.curl(arguments, place)
        if arguments[0] == "serve":
            options = [*arguments[1:], "--host", "127.0.0.1"]
            token = None if "--no-token" in options else TOKEN
            service = serving("shop.db", Path.cwd(), *options, token=token)
            self.url = self.services.enter_context(service).url
            return ""
        finished = self.cli(*arguments)
        assert finished.status == 0, f"{place}: {text}\n{finished.err}"
        return finished.out

    def curl(self, arguments, place):
        calls_ours = self.url and any(argument.startswith(SHOWN_URL) for argument in arguments)
        assert calls_ours, f"{place}: curl must call the page's own service, at {SHOWN_URL}"
        command = ["curl", "--fail-with-body", "--noproxy", "*"]
        command += [
            argument.replace(SHOWN_URL, self.url).replace("$TOKEN", TOKEN) for argument in arguments
        ]
        finished = subprocess.run(command, capture_output=True, text=True)
        assert finished.returncode == 0, f"{place}: {finished.stdout}{finished.stderr}"
        return f"{finished.stdout}\n"
