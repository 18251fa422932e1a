"""The koordlet modules and drill, on the real API server and kubelet.

koord-manager is always a stand-in (`Koordinator.deliver`). koordlet is real if the scenario has its image;
otherwise a script stands in for its pod and `Koordinator.evict` for its evictions. The tests run in order.
"""

import json

import pytest
from support import drills
from support.lab import eventually
from support.stand_in import standing_in

NAMESPACE = "scenario-koordlet"
WHERE = {"namespace": NAMESPACE, "version": "1.8.0"}
KEY = "resource-threshold-config"
GATES = "-feature-gates=GroupIdentity=false,CPUSetAllocator=false,BatchResource=false"
RECORD = "headroom.eviction/original"


class Koordinator:
    def __init__(self, lab):
        self.lab, self.node = lab, lab.workers[0]
        self.real = self.daemonset()["spec"]["template"]["metadata"]["labels"]["program"] == "real"

    def daemonset(self, name="koordlet"):
        return self.lab.get("daemonsets", name, NAMESPACE)

    def running_args(self, app="koordlet"):
        (pod,) = self.lab.items("pods", NAMESPACE, labels=f"app={app}")
        assert pod["status"]["containerStatuses"][0]["ready"]
        return pod["spec"]["containers"][0]["args"]

    def config_map(self):
        return self.lab.get("configmaps", "slo-controller-config", NAMESPACE)

    def config(self):
        return json.loads(self.config_map()["data"][KEY])

    def store(self, text):
        patch = json.dumps({"data": {KEY: text}})
        self.lab.kubectl("-n", NAMESPACE, "patch", "configmap", "slo-controller-config", "-p", patch)

    def write(self, kind, **parts):
        self.lab.apply(
            {"apiVersion": "slo.koordinator.sh/v1alpha1", "kind": kind, "metadata": {"name": self.node}, **parts}
        )

    def deliver(self):
        """Stand-in for koord-manager, on a node that no node strategy selects."""
        fields = {"enable": False, "memoryEvictThresholdPercent": 70, **self.config()["clusterStrategy"]}
        self.write("NodeSLO", spec={"resourceUsedThresholdWithBE": fields})

    def evict(self):
        """Stand-in for koordlet on a node that is over its threshold."""
        for pod in self.lab.items("pods", labels="koordinator.sh/qosClass=BE"):
            metadata = pod["metadata"]
            if "koordinator.sh/eviction-policy" in metadata["annotations"] or pod["status"]["phase"] != "Running":
                continue
            if "--only-evict-by-api=true" not in self.running_args():
                container = pod["status"]["containerStatuses"][0]["containerID"].partition("://")[2]
                self.lab.run(
                    self.lab.engine,
                    "exec",
                    self.node,
                    "ctr",
                    "-n",
                    "k8s.io",
                    "task",
                    "kill",
                    "-s",
                    "9",
                    container,
                    check=False,
                )
                continue
            named = {"name": metadata["name"], "namespace": metadata["namespace"]}
            path = "/api/v1/namespaces/{namespace}/pods/{name}/eviction".format(**named)
            eviction = json.dumps({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": named})
            answer = self.lab.run("sh", "-c", 'kubectl create --raw "$0" -f - 2>&1', path, stdin=eviction, check=False)
            event = {
                "apiVersion": "v1",
                "kind": "Event",
                "metadata": {"generateName": "stand-in-", "namespace": metadata["namespace"]},
                "involvedObject": {"kind": "Pod", "uid": metadata["uid"], **named},
                "reason": "evictPodSuccess" if '"Success"' in answer else "evictPodFail",
                "message": answer,
            }
            self.lab.kubectl("create", "-f", "-", stdin=json.dumps(event), check=False)


@pytest.fixture(scope="module")
def koordinator(lab):
    return Koordinator(lab)


@pytest.fixture
def copy_of_koordlet(lab, koordinator):
    """Starts a second DaemonSet, always of the stand-in script, which lacks the flag of api mode."""

    def start(account):
        spec = koordinator.daemonset()["spec"]
        spec["selector"]["matchLabels"] = spec["template"]["metadata"]["labels"] = {"app": "old"}
        spec["template"]["spec"]["serviceAccountName"] = account
        spec["template"]["spec"]["containers"][0].update(
            image=lab.image,
            command=["/bin/busybox", "sh", "/stand-in/koordlet"],
            args=["-v=4"],
            env=[{"name": "LACKS", "value": "only-evict-by-api"}],
        )
        lab.apply(
            {
                "apiVersion": "apps/v1",
                "kind": "DaemonSet",
                "metadata": {"name": "old", "namespace": NAMESPACE},
                "spec": spec,
            }
        )
        lab.kubectl("-n", NAMESPACE, "rollout", "status", "daemonset/old", "--timeout=120s")
        return koordinator.daemonset("old")

    yield start
    lab.kubectl("-n", NAMESPACE, "delete", "daemonset", "old", "--cascade=foreground")


def codes(result):
    return {finding["code"] for finding in result["findings"]}


def drill(play, koordinator, **options):
    with standing_in(koordinator.evict, koordinator.real):
        return play.module(
            "eviction_check", {"kind": "koordlet", "node": koordinator.node, "koordlet": WHERE, **options}
        )


def test_the_role_changed_what_was_asked_and_nothing_else(koordinator):
    args = koordinator.running_args()
    assert args[2] == GATES + ",BEMemoryEvict=true"
    assert args[-4:] == [
        "--kubelet-sync-interval",
        "1s",
        "--only-evict-by-api=true",
        "--memory-evict-cool-time-seconds=2",
    ]
    assert koordinator.config_map()["data"]["colocation-config"] == '{"enable": false}'
    assert koordinator.config() == {
        "clusterStrategy": {
            "cpuSuppressPolicy": "cfsQuota",
            "fieldOfTheFuture": [1, 2],
            "enable": True,
            "memoryEvictThresholdPercent": 99,
            "memoryEvictLowerPercent": 98,
        },
        "nodeStrategies": [
            {
                "name": "batch",
                "nodeSelector": {"matchLabels": {"pool": "batch"}},
                "memoryEvictThresholdPercent": 90,
                "memoryEvictLowerPercent": 85,
            }
        ],
    }


def test_check_mode_and_refusals_write_nothing(play, koordinator):
    koordinator.write("NodeMetric", status={"nodeMetric": {"nodeUsage": {"resources": {"memory": "1Ki"}}}})
    before = koordinator.daemonset()["spec"], koordinator.config_map()
    full = {"memoryEvictThresholdPercent": 0, "memoryEvictLowerPercent": None}
    runs = [
        play.start_module("koordlet_evictor", {**WHERE, "mode": "kill"}, check=True),
        play.start_module("koordlet_threshold", {**WHERE, "settings": {"enable": False}}, check=True),
        play.start_module("koordlet_evictor", {**WHERE, "version": "1.6.1", "feature_gates": {"MemoryEvict": True}}),
        play.start_module("koordlet_threshold", {**WHERE, "settings": {"memoryEvictThresholdPercent": 50}}),
        play.start_module("koordlet_threshold", {**WHERE, "settings": full, "allow": "webhook_rule"}),
    ]
    flags, thresholds, *refused = (run.results[-1] for run in runs)
    koordinator.lab.kubectl("delete", "nodemetrics", "--all")
    assert (flags["changed"], thresholds["changed"]) == (True, True)
    assert set(flags["diff"]["after"]["args"]) - set(flags["diff"]["before"]["args"]) == {"--only-evict-by-api=false"}
    assert "helm_managed" in codes(flags)
    assert [result["code"] for result in refused] == ["unsupported_version", "koordlet_rule", "already_breached"]
    assert (koordinator.daemonset()["spec"], koordinator.config_map()) == before


def test_api_mode_needs_the_permission_to_evict(play, koordinator, copy_of_koordlet):
    before = copy_of_koordlet("default")
    result = play.module("koordlet_evictor", {**WHERE, "name": "old", "mode": "api"})
    assert result["code"] == "eviction_not_permitted"
    assert koordinator.daemonset("old")["metadata"]["generation"] == before["metadata"]["generation"]


def test_a_failed_rollout_is_restored(play, koordinator, copy_of_koordlet):
    before = copy_of_koordlet("koordlet")
    result = play.module("koordlet_evictor", {**WHERE, "name": "old", "mode": "api"})
    assert (result["code"], result["restored"], result["changed"]) == ("rollout_failed", True, False), result
    assert "flag provided but not defined: -only-evict-by-api" in result["msg"]
    after = koordinator.daemonset("old")
    assert after["spec"] == before["spec"]
    assert RECORD not in after["metadata"]["annotations"]
    assert koordinator.running_args("old") == ["-v=4"]


def test_concurrent_edits_are_all_kept(play, koordinator):
    pair = {"memoryEvictThresholdPercent": 80, "memoryEvictLowerPercent": 70}
    runs = [
        play.start_module(
            "koordlet_threshold", {**WHERE, "strategy": name, "node_selector": f"pool={name}", "settings": pair}
        )
        for name in ("a", "b", "c")
    ]
    writes = 0
    while any(run.process.poll() is None for run in runs):
        writes += 1
        patch = json.dumps({"data": {f"rival-{writes}": "x"}})
        koordinator.lab.kubectl("-n", NAMESPACE, "patch", "configmap", "slo-controller-config", "-p", patch)
    assert all(run.ok for run in runs)
    assert sorted(each["name"] for each in koordinator.config()["nodeStrategies"]) == ["a", "b", "batch", "c"]
    assert sum(key.startswith("rival-") for key in koordinator.config_map()["data"]) == writes


def test_unparsable_json_is_never_overwritten(play, koordinator):
    good, broken = koordinator.config_map()["data"][KEY], '{"clusterStrategy": {"enable": true,}}'
    koordinator.store(broken)
    result = play.module("koordlet_threshold", {**WHERE, "settings": {"enable": False}})
    kept = koordinator.config_map()["data"][KEY]
    koordinator.store(good)
    assert (result["code"], kept) == ("unparsable_config", broken)


def test_info_reports_what_the_node_has_not_what_was_asked(play, lab, koordinator):
    koordinator.deliver()
    # At 0%, every node is over the threshold, so the drills below need not fill the host's memory.
    full = {"memoryEvictThresholdPercent": 0, "memoryEvictLowerPercent": None}
    assert play.module("koordlet_threshold", {**WHERE, "settings": full, "allow": ["webhook_rule"]})["changed"]
    nodes = play.module("koordlet_info", WHERE)["nodes"]
    view = nodes[koordinator.node]
    assert (view["mode"], view["active"], view["memory_evict_cool_time"]) == ("api", ["BEMemoryEvict"], 2)
    assert (view["thresholds"]["memoryEvictThresholdPercent"], codes(view)) == (99, {"nodeslo_stale"})
    assert (nodes[lab.control_plane]["running"], nodes[lab.control_plane]["active"]) == (False, [])


def test_in_api_mode_the_pod_survives_until_its_budget_opens(play, koordinator):
    koordinator.deliver()
    result = drill(play, koordinator)
    assert (result["passed"], result["verdict"], result["evidence"]["pdb"]) == (True, "evicted", "held"), result
    outcomes = {pod["role"]: (pod["outcome"], pod["disruption"]) for pod in result["evidence"]["pods"]}
    assert outcomes == {"be": ("evicted", "EvictionByEvictionAPI"), "control": ("running", "")}


def test_the_drill_spares_real_be_pods(play, lab, koordinator, namespace):
    pod = lab.pod(namespace, "real", koordinator.node, labels={"koordinator.sh/qosClass": "BE"})
    pod["metadata"]["annotations"] = {"koordinator.sh/eviction-policy": "[]"}
    lab.start(pod)
    result = play.module("eviction_check", {"kind": "koordlet", "node": koordinator.node, "koordlet": WHERE})
    assert (result["code"], result["verdict"]) == ("workload_at_risk", "not_run")
    assert f"{namespace}/real" in result["msg"]


def test_in_kill_mode_the_container_dies_despite_its_budget(play, koordinator):
    policy = {f"koordlet_{name}": value for name, value in {**WHERE, "mode": "kill"}.items()}
    configured = play.playbook("headroom.eviction.configure", policy)
    assert configured.ok, configured.output
    assert "--only-evict-by-api=false" in koordinator.running_args()
    with standing_in(koordinator.evict, koordinator.real):
        run = drills.start_verify(play, koordinator.node, verify_kinds="koordlet", verify_options={"koordlet": WHERE})
        assert not run.ok
    result = drills.results_of(run)["koordlet"]
    assert (result["passed"], result["verdict"], result["code"]) == (False, "killed", "container_killed"), result
    assert result["evidence"]["pdb"] == "bypassed"
    assert [pod["outcome"] for pod in result["evidence"]["pods"]] == ["crashed", "running"]


def test_absent_restores_the_original(play, koordinator):
    # The play's first host asks for nothing, which must not hide what the workers ask for.
    role = {"hosts": "control_plane,workers", "gather_facts": False, "roles": ["headroom.eviction.koordlet"]}
    state = "{{ 'absent' if inventory_hostname in groups.workers else 'present' }}"
    assert play.playbook([{**role, "vars": {"koordlet_state": state, "koordlet_namespace": NAMESPACE}}]).ok
    args = eventually(koordinator.running_args)
    assert (args[2], args[-1]) == (GATES, "1s")
    assert koordinator.config() == {"clusterStrategy": {"cpuSuppressPolicy": "cfsQuota", "fieldOfTheFuture": [1, 2]}}
    for item in (koordinator.daemonset(), koordinator.config_map()):
        assert RECORD not in item["metadata"].get("annotations", {})
