"""Every example of the manual names what exists and passes the argument specs. Scenario `manual` runs some."""

import re

import pytest
from support import manual
from support.examples import command_faults, yaml_faults

BLOCKS = [block for page in manual.PAGES for block in manual.blocks(page)]
YAML = [block for block in BLOCKS if block.language in ("yaml", "yml")]


def playbook_commands(lines):
    for words in manual.commands(lines):
        if "ansible-playbook" in words[:-1]:
            yield words[words.index("ansible-playbook") + 1 :]


def commands_of(page):
    lines = [line for block in manual.blocks(page) if block.language in manual.SHELLS for line in block.lines]
    inline = re.findall(r"`(ansible-playbook [^`]+)`", manual.prose(page))
    extra = [f"ansible-playbook any.yml {each}" for each in re.findall(r"`(-e \w+=[^`]+)`", manual.prose(page))]
    return list(playbook_commands([*lines, *inline, *extra]))


@pytest.mark.parametrize("block", YAML, ids=str)
def test_a_yaml_example_is_valid(block):
    assert list(yaml_faults(block.text)) == []


@pytest.mark.parametrize(
    "page", [*filter(commands_of, manual.PAGES)], ids=lambda page: str(page.relative_to(manual.ROOT))
)
def test_the_commands_of_a_page_are_valid(page):
    assert [(words, fault) for words in commands_of(page) for fault in command_faults(words)] == []


def test_no_example_escapes_in_a_block_of_another_language():
    others = (block for block in BLOCKS if block.language not in ("yaml", "yml", *manual.SHELLS))
    assert [
        str(block) for block in others if re.search(r"ansible-playbook |headroom\.eviction\.\w+:", block.text)
    ] == []


def test_the_examples_are_found():
    assert len(YAML) > 40
    assert ["headroom.eviction.check", "-e", "@pool_web.yml"] in [
        words[-3:] for words in commands_of(manual.ROOT / "README.md")
    ]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("- headroom.eviction.node_taints: {}", "no module"),
        ("- headroom.eviction.node_taint: {node: a}", "Unknown option"),
        ("- headroom.eviction.node_taint: {node: '{{ a }}'}", "Unknown option"),
        ("- headroom.eviction.node_taint: {allow: [force]}", "not one of"),
        ("- {headroom.eviction.node_taint: {}, nodes: [a]}", "one module"),
        ("- block: [headroom.eviction.kubelet_eviction: {hard: {memory: 1Gi}}]", "is unknown"),
        ("- {hosts: all, task: []}", "no keyword"),
        ("- {hosts: all, module_defaults: {group/headroom.eviction.all: {config: a}}}", "config"),
        ("- {hosts: all, roles: [headroom.eviction.taint]}", "no role"),
        ("- {hosts: all, roles: [{role: headroom.eviction.drain, drain_state: gone}]}", "must be one of"),
        ("- {hosts: all, roles: [{role: headroom.eviction.drain, verify_kinds: api}]}", "no variable"),
        ("- ansible.builtin.import_playbook: headroom.eviction.apply", "no playbook"),
        ("- ansible.builtin.debug: {msg: '{{ 1 | headroom.eviction.quantity(units=2) }}'}", "takes no units"),
        ("- ansible.builtin.debug: {msg: '{{ 1 | headroom.eviction.amount }}'}", "no filter"),
        ("{plugin: headroom.eviction.nodes, selectors: []}", "takes no selectors"),
        ("evicton_policy: {}", "no variable"),
        ("eviction_policy: {kubelet: {soft: {memory.available: 1Gi}}}", "evictionSoftGracePeriod"),
    ],
)
def test_a_fault_in_yaml_is_found(text, fault):
    assert any(fault in each for each in yaml_faults(text))


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("headroom.eviction.apply", "no playbook"),
        ("headroom.eviction.audit headroom.eviction.apply", "no playbook"),
        ("headroom.eviction.audit --dry-run", "refuses"),
        ("headroom.eviction.audit -e hosts=web", "no variable"),
        ("headroom.eviction.audit -e verify_kinds=api", "no variable"),
        ("headroom.eviction.verify -e verify_scope=every", "must be one of"),
        ("""headroom.eviction.verify -e '{"verify_scope": "every"}'""", "must be one of"),
        ("lab.yml -e lab_worker=2", "no variable"),
    ],
)
def test_a_fault_in_a_command_is_found(line, fault):
    (words,) = playbook_commands(['play="ansible-playbook -b"', f"cd a && $play {line}"])
    assert any(fault in each for each in command_faults(words))
