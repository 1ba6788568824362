"""A MkDocs hook. It makes the front page from the README, and the reference from the code."""

import inspect
import re
import textwrap
from importlib import import_module
from pathlib import Path

from mkdocs.structure.files import File
from typer.main import get_command

import corbandit
from corbandit.cli.app import app
from corbandit.service.application import create_app

ROOT = Path(__file__).parents[1]
OUTSIDE = {"README.md": "index.md", "CHANGELOG.md": "upgrading.md"}
LINK = re.compile(r"\[([^\]]*)\]\((?!https?:|#)([^)#]*)(#[^)]*)?\)")
FIELD = re.compile(r"^    ([a-z]\w*): ([^=#\n]*[^=#\s])(?: = [^#\n]*)?(?: *# (.*))?$", re.MULTILINE)
RETURNED = {
    "planning.results": "Plan",
    "evaluate.backtests.scores": "Backtest Score",
    "evaluate.rehearsal": "Rehearsal",
    "live.experiment.decisions": "Decision",
    "live.experiment.recording": "Receipt",
    "live.experiment.importing": "Imported",
    "report.experiment.contents": "Report ArmReport GroupReport",
    "analysis.uplift": "Uplift",
    "analysis.estimation.estimates": "Estimate ArmEstimate GroupEstimate",
    "analysis.inspection": "Inspection",
    "evaluate.simulation.regret_results": "Simulation",
    "evaluate.simulation.identification": "Identification",
    "evaluate.studies.results": "Study",
}


def on_files(files, config):
    pages = {page: (ROOT / source).read_text("utf-8") for source, page in OUTSIDE.items()}
    pages["reference/commands.md"] = "\n\n".join(commands(get_command(app), "corbandit"))
    pages["reference/routes.md"] = "\n\n".join(routes(create_app("", None).openapi()))
    pages["reference/python.md"] = "\n\n".join(python_names())
    pages["reference/returned.md"] = "\n\n".join(returned_classes())
    for name, content in pages.items():
        files.append(File.generated(config, name, content=content))
    return files


def on_page_markdown(markdown, page, **_):
    """Links are written for the files in a clone. One to a file that isn't a page becomes text."""
    name = page.file.src_uri
    folder = ROOT if name in OUTSIDE.values() else (ROOT / "docs" / name).parent

    def relinked(link):
        target = (folder / link[2]).resolve().relative_to(ROOT).as_posix()
        if target not in OUTSIDE and not target.startswith("docs/"):
            return link[1]
        path = "../" * name.count("/") + OUTSIDE.get(target, target.removeprefix("docs/"))
        return f"[{link[1]}]({path}{link[3] or ''})"

    return LINK.sub(relinked, markdown)


def table(header, rows):
    cells = [[" ".join(str(cell).replace("|", " or ").split()) for cell in row] for row in rows]
    lines = [header, ["---"] * len(header), *cells]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if cells else ""


def commands(command, name):
    yield "# Commands" if name == "corbandit" else f"## {name}"
    yield inspect.cleandoc(command.help or "")
    shown = [option for option in command.params if not getattr(option, "hidden", False)]
    yield table(["Argument", "Meaning", "Default"], map(option_row, shown))
    for part, below in getattr(command, "commands", {}).items():
        if not below.hidden:
            yield from commands(below, f"{name} {part}")


def option_row(option):
    names = (name if name.startswith("-") else name.upper() for name in option.opts)
    default = "" if option.default is None or option.default is False else f"`{option.default}`"
    meaning = getattr(option, "help", None) or ""
    return ", ".join(f"`{n}`" for n in names), meaning, "required" if option.required else default


def routes(spec):
    yield "# Routes"
    for path, methods in spec["paths"].items():
        for method, route in methods.items():
            yield f"## {method.upper()} {path}"
            yield route.get("description", "")
            if queries := [
                f"`{p['name']}`" for p in route.get("parameters", []) if p["in"] == "query"
            ]:
                yield f"Query parameters: {', '.join(queries)}."
            reply = next(iter(route["responses"].values()))
            for title, part in (("Body", route.get("requestBody", {})), ("Reply", reply)):
                if schema := part.get("content", {}).get("application/json", {}).get("schema"):
                    yield f"{title}: {kind_of(schema)}."
                    yield fields_of(schema)
    yield "## Bodies and replies"
    for name, schema in spec["components"]["schemas"].items():
        yield f"### {name}"
        yield schema.get("description", "") or (kind_of(schema) if "$ref" in schema else "")
        yield fields_of(schema)


def fields_of(schema):
    fields = schema.get("properties", {}).items()
    rows = [(f"`{field}`", kind_of(of), of.get("description", "")) for field, of in fields]
    return table(["Field", "Type", "Meaning"], rows)


def kind_of(schema):
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return f"[{name}](#{name.lower()})"
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(map(kind_of, choices))
    return f"list of {kind_of(schema['items'])}" if "items" in schema else schema.get("type", "any")


def python_names():
    yield "# Python"
    yield "Each name is under `corbandit`. What the calls return has [its own page](returned.md)."
    for name in sorted(corbandit.__all__, key=str.lower):
        value = getattr(corbandit, name)
        if inspect.ismodule(value):
            for inner in value.__all__:
                yield from described(f"{name}.{inner}", getattr(value, inner), "##")
        else:
            yield from described(name, value, "##")


def returned_classes():
    yield "# What calls return"
    for module, names in RETURNED.items():
        for name in names.split():
            kind = getattr(import_module(f"corbandit.{module}"), name)
            yield f"## {name}"
            yield own_docstring(kind)
            fields = FIELD.findall(inspect.getsource(kind))
            yield table(
                ["Field", "Type", "Meaning"], [(f"`{a}`", f"`{b}`", c) for a, b, c in fields]
            )
            yield from members(name, kind)


def described(name, value, level):
    yield f"{level} {name}"
    is_error = inspect.isclass(value) and issubclass(value, Exception)
    if callable(value) and not is_error:
        yield f"```python\n{call_of(name, value)}\n```"
    yield own_docstring(value)
    if inspect.isclass(value):
        yield from members(name, value)


def members(name, kind):
    for member, entry in vars(kind).items():
        is_method = inspect.isroutine(entry) or isinstance(entry, property)
        if is_method and not member.startswith("_"):
            yield from described(f"{name}.{member}", getattr(kind, member), "###")


def own_docstring(value):
    """A dataclass with none is given its signature, which would only repeat the fields."""
    text = inspect.cleandoc(value.__doc__ or "")
    return "" if inspect.isclass(value) and text.startswith(f"{value.__name__}(") else text


def call_of(name, value):
    given = inspect.signature(value).parameters.values()
    plain = inspect.Signature([p.replace(annotation=p.empty) for p in given if p.name != "self"])
    return textwrap.fill(f"{name}{plain}", 76, subsequent_indent="    ", break_on_hyphens=False)
