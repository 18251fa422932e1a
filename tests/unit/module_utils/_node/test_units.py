"""Reading a service's command line from its unit and environment files."""

import socket
import time

import pytest
from ansible_collections.headroom.eviction.plugins.module_utils._node import startup, systemd, units
from support.surveyed_node import SurveyedNode


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("A=--x=1 --y=2\n", "--x=1 --y=2"),
        ('A="--x=a<1 --y"\r\n', "--x=a<1 --y"),
        ("A='--x=\"1\"'", '--x="1"'),
        ('A=--x="a b" --y\n', '--x="a b" --y'),
        ('A="--x \\\n--y \\\n"\nB=2', "--x --y "),
        ('A="--x\n--y"\n', "--x\n--y"),
        ("A=--x \\\n  --y\n", "--x   --y"),
        ("# A=old\n; A=older\n  A = new  \n", "new"),
        ("A=first\nA=last\n", "last"),
        ('# it\'s "odd\nA="say \\"hi\\""\n', 'say "hi"'),
        ("export A=1\nA=\n", ""),
    ],
)
def test_environment_files(text, value):
    assert units.environment(text)["A"] == value


def test_each_argument_is_traced_to_the_file_that_wins(tmp_path):
    (tmp_path / "env").write_text("EXTRA=--eviction-hard='a<1,b<5%' --v 2\nNAME=n 1\n")
    unit, drop_in = tmp_path / "unit", tmp_path / "drop-in"
    unit.write_text('[Unit]\nExecStart=/no\n[Service]\nEnvironment="EXTRA=--lost" "OWN=--a=5%% --b"\nExecStart=/old\n')
    drop_in.write_text(
        f"[Service]\r\nEnvironmentFile=-{tmp_path}/missing\r\nEnvironmentFile={tmp_path}/env\r\nExecStart=\r\n"
        "ExecStart=-/bin/kubelet $OWN \\\r\n# a comment\r\n  $UNSET $EXTRA --name=${NAME} --c=x\\x20y\r\n"
    )
    paths = [str(unit), str(drop_in)]
    command = units.command(units.written(paths, "kubelet.service"), paths, {})
    words = [(word, origin.rpartition("/")[2]) for word, origin in command.words]
    assert words == [
        ("/bin/kubelet", "drop-in"),
        ("--a=5%", "unit"),
        ("--b", "unit"),
        ("--eviction-hard=a<1,b<5%", "env"),
        ("--v", "env"),
        ("2", "env"),
        ("--name=n 1", "drop-in"),
        ("--c=x y", "drop-in"),
    ]


@pytest.fixture
def node(tmp_path, monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "n1.example.org")
    return SurveyedNode(tmp_path, monkeypatch)


def next_start(node, text=None):
    if text:
        node.write({f"~/lib/{node.unit}": f"[Service]\n{text}\n"})
    return units.next_start(systemd.show(node.unit)[0], startup.changed_at)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ExecStart=/k --a=%H --b=%l --c=100%%H", ["--a=n1.example.org", "--b=n1", "--c=100%H"]),
        ("ExecStart=/k %n %p %i %I %j %E/x %t", ["my-k@a-b.service", "my-k", "a-b", "a/b", "k", "/etc/x", "/run"]),
        ("Environment=A=%l\nEnvironmentFile=~/%i\nExecStart=/k $A $B", ["n1", "%H"]),
        ("Environment=A=1\nExecStart=:/k $A a\\sb", ["$A", "a b"]),
        ("ExecStart=-@/k name $$A ${INHERITED}", ["$A", "x y"]),
    ],
)
def test_specifiers_prefixes_and_variables_expand_as_in_systemd(node, text, words):
    node.unit, node.inherited = "my-k@a-b.service", "INHERITED=$'x y'\n"
    node.write({"~/a-b": "B=%H"})
    assert [word for word, _origin in next_start(node, text).words] == ["/k", *words]


def test_drop_ins_of_the_template_and_of_a_prefix_apply(node):
    node.unit = "my-k@a.service"
    node.write(
        {
            f"~/etc/{stem}.service.d/{name}.conf": f"[Service]\nEnvironment={name}=1"
            for name, stem in (("A", "my-"), ("B", "my-k@"), ("C", "my"))
        }
    )
    assert next_start(node, "ExecStart=/k").environment.keys() == {"A", "B"}


def test_systemds_reading_counts_until_the_files_are_newer_than_it(node):
    node.shown = {
        "ExecStart": "{ path=/k ; argv[]=/k $A $B ; ignore_errors=no ; pid=1 }",
        "Environment": '"A=as systemd"',
        "EnvironmentFiles": "~/one (ignore_errors=yes)\nEnvironmentFiles=~/two (ignore_errors=no)",
    }
    node.write({"~/one": "B=1", "~/two": "B=2"})
    node.loaded_at = time.time() + 60
    loaded = next_start(node, "Environment=A=written\nExecStart=/k $A")
    assert ([word for word, _origin in loaded.words], loaded.unloaded) == (["/k", "as", "systemd", "2"], False)
    node.loaded_at = 0
    written = next_start(node)
    assert ([word for word, _origin in written.words], written.unloaded) == (["/k", "written"], True)


def test_a_fingerprint_changes_with_meaning_and_not_with_comments(node):
    next_start(node, "Environment=A=1\nExecStart=~/k")
    node.write({"~/k": "ELF", "~/c": "a: 1\n", "~/d/1.conf": "b: 1\n", "~/d/made.conf": ""})
    paths = {"paths": [node.at("~/c")], "folders": [node.at("~/d")], "generated": [node.at("~/d/made.conf")]}
    then = startup.fingerprint({"unit": node.unit, **paths})
    node.write({"~/k": "ELF", "~/c": "\ufeff# ours\r\na: 1  # why\r\n\r\n", "~/d/made.conf": "anew"})
    assert startup.fingerprint({"unit": node.unit, **paths}) == then
    next_start(node, "ExecStart=~/k --new")
    node.write({"~/k": "newer", "~/c": "a: 2\n", "~/d/1.conf": None, "~/d/2.conf": ""})
    assert startup.changed(then, startup.fingerprint({"unit": node.unit, **paths})) == [
        *map(node.at, ("~/c", "~/d/1.conf", "~/d/2.conf", "~/k")),
        "the command line",
        "the variable A",
    ]
