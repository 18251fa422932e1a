"""What holds for every document, whichever report it is."""

import json
from xml.etree import ElementTree

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._document.files import render_files, write_files
from ansible_collections.headroom.eviction.plugins.plugin_utils._document.model import document as d
from ansible_collections.headroom.eviction.plugins.plugin_utils._document.model.findings import group_findings
from ansible_collections.headroom.eviction.plugins.plugin_utils._document.terminal import render_terminal
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.masking import hide
from markdown_it import MarkdownIt


def everywhere(text):
    """A document with this text wherever text can stand."""
    cells = [text, d.Label(text), d.Label(text, "red"), d.Bar([d.Span(0, 1, title=text)], text)]
    row = d.Row(cells, [d.Section(text, [d.Text(text)])], anchor=text, keywords=[text])
    findings = group_findings((name, {"severity": "error", "code": text, "message": text}) for name in (text, "b"))
    blocks = [
        d.Text(text),
        d.Text(text, d.Label(text), links=[text]),
        d.Code([text]),
        d.Legend([d.Label(text, "red")]),
        d.Table([text, text, text, d.Axis([text])], [row]),
        d.Findings(findings),
    ]
    return d.Document(
        "report",
        text,
        [d.Section(text, blocks)],
        [text],
        text,
        ("json", "junit", "markdown", "html"),
        {"text": text},
        cases=[d.Case(text, text, "failure", text, text, text)],
        files=[d.File("more.txt", text)],
    )


@pytest.mark.parametrize(
    "text",
    [
        "<img src=x>",
        "a|b",
        "```",
        "[a](b) ![c](d)",
        "*a* _b_ ~~c~~",
        "# a",
        "- a",
        "1. a",
        "---",
        "&amp; \\",
        "a\n\n> b",
    ],
)
def test_text_stays_text_in_markdown(text):
    def parsed(filling):
        tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(rendered(filling))
        inner = [child for token in tokens for child in token.children or ()]
        return [token.type for token in tokens], {child.type for child in inner}, inner

    def rendered(filling):
        return render_files(everywhere(filling))["markdown"].text

    (blocks, marks, inner), (plain_blocks, plain_marks, _inner) = parsed(text), parsed("plain")
    assert (blocks, marks <= plain_marks) == (plain_blocks, True)
    assert " ".join(text.split()) in [child.content for child in inner]


def test_no_form_cuts_a_sentence_off_or_keeps_a_secret():
    hide("a-long-secret")
    sentence = "word " * 400 + "end."
    document = everywhere(f"a-long-secret {sentence}")
    files = render_files(document)
    assert [key for key, file in files.items() if sentence not in file.text or "a-long-secret" in file.text] == []
    assert sentence in render_terminal(document)
    assert json.loads(files["json"].text)["format"] == 1
    assert ElementTree.fromstring(files["junit"].text).get("failures") == "1"


def test_a_terminal_counts_the_rows_that_it_leaves_out_and_drops_what_is_empty():
    table = d.Table(["name"], [d.Row([name]) for name in "abc"], most=2)
    sections = [d.Section("Nothing", [d.Table(["name"], []), d.Text("")]), d.Section("Names", [table])]
    assert render_terminal(d.Document("risk", "3 names", sections, ["A note."], "lab")).splitlines() == [
        *("NAME", "a", "b", "and 1 more, which the report's files list"),
        *("Summary of risk on lab: 3 names.", "  A note."),
    ]


def test_a_reader_keeps_the_whole_earlier_file_and_a_failure_replaces_none(tmp_path):
    write_files({"a": d.File("a.prom", "old")}, tmp_path)
    with pytest.raises(EvictionError, match="cannot be written"):
        write_files({"a": d.File("a.prom", "lost"), "b": d.File("absent/b", "")}, tmp_path)
    with (tmp_path / "a.prom").open() as reader:
        write_files({"a": d.File("a.prom", "new")}, tmp_path)
        assert (reader.read(), [path.read_text() for path in tmp_path.iterdir()]) == ("old", ["new"])
