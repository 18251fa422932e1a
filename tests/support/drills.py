"""Running drills in tests, and checking on the cluster itself what they did and what they left."""

from contextlib import contextmanager

from support.lab import eventually

MARK = "headroom.eviction/drill"
MEBIBYTE = 2**20
#: Lets a pressure drill run beside `bystanders`.
AT_RISK = ["workload_at_risk"]
GUARANTEED = {"limits": {"cpu": "50m", "memory": "32Mi"}}


def check(play, node, kind, **options):
    return play.module("eviction_check", {"kind": kind, "node": node, **options})


def start_verify(play, node, **variables):
    return play.start("headroom.eviction.verify", {"eviction_hosts": node, **variables})


def results_of(run):
    """The results of the drills, by kind, for the last host that playbook verify drilled."""
    kept = [each["outcome"]["drills"] for each in run.results if each.get("outcome", {}).get("drills")]
    assert kept, run.output
    return {result["kind"]: result for result in kept[-1]}


@contextmanager
def restricted_namespace(lab):
    with lab.namespace() as name:
        lab.kubectl("label", "namespace", name, "pod-security.kubernetes.io/enforce=restricted")
        yield name


@contextmanager
def bystanders(lab, node, *commands):
    """A BestEffort and a Guaranteed pod, and one with a container for each command. All must come through untouched."""
    with lab.namespace() as name:
        pods = [lab.pod(name, "best-effort", node), lab.pod(name, "guaranteed", node, resources=GUARANTEED)]
        if commands:
            containers = [
                {
                    "name": f"user-{index}",
                    "image": lab.image,
                    "command": ["/bin/busybox", "sh", "-ec", f"{command}; : >/data/{index}; /bin/busybox sleep 3600"],
                    "readinessProbe": {
                        "exec": {"command": ["/bin/busybox", "ls", f"/data/{index}"]},
                        "periodSeconds": 2,
                    },
                    "volumeMounts": [{"name": "data", "mountPath": "/data"}],
                }
                for index, command in enumerate(commands)
            ]
            volumes = [{"name": "data", "emptyDir": {}}]
            pods.append(lab.pod(name, "larger", node, containers=containers, volumes=volumes))
        lab.start(*pods)

        def state():
            return {
                pod["metadata"]["uid"]: (
                    pod["metadata"].get("deletionTimestamp"),
                    pod["status"]["phase"],
                    [container["state"] for container in pod["status"]["containerStatuses"]],
                )
                for pod in lab.items("pods", name)
            }

        before = state()
        yield name
        assert state() == before


@contextmanager
def trial(play, node, **settings):
    result = play.module("kubelet_eviction", {**settings, "revert_after": "15m"}, host=node)
    assert not result["failed"], result["msg"]
    try:
        yield
    finally:
        ended = play.module("kubelet_eviction", {"state": "no_trial"}, host=node)
        assert not ended["failed"], ended["msg"]


def leftovers(lab, node):
    """All that drills on this node have in the cluster, and its pressure taints."""
    found = [
        f"{resource}/{item['metadata']['name']}"
        for resource in ("pods", "poddisruptionbudgets", "namespaces", "priorityclasses")
        for item in lab.items(resource, labels=MARK)
        if item["metadata"]["annotations"]["headroom.eviction/node"] == node
    ]
    state = lab.get("nodes", node)
    found += [t["key"] for t in state["spec"].get("taints", []) if t["key"] == MARK or t["key"].endswith("-pressure")]
    return found + ["lock"] * (MARK in state["metadata"]["annotations"])


def assert_evicted_by_kubelet(lab, result, words, role="hog"):
    """The drill passed, and the cluster has its own record of that pod's eviction and of no other's."""
    assert result["passed"], result
    assert result["verdict"] == "evicted"
    pods = {pod["role"]: pod for pod in result["evidence"]["pods"]}
    events = lab.items("events", pods[role]["namespace"], fields="reason=Evicted")
    messages = {event["involvedObject"]["uid"]: event["message"] for event in events}
    assert words in messages[pods[role]["uid"]]
    assert pods["control"]["uid"] not in messages
    assert leftovers(lab, result["node"]) == []


def running_probe(lab, namespace, role):
    """Wait for a probe to run, and return its name."""
    query = {"labels": f"headroom.eviction/role={role}", "fields": "status.phase=Running"}
    return eventually(lambda: lab.items("pods", namespace, **query), 180)[0]["metadata"]["name"]
