"""The pages of the manual, and the examples in them."""

import re
import shlex
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from textwrap import dedent

ROOT = Path(__file__).resolve().parents[2]
PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    *sorted(ROOT.glob("docs/**/*.md")),
    *sorted(ROOT.glob("examples/*/README.md")),
    *sorted(ROOT.glob("roles/*/README.md")),
]
SHELLS = ("sh", "bash", "console")
_FENCE = re.compile(r"(?ms)^( *)```(\w*)\n(.*?)^\1```$")

#: The lines of the README, the tutorial and the runbook that cannot run inside a lab, with what covers each.
RUN_ELSEWHERE = {
    "pip install ansible-core kubernetes && ansible-galaxy collection install .": "scenario install",
    "make lab-up": "scenario example, and make test itself",
    "make lab-down": "scenario example, and make test itself",
    "make demo": "scenario example, which also applies a policy and drills it on a lab of its own",
    "make test": "itself",
}


@dataclass(frozen=True)
class Block:
    """A fenced block, with the heading above it."""

    page: Path
    line: int
    heading: str
    language: str
    text: str

    def __str__(self):
        return f"{self.page.relative_to(ROOT)}:{self.line}"

    @property
    def file(self):
        """The name under which the reader saves it, which a comment in its first line gives."""
        named = re.match(r"# (\S+\.yml)\n", self.text)
        return named and named[1]

    @property
    def lines(self):
        """A shell's commands without their comments. In a `console` block, all but those after a prompt is output."""
        lines = self.text.replace("\\\n", " ").splitlines()
        typed = [line[2:] for line in lines if line.startswith("$ ")] if self.language == "console" else lines
        return [command for line in typed if (command := re.sub(r"(^|\s+)#\s.*", "", line).strip())]

    @property
    def script(self):
        """The block as it stands, less the lines that are run elsewhere."""
        kept = (line for line in self.text.splitlines() if line.partition("  #")[0].strip() not in RUN_ELSEWHERE)
        return "\n".join(kept).strip()


def prose(page):
    return _FENCE.sub("", page.read_text())


def blocks(page):
    text, found = page.read_text(), []
    for fence in _FENCE.finditer(text):
        before = text[: fence.start()]
        heading = re.findall(r"(?m)^#+ (.*)", _FENCE.sub("", before))[-1]
        found.append(Block(page, before.count("\n") + 1, heading, fence[2], dedent(fence[3])))
    return found


@cache
def anchors(page):
    """Those that GitHub gives to the page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands(lines):
    """The words of each simple command, with the variables expanded that earlier lines have set."""
    variables = {}
    for line in lines:
        if assigned := re.fullmatch(r'(\w+)="(.*)"', line):
            variables[assigned[1]] = assigned[2]
            continue
        expanded = re.sub(r"\$(\w+)", lambda used: variables.get(used[1], used[0]), line)
        words = [[]]
        for word in shlex.split(expanded):
            if word in ("&&", "||", "|", ";", ">", ">>", "<"):
                words.append([])
            else:
                words[-1].append(word)
        yield from words
