"""descheduler_policy and the descheduler drill, on the real API server.

The descheduler is real if the scenario has its image; otherwise a script stands in for its pod and
`Descheduler.cycle` for its evictions. The tests run in order.
"""

import hashlib
import json
from pathlib import Path

import pytest
import yaml
from support import drills
from support.lab import eventually
from support.stand_in import standing_in

NAMESPACE = "scenario-descheduler"
WHERE = {"namespace": NAMESPACE}
ORIGINAL = (Path(__file__).parents[1] / "files/policy.yaml").read_text()
DRILL = "headroom.eviction/drill"
TAINTS, AFFINITY = "RemovePodsViolatingNodeTaints", "RemovePodsViolatingNodeAffinity"


class Descheduler:
    def __init__(self, lab):
        self.lab, self.node = lab, lab.workers[0]
        self.real = self.pod()["metadata"]["labels"]["program"] == "real"

    def pod(self):
        def only():
            pods = self.lab.items("pods", NAMESPACE, labels="app=descheduler")
            return len(pods) == 1 and pods[0]["status"]["phase"] == "Running" and pods[0]

        return eventually(only)

    def policy(self):
        return self.lab.get("configmaps", "rules", NAMESPACE)["data"]["policy.yaml"]

    def store(self, text):
        self.lab.kubectl(
            "-n", NAMESPACE, "patch", "configmap", "rules", "-p", json.dumps({"data": {"policy.yaml": text}})
        )

    def cycle(self):
        """Stand-in for the descheduler: evict what the drill's taint or label has made misplaced."""
        node = self.lab.get("nodes", self.node)
        tainted = any(taint["key"] == DRILL for taint in node["spec"].get("taints", ()))
        for pod in self.lab.items("pods", NAMESPACE, labels=DRILL):
            if "deletionTimestamp" in pod["metadata"]:
                continue
            if tainted and all(each.get("key") != DRILL for each in pod["spec"]["tolerations"]):
                self.evict(pod, TAINTS)
            elif DRILL in node["metadata"]["labels"] and "affinity" in pod["spec"]:
                self.evict(pod, AFFINITY)

    def evict(self, pod, plugin):
        named = {"name": pod["metadata"]["name"], "namespace": NAMESPACE}
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": named}
        path = f"/api/v1/namespaces/{NAMESPACE}/pods/{named['name']}/eviction"
        self.lab.kubectl("create", "--raw", path, "-f", "-", stdin=json.dumps(eviction))
        about = {"kind": "Pod", "uid": pod["metadata"]["uid"], **named}
        self.lab.apply(
            {"apiVersion": "v1", "kind": "Event", "metadata": named, "involvedObject": about, "reason": plugin}
        )


@pytest.fixture(scope="module")
def descheduler(lab):
    return Descheduler(lab)


def drill(descheduler, plugin):
    return {"kind": "descheduler", "node": descheduler.node, **WHERE, "descheduler": {**WHERE, "plugin": plugin}}


def test_the_policy_is_edited_in_place_and_reread(descheduler):
    text = descheduler.policy()
    assert set(ORIGINAL.splitlines()) - set(text.splitlines()) == {"        enabled: [PodLifeTime]"}
    policy = yaml.safe_load(text)
    (profile,) = policy["profiles"]
    args = {each["name"]: each["args"] for each in profile["pluginConfig"]}
    assert policy["maxNoOfPodsToEvictPerNode"] == 2
    assert profile["plugins"]["deschedule"]["enabled"] == ["PodLifeTime", TAINTS, AFFINITY]
    assert args["DefaultEvictor"] == {"evictLocalStoragePods": True, "ignorePvcPods": True, "minPodAge": "1s"}
    assert args[AFFINITY]["nodeAffinityType"] == ["requiredDuringSchedulingIgnoredDuringExecution"]
    started_for = descheduler.pod()["metadata"]["annotations"]["headroom.eviction/policy-sha256"]
    assert started_for == hashlib.sha256(text.encode()).hexdigest()


def test_check_mode_and_refusals_write_nothing(play, descheduler):
    before = descheduler.policy(), descheduler.pod()["metadata"]["uid"]
    runs = [
        play.start_module("descheduler_policy", {**WHERE, "max_evictions_total": 5}, check=True),
        play.start_module("descheduler_policy", {**WHERE, "node_taints": {"excluded_taints": ["a"]}}),
        play.start_module("descheduler_policy", {**WHERE, "default_evictor": {"priority_threshold": "no-such-class"}}),
    ]
    checked, *refused = (run.results[-1] for run in runs)
    assert (checked["changed"], checked["restarted"]) == (True, ["descheduler"])
    assert checked["diff"]["after"] == before[0] + "maxNoOfPodsToEvictTotal: 5\n"
    assert [result["code"] for result in refused] == ["invalid_policy"] * 2
    assert (descheduler.policy(), descheduler.pod()["metadata"]["uid"]) == before


@pytest.mark.parametrize(("option", "plugin"), [("node_affinity", AFFINITY), ("node_taints", TAINTS)])
def test_the_drill_sees_the_eviction(play, lab, descheduler, option, plugin):
    with standing_in(descheduler.cycle, descheduler.real):
        options = {**drill(descheduler, option), "timeout": 90}
        run = drills.start_verify(play, options.pop("node"), verify_kinds=options.pop("kind"), verify_options=options)
        assert run.ok, run.output
    result = drills.results_of(run)["descheduler"]
    assert (result["passed"], result["evidence"]["plugin"]) == (True, plugin), result
    assert [pod["outcome"] for pod in result["evidence"]["pods"]] == ["evicted", "running"]
    node = lab.get("nodes", descheduler.node)
    assert DRILL not in json.dumps([node["spec"], node["metadata"]["labels"], node["metadata"]["annotations"]])


def test_a_policy_that_crashes_the_descheduler_is_restored(play, descheduler):
    good = descheduler.policy()
    # The running pod never rereads the file, so this fault of another plugin shows only at the restart.
    broken = good.replace("# a week", "# a week\n          states: [Bogus]")
    descheduler.store(broken)
    result = play.module("descheduler_policy", {**WHERE, "max_evictions_total": 5})
    kept = descheduler.policy()
    descheduler.store(good)
    assert (result["code"], result["restored"], kept) == ("rollout_failed", True, broken), result
    assert "states must be one of" in result["msg"]
    assert descheduler.pod()["status"]["containerStatuses"][0]["restartCount"] == 0


def test_absent_restores_the_original_and_the_drill_then_fails(play, descheduler):
    assert play.module("descheduler_policy", {**WHERE, "state": "absent"})["restarted"] == ["descheduler"]
    assert descheduler.policy() == ORIGINAL
    result = play.module("eviction_check", drill(descheduler, None))
    assert (result["code"], result["passed"]) == ("evictor_idle", False)
    assert f"{AFFINITY} is not enabled" in result["msg"]
