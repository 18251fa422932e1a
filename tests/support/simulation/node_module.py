"""Calls the real module `_node_step` with a stand-in for AnsibleModule.

On a lab node this file is a program, which answers one request a line, so that a task costs one process.
"""

import json
import os
import signal
import sys
from types import SimpleNamespace


def answer(node_step, request):
    replies = []
    module = SimpleNamespace(params={"request": request}, exit_json=lambda reply, **_options: replies.append(reply))
    before, node_step.AnsibleModule = node_step.AnsibleModule, lambda *_given, **_options: module
    try:
        node_step.main()
    finally:
        node_step.AnsibleModule = before
    return replies[0]


def _serve(fault):
    from support.simulation.faults import Injector, Killed

    sys.modules["ansible.module_utils.basic"] = SimpleNamespace(AnsibleModule=None)
    from plugins.modules import _node_step

    injector = Injector(fault)
    paths = {"os.mkdir": 0, "os.remove": 0, "os.rmdir": 0, "os.rename": 1, "os.link": 1, "os.symlink": 1}

    def audit(event, arguments):
        try:
            if event == "open" and isinstance(arguments[0], str) and arguments[2] & (os.O_WRONLY | os.O_RDWR):
                injector.on_node("create", arguments[0])
            elif event in paths and not (event == "os.mkdir" and os.path.isdir(arguments[0])):
                injector.on_node(event[3:], str(arguments[paths[event]]))
            elif event == "subprocess.Popen":
                injector.on_node("command", str(arguments[0]))
        except Killed:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(audit)
    replies, sys.stdout = sys.stdout, sys.stderr
    for request in sys.stdin:
        print(answer(_node_step, request), file=replies, flush=True)


if __name__ == "__main__":
    _serve(json.loads(sys.argv[1]))
