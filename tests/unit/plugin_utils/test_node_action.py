"""What a task says when the node's half gives no answer. A function stands in for Ansible's way to the node."""

import pytest
from ansible_collections.headroom.eviction.plugins.action.kubelet_eviction_info import ActionModule
from support.actions import action_of

CRASH = {"failed": True, "module_stderr": "TypeError: 'ABCMeta' object is not subscriptable"}


def python(*version):
    return {"ansible_facts": {"ansible_python": {"executable": "/bin/python3", "version_info": [*version, "final", 0]}}}


@pytest.mark.parametrize(
    ("setup", "code", "words"),
    [
        (python(3, 8, 10), "python_too_old", "/bin/python3 is Python 3.8.10"),
        (python(3, 6, 8), "python_too_old", "name it in ansible_python_interpreter"),
        ({"module_stderr": "SyntaxError: future feature annotations is not defined"}, "python_too_old", "3.9 or newer"),
        (python(3, 9, 0), "node_error", "ABCMeta"),
        ({"module_stderr": "Killed"}, "node_error", "ABCMeta"),
    ],
)
def test_an_old_python_is_named_with_its_remedy(access, setup, code, words):
    action = action_of(ActionModule, access)
    action._execute_module = lambda name, *_given, **_more: setup if name.endswith("setup") else CRASH
    result = action.run(task_vars={"inventory_hostname": "n"})
    assert (result["code"], words in result["msg"]) == (code, True), result
