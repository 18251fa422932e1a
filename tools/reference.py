"""Writes docs/reference from the plugins' and roles' own documentation, and from docs/codes.

With --check, it fails if that is out of date.
"""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from antsibull_docs_parser import dom
from antsibull_docs_parser.parser import Context, parse

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.public_names import ROOT, pages

FOLDER = ROOT / "docs/reference"
NOTICE = "<!-- Written by `make reference`. Edit the plugin or the role instead. -->"
CODES_NOTICE = "<!-- Written by `make reference`. Edit docs/codes instead. -->"
Described = Mapping[str, Any]


def markdown(description: str | list[str] | None) -> str:
    """Ansible's markup as one line of Markdown."""
    paragraphs = parse(description or "", Context(), errors="exception")
    return " ".join(" ".join("".join(map(_part, paragraph)).split()) for paragraph in paragraphs)


def _part(part: dom.AnyPart) -> str:
    if isinstance(part, (dom.OptionNamePart, dom.ReturnValuePart)):
        return f"`{part.name}`" if part.value is None else f"`{part.name}: {part.value}`"
    if isinstance(part, dom.LinkPart):
        return f"[{part.text}]({part.url})"
    if isinstance(part, (dom.TextPart, dom.ItalicPart, dom.BoldPart)):
        return part.text.replace("<", "&lt;")
    fields = part._asdict()
    if isinstance(part, dom.PluginPart):
        return f"`{part.plugin.fqcn}`"
    return f"`{next(fields[name] for name in ('text', 'value', 'name', 'fqcn', 'url') if name in fields)}`"


def code(value: object) -> str:
    return f"`{value if value and isinstance(value, str) else json.dumps(value)}`"


def rows(entries: Described, nested: str, prefix: str = "") -> Iterator[str]:
    for name, entry in entries.items():
        kind = entry.get("type", "str") + (f" of {entry['elements']}" if entry.get("elements") else "")
        remarks = (
            markdown(entry.get("description")),
            f"Added in {entry['version_added']}." if entry.get("version_added") else "",
            "Required." if entry.get("required") else "",
            f"One of {', '.join(map(code, entry['choices']))}." if entry.get("choices") else "",
            f"The default is {code(entry['default'])}." if entry.get("default") not in (None, "", [], {}) else "",
            f"Also named {', '.join(map(code, entry['aliases']))}." if entry.get("aliases") else "",
            f"Returned: {markdown(entry['returned'])}." if entry.get("returned", "always") != "always" else "",
        )
        text = " ".join(filter(None, remarks)).replace("|", "\\|")
        yield f"| `{prefix}{name}` | {kind} | {text} |"
        yield from rows(entry.get(nested) or {}, nested, f"{prefix}{name}.")


def table(title: str, entries: Described | None, nested: str) -> Iterator[str]:
    if entries:
        yield f"## {title}"
        yield "\n".join(("| Name | Type | Meaning |", "|---|---|---|", *rows(entries, nested)))


def paragraphs(text: str | list[str] | None) -> Iterator[str]:
    return map(markdown, [text] if isinstance(text, str) else text or ())


def plugin_page(page: Described, shared: Described) -> Iterator[str]:
    doc = page["doc"]
    options = doc.get("options") or {}
    own = {name: option for name, option in options.items() if shared.get(name) != option}
    yield from paragraphs(doc.get("description"))
    yield from paragraphs(doc.get("notes"))
    yield from table("Options", own, "suboptions")
    if len(own) < len(options):
        yield "It also takes the [options that choose the cluster](README.md#options-that-choose-the-cluster)."
    yield from table("Return values", page.get("return"), "contains")
    if page.get("examples"):
        yield f"## Examples\n\n```yaml\n{page['examples'].strip()}\n```"


def role_page(role: Path, entry_points: Described) -> Iterator[str]:
    defaults = yaml.safe_load((role / "defaults/main.yml").read_text()) or {}
    for entry, spec in entry_points.items():
        variables = {name: {"default": defaults.get(name), **each} for name, each in spec.get("options", {}).items()}
        if entry != "main":
            yield f"## `tasks_from: {entry}`"
        yield from paragraphs(spec.get("description"))
        if entry != "main" and spec.get("options") == entry_points["main"].get("options"):
            yield "It takes the same variables."
        else:
            yield from table("Variables" if entry == "main" else f"Variables of `{entry}`", variables, "options")


def code_index() -> Iterator[str]:
    """Each file of docs/codes is named for its page of the manual, and writes its links as that page would."""
    yield "# Index of codes"
    yield "Every failure, guard, warning and finding has a code. [Failure codes](../codes.md) says how to use them."
    entries = [
        (name, entry, ROOT / f"docs/{path.stem}.md")
        for path in ROOT.glob("docs/codes/*.yml")
        for name, entry in yaml.safe_load(path.read_text()).items()
    ]
    for name, entry, page in sorted(entries, key=lambda each: each[0]):
        text = f"{entry['meaning']}\n\n**Remedy:** {entry['remedy']} ([More]({page.name}))"
        yield f"## `{name}`"
        yield re.sub(r"\]\((?!https?:)", "](../", text)


def reference() -> dict[str, str]:
    first, *others = (page["doc"]["options"] for page in pages("module").values())
    shared = {name: option for name, option in first.items() if all(each.get(name) == option for each in others)}
    subjects = [
        (kind, name, page["doc"]["short_description"], plugin_page(page, shared))
        for kind in ("module", "filter", "inventory", "connection")
        for name, page in pages(kind).items()
    ]
    for path in sorted(ROOT.glob("roles/*/meta/argument_specs.yml")):
        role, specs = path.parents[1], yaml.safe_load(path.read_text())["argument_specs"]
        subjects.append(("role", role.name, specs["main"]["short_description"], role_page(role, specs)))

    listing = (f"| [`{name}`]({kind}_{name}.md) | {kind} | {markdown(job)} |" for kind, name, job, _body in subjects)
    blocks = {f"{kind}_{name}.md": [f"# The {kind} `{name}`", *body] for kind, name, _job, body in subjects}
    blocks["README.md"] = [
        "# Reference",
        "Every name here belongs to the collection `headroom.eviction`. `ansible-doc` shows the same text.",
        "The [index of codes](codes.md) gives each code's meaning and remedy.",
        "\n".join(("| Name | Kind | Job |", "|---|---|---|", *listing)),
        *table("Options that choose the cluster", shared, "suboptions"),
    ]
    written = {name: (NOTICE, *page) for name, page in blocks.items()} | {"codes.md": (CODES_NOTICE, *code_index())}
    return {name: "\n\n".join(page) + "\n" for name, page in written.items()}


def main(arguments: list[str]) -> None:
    wanted, found = reference(), {path.name: path.read_text() for path in FOLDER.glob("*.md")}
    stale = sorted(name for name in wanted.keys() | found.keys() if wanted.get(name) != found.get(name))
    if arguments == ["--check"]:
        sys.exit(f"docs/reference is out of date in {', '.join(stale)}. Run: make reference" if stale else 0)
    FOLDER.mkdir(exist_ok=True)
    for name in stale:
        if name in wanted:
            (FOLDER / name).write_text(wanted[name])
        else:
            (FOLDER / name).unlink()


if __name__ == "__main__":
    main(sys.argv[1:])
