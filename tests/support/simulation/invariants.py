"""What must hold after every step, judged from the kubelet, the pods and the files, never from a task's result."""

import difflib
import re
from typing import NamedTuple

from support.simulation.steps import SETTINGS

FIELDS = {"soft_grace_period": "evictionSoftGracePeriod", **{option: each[0] for option, each in SETTINGS.items()}}
_OWN_FLAG = "--config-dir=/etc/headroom-eviction/"
#: Files of ours that no kubelet reads and that hold no setting.
_BOOKKEEPING = re.compile(
    r"^/var/lib/headroom-eviction(?!/kubelet\.record)|^/etc/headroom-eviction(/kubelet\.conf\.d)?$"
    r"|headroom-eviction-undo-|\.headroom-\w+$"
)


class Violation(AssertionError):
    def __init__(self, invariant, detail):
        super().__init__(f"{invariant}: {detail}")
        self.invariant = invariant


class Trial(NamedTuple):
    before: dict
    options: dict
    ends: float  # at the earliest


class State(NamedTuple):
    """Our values in the files and in the kubelet. They differ where a node undid a change and held back the restart."""

    written: dict
    running: dict
    trial: "Trial | None" = None

    @property
    def held(self):
        return self.written != self.running


def flat(config):
    """By field and, within a mapping, key."""
    entries = {}
    for field, value in config.items():
        entries.update({(field, x): y for x, y in value.items()} if isinstance(value, dict) else {(field,): value})
    return entries


def asked(options):
    return flat({FIELDS[name]: value for name, value in options.items() if name in FIELDS})


def in_force(kubelet):
    """All that shows of a running kubelet, but for the flag that points it to our folder."""
    return {**flat(kubelet.configz), ("arguments",): [x for x in kubelet.arguments if not x.startswith(_OWN_FLAG)]}


def identity(pod):
    containers = pod["status"].get("containerStatuses", ())
    return pod["metadata"]["uid"], pod["status"]["phase"], [each.get("containerID") for each in containers]


def no_pod_is_lost(expected, pods):
    found = {pod["metadata"]["name"]: pod for pod in pods}
    for name, was in expected.items():
        if name not in found or identity(found[name]) != was:
            status = found.get(name, {}).get("status", {"phase": "gone"})
            raise Violation(
                "a pod is lost", f"{name} is {status['phase']}, {status.get('reason', 'with new containers')}"
            )


def only_what_was_asked(own, kubelet, undo_is_active, allowed):
    """The first of the allowed states that the node is in. `own` is what the kubelet runs with by itself."""
    actual = in_force(kubelet)
    fitting = [state for state in allowed if {**own, **state.running} == actual]
    if not fitting:
        expected = {**own, **allowed[0].running}
        keys = sorted(key for key in {*expected, *actual} if expected.get(key) != actual.get(key))
        wrong = "; ".join(f"{'/'.join(key)} is {actual.get(key)}, not {expected.get(key)}" for key in keys)
        raise Violation("the kubelet runs with other values than were asked for", wrong)
    for state in fitting:
        if bool(state.trial) == undo_is_active:
            return state
    raise Violation("the undo service runs during a trial and only then", f"it is {'on' if undo_is_active else 'off'}")


def same_files(invariant, expected, actual, but_for_bookkeeping=False):
    """A folder counts only if it is ours by name, as an operator's drop-in may share the others."""
    for path in sorted({*expected, *actual}) if expected != actual else ():
        old, new = expected.get(path), actual.get(path)
        if (but_for_bookkeeping and _BOOKKEEPING.search(path)) or (old and new and path.endswith(".pyz")):
            continue  # Each packing of the undo program has other dates in it.
        if old != new and ((None, None) not in (old, new) or "headroom" in path):
            texts = [(each[1] or "").splitlines(keepends=True) if each else [] for each in (old, new)]
            what = "is missing" if new is None else "is left" if old is None else f"differs (modes {old[0]}, {new[0]})"
            raise Violation(invariant, f"{path} {what}\n{''.join(difflib.unified_diff(*texts, n=1))[:1500]}")
