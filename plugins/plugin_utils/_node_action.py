"""The base of the actions that work on a node: taking a step there, and the arm, verify, confirm sequence."""

from __future__ import annotations

import base64
import json
import re
import uuid
from collections.abc import Callable, Mapping
from typing import Any, Protocol

from ansible.errors import AnsibleConnectionFailure

from ._action import EvictionAction
from ._values.errors import EvictionError

#: Added to the time for verification before the node stops waiting for the confirmation.
CONFIRM_MARGIN = 10
OLDEST_PYTHON = (3, 9)
_TOO_OLD_FOR_ANSIBLE = re.compile(r"SyntaxError|requires (a minimum of )?Python")


class Step(Protocol):
    def __call__(self, step: str, /, **arguments: Any) -> Any: ...


class NodeAction(EvictionAction):
    def stepper(self, task_vars: dict[str, Any]) -> Step:
        """A function that takes one step of the module `_node_step` on the task's host."""

        def take(step: str, /, **arguments: Any) -> Any:
            request = json.dumps({"step": step, "arguments": arguments})
            result = self.run_module("headroom.eviction._node_step", {"request": request}, task_vars)
            if "reply" not in result:
                self._require_python(task_vars)
                cause = str(result.get("module_stderr") or result.get("msg") or "no answer").strip()
                raise EvictionError("node_error", f"The node did not complete the step {step!r}: {cause[-1000:]}")
            reply = json.loads(result["reply"])
            if error := reply.get("error"):
                raise EvictionError(error["code"], error["message"], **error["details"])
            return reply["value"]

        return take

    def _require_python(self, task_vars: dict[str, Any]) -> None:
        """An old Python fails before any line of ours can say so. Ansible's own modules run on older ones."""
        found = self.run_module("ansible.builtin.setup", {"gather_subset": ["!all", "!min", "python"]}, task_vars)
        python = found.get("ansible_facts", {}).get("ansible_python")
        if python and tuple(python["version_info"][:2]) < OLDEST_PYTHON:
            has = f"{python['executable']} is Python {'.'.join(map(str, python['version_info'][:3]))}"
        elif not python and _TOO_OLD_FOR_ANSIBLE.search(f"{found.get('msg')} {found.get('module_stderr')}"):
            has = "Python is too old even for Ansible's own modules"
        else:
            return
        raise EvictionError(
            "python_too_old",
            f"The node's {has}, and this collection needs {'.'.join(map(str, OLDEST_PYTHON))} or newer. "
            "Install one, and name it in ansible_python_interpreter.",
        )


def file_change(path: str, content: bytes | None, **more: Any) -> dict[str, Any]:
    """One entry of a transaction's `changes`."""
    return {"path": path, "content": None if content is None else base64.b64encode(content).decode(), **more}


def transact(
    step: Step,
    subject: str,
    change: Mapping[str, Any],
    timeout: float,
    verify: Callable[[float], None],
    trial_seconds: float | None = None,
    objections: Callable[[], list[str] | None] = list,
) -> None:
    """Apply a change, verify it from here, and confirm it; roll it back if it does not hold.

    `change` holds further arguments of `transaction.apply`. `verify` gets the node's time at the restart.
    `objections` gives the reasons, if any, why a rollback should leave a working service running. It gives
    None if it could not look, which leaves that to the node.
    """
    which = {"subject": subject, "id": uuid.uuid4().hex}
    try:
        applied = step("apply", **which, timeout=timeout, confirm_within=timeout + CONFIRM_MARGIN, **change)
        try:
            verify(applied["started"])
            step("confirm", **which, processes=applied["processes"], trial_seconds=trial_seconds)
        except EvictionError as error:
            if error.code in ("undone_by_node", "node_error"):
                raise
            undone = step("roll_back", **which, timeout=timeout, hold=objections())
            raise EvictionError(error.code, f"{error.message} {undone['summary']}", **undone["result"]) from None
    except (AnsibleConnectionFailure, EvictionError) as error:
        if isinstance(error, EvictionError) and error.code != "node_error":
            raise
        raise EvictionError(
            "connection_lost",
            f"Lost the node during the change ({error}). Unless the confirmation reached it, the node undoes the "
            "change by itself. Run the task again to converge.",
            changed=True,
        ) from None
