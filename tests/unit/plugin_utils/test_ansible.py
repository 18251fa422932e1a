"""The underscored parts of ansible-core that the actions rely on, tried in a real run of the installed release."""

import base64
import json
import os
import re
import subprocess
import sys
from pathlib import Path

from ansible.plugins.action import ActionBase

PROBE = """
from ansible_collections.headroom.eviction.plugins.plugin_utils._ansible import AnsibleAction, WithoutConnection

class ActionModule({bases}AnsibleAction):
    def run(self, tmp=None, task_vars=None):
        super().run(tmp, task_vars)
        if self.arguments.get("module"):
            return self.run_module("ansible.builtin.ping", {{"data": "a whole file"}}, task_vars)
        modes = [self.in_check_mode, self.wants_diff, self.no_log]
        greeting = self.environment().get("GREETING")
        return {{"seen": [self.arguments, modes, greeting, self.template(task_vars["twice"])]}}
"""
#: Stands in for ssh, whose plugin prints all that passes from -vvv on.
CONNECTION = """
from ansible.plugins.connection.local import DOCUMENTATION, Connection as Local
from ansible.utils.display import Display

class Connection(Local):
    def exec_command(self, *arguments, **more):
        answer = super().exec_command(*arguments, **more)
        Display().vvv(f"PASSED {answer}")
        return answer
"""
TASKS = [
    {
        "probe": {"a": 1},
        "check_mode": True,
        "diff": True,
        "environment": {"GREETING": "{{ word }}"},
        "register": "loud",
    },
    {"probe": {}, "no_log": True, "register": "quiet"},
    {"remote": {"module": True}, "connection": "watchful", "register": "pinged"},
    {"probe": {}, "async": 5, "ignore_errors": True, "register": "background"},
    {"debug": {"msg": "SEEN{{ [loud.seen, quiet.seen, pinged.ping, background.failed] | to_json | b64encode }}"}},
]


def test_each_part_still_works(tmp_path):
    files = {
        "action_plugins/probe.py": PROBE.format(bases="WithoutConnection, "),
        "action_plugins/remote.py": PROBE.format(bases=""),
        "connection_plugins/watchful.py": CONNECTION,
        "play.yml": json.dumps(
            [
                {
                    "hosts": "localhost",
                    "gather_facts": False,
                    "vars": {"word": "hi", "twice": "{{ word * 2 }}"},
                    "tasks": TASKS,
                }
            ]
        ),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    command = [str(Path(sys.executable).with_name("ansible-playbook")), str(tmp_path / "play.yml"), "-vvv"]
    environ = {**os.environ, "ANSIBLE_PIPELINING": "true"}
    done = subprocess.run(command, env=environ, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "PASSED" not in done.stdout + done.stderr
    assert json.loads(base64.b64decode(re.search(r'"SEEN(\w.*)"', done.stdout)[1])) == [
        [{"a": 1}, [True, True, False], "hi", "hihi"],
        [{}, [False, False, True], None, "hihi"],
        "a whole file",
        True,
    ]


def test_ansible_still_asks_an_action_whether_it_needs_a_connection():
    assert ActionBase._requires_connection is True


def test_no_other_file_reaches_into_an_action():
    private = re.compile(
        r"\._(connection|play_context|execute_module|shared_loader_obj|inventory|task\.(args|no_log))\b"
    )
    plugins = Path(__file__).resolve().parents[3] / "plugins"
    assert [path.name for path in plugins.rglob("*.py") if private.search(path.read_text())] == ["_ansible.py"]


def test_private_actions_are_few_and_use_nothing_that_ansible_has_announced_to_drop():
    plugins = Path(__file__).resolve().parents[3] / "plugins"
    assert len(list(plugins.glob("action/_*.py"))) <= 12
    dropped = re.compile(r"\b(_play_context|_hosts_all)\b|(?<![\w.])_hosts\b")
    assert [path.name for path in plugins.rglob("*.py") if dropped.search(path.read_text())] == []
