"""Reading a service's command line from its unit and environment files."""

import pytest
from ansible_collections.headroom.eviction.plugins.module_utils._node import units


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
    words = [(word, origin.rpartition("/")[2]) for word, origin in units.command([str(unit), str(drop_in)]).words]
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
