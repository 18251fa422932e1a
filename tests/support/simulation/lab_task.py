"""A program that runs tasks against one lab worker, each in a process of its own that can really be killed.

It reads a task a line and prints each result. The controller is loaded once, which spares the start of Ansible.
"""

import json
import os
import signal
import subprocess
import sys
import traceback

from support.simulation import controller
from support.simulation.faults import Injector, Killed

ON_NODE = "/run/sequences-test"


def _run(engine, worker, module, options, check, fault):
    program = ("python3", "-m", "support.simulation.node_module", json.dumps(fault))
    command, injector = (engine, "exec", "-i", "-w", ON_NODE, worker, *program), Injector(fault)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as node:

        def send(request):
            print(request, file=node.stdin, flush=True)
            reply = node.stdout.readline()
            assert reply or injector.kind == "hangup", "the module on the node has crashed"
            injector.dead = not reply
            try:
                injector.on_controller()
            except Killed:
                os.kill(os.getpid(), signal.SIGKILL)
            return reply

        return controller.run(module, options, check, worker, send)


def _serve(engine, worker):
    import kubernetes  # noqa: F401 (loaded once, for all tasks)

    results, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        if child := os.fork():
            if os.waitpid(child, 0)[1]:
                print("null", file=results, flush=True)
            continue
        try:
            result = _run(engine, worker, *json.loads(line))
        except Exception:
            result = {"exception": traceback.format_exc()}
        print(json.dumps(result), file=results, flush=True)
        os._exit(0)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
