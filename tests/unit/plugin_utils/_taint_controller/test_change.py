"""Guards and failures of a whole run without cluster access. The host is a stand-in that answers the steps."""

import base64
import json

import pytest
from ansible_collections.headroom.eviction.plugins.action.taint_eviction_controller import ARGUMENT_SPEC
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.task import Task
from ansible_collections.headroom.eviction.plugins.plugin_utils._taint_controller import change
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError

MANAGER = "kube-controller-manager"
READING = ["static_pods", "static_pods_down"]


class StandInHost:
    def __init__(self, *flags, down=(), crashes=0):
        self.flags, self.down, self.crashes = flags, list(down), crashes
        self.steps, self.warnings = [], []

    def __call__(self, step, /, **arguments):
        self.steps.append(step)
        if step == "static_pods_stable" and self.crashes:
            self.crashes -= 1
            raise EvictionError("component_failed", "It keeps exiting.")
        return {
            "static_pods": {
                "record": None,
                "manifests": {name: self.manifest(name) for name in ("kube-apiserver", MANAGER)},
            },
            "static_pods_down": self.down,
            "apply": {"started": 0, "processes": []},
            "roll_back": {"summary": "The files are back.", "result": {"rolled_back": True, "recovered": True}},
        }.get(step)

    def manifest(self, program):
        pod = {"spec": {"containers": [{"name": program, "command": [program, "--v=2", *self.flags]}]}}
        return {"content": base64.b64encode(json.dumps(pod).encode())}

    def run(self, check=False, **options):
        params = {name: option.get("default") for name, option in ARGUMENT_SPEC.items()}
        return change.run(Task({**params, **options}, check, {}, self.warnings.append), self, "host")

    def failure(self, **options):
        with pytest.raises(EvictionError) as caught:
            self.run(**options)
        return caught.value.as_result()


def test_check_mode_predicts_and_only_reads():
    host = StandInHost()
    result = host.run(check=True, enabled=False)
    assert (result["changed"], result["restarted"], host.steps) == (True, [MANAGER], READING)
    assert (result["diff"]["before"]["enabled"], result["diff"]["after"]["enabled"]) == (True, False)


@pytest.mark.parametrize(
    ("flags", "down", "enabled", "code"),
    [(["--controllers=job"], [], True, "evictions_unknown"), ([], [MANAGER], False, "not_running")],
)
def test_a_guard_stops_the_change_until_it_is_allowed(flags, down, enabled, code):
    host = StandInHost(*flags, down=down)
    assert (host.failure(enabled=enabled)["code"], host.steps) == (code, READING)
    assert host.run(enabled=enabled, allow=code)["changed"]
    assert host.steps[-3:] == ["apply", "static_pods_stable", "confirm"]
    assert "serial: 1" in host.warnings[0]


def test_right_files_are_no_success_while_the_program_is_down():
    assert StandInHost(down=[MANAGER], crashes=1).failure(enabled=True)["code"] == "component_failed"


@pytest.mark.parametrize(("crashes", "recovered"), [(1, True), (2, False)])
def test_recovery_is_reported_only_once_the_old_process_is_seen(crashes, recovered):
    host = StandInHost(crashes=crashes)
    result = host.failure(enabled=False)
    assert (result["code"], result["rolled_back"], result["recovered"]) == ("component_failed", True, recovered)
    assert host.steps[-2:] == ["roll_back", "static_pods_stable"]


def test_a_timeout_that_no_restart_could_meet_is_refused_first():
    host = StandInHost()
    assert (host.failure(enabled=False, timeout="3s")["code"], host.steps) == ("invalid_value", [])
