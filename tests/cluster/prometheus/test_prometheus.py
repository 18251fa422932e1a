"""One hog grows on one node while Prometheus watches, and all that was said beforehand is held against the cluster.

The server scrapes each kubelet twice, under two values of the label `cluster`: as kube-prometheus does, and without
the series that kube-prometheus-stack drops.
"""

import base64
import json

import pytest
from kubernetes.utils import parse_quantity
from support import prometheus
from support.known_daemon import DAEMON, known_daemon
from support.lab import eventually

MI = 2**20
#: In mebibytes: what the hog may take before the threshold, all that it takes, and what it takes in a second.
ROOM, MOST, RATE = 400, 700, 6
WINDOW = 50
#: Use and request. Neither name, size nor priority alone gives the order.
VICTIMS = {"c-far-over": (35, 5), "b-large-but-close": (55, 45), "a-important": (50, 5)}
WHOLE, DROPPING = "kube-prometheus", "kube-prometheus-stack"
#: The lab's nodes share the host's disk, which may be too full for the kubelet's default thresholds.
DISKS = dict.fromkeys(("nodefs.available", "nodefs.inodesFree", "imagefs.available", "imagefs.inodesFree"), "0.1%")


def scrape_configs(lab, folder):
    """The kubelets are reached through the API server, and get the labels that the operator would give them."""
    view = json.loads(lab.kubectl("config", "view", "--raw", "--minify", "-o=json"))
    access = view["clusters"][0]["cluster"] | view["users"][0]["user"]
    files = {"ca_file": "certificate-authority", "cert_file": "client-certificate", "key_file": "client-key"}
    for name, key in files.items():
        (folder / name).write_bytes(base64.b64decode(access[f"{key}-data"]))

    def job(cluster, path, **more):
        def target(node):
            own = {"node": node, "instance": f"{node}:10250", "__metrics_path__": f"/api/v1/nodes/{node}/proxy{path}"}
            labels = {"cluster": cluster, "job": "kubelet", "namespace": "kube-system", "metrics_path": path, **own}
            return {"targets": [access["server"].removeprefix("https://")], "labels": labels}

        return {
            "job_name": cluster + path,
            "scheme": "https",
            "tls_config": {name: str(folder / name) for name in files},
            "honor_labels": True,
            "static_configs": list(map(target, lab.workers[:2])),
            **more,
        }

    without_pod = {"source_labels": ["id", "pod"], "regex": ".+;", "action": "drop"}
    return [
        *(job(cluster, "/metrics", scrape_interval="10s") for cluster in (WHOLE, DROPPING)),
        job(WHOLE, "/metrics/cadvisor", honor_timestamps=False),
        job(DROPPING, "/metrics/cadvisor", scrape_interval="10s", metric_relabel_configs=[without_pod]),
    ]


@pytest.fixture
def daemon(kubelet):
    """Beside it, the few mebibytes by which the node's own daemons vary do not count."""
    with known_daemon(kubelet):
        yield


@pytest.fixture
def jobs(lab, kubelet, namespace):
    """The victims, and a hog that stays within its request and waits for a file. No evicted pod comes back."""

    def job(name, script, resources, **spec):
        volumes = [{"name": "held", "emptyDir": {"medium": "Memory"}}]
        script = f"{script}; exec /bin/busybox sleep 3600"
        pod = lab.pod(namespace, name, kubelet.name, script, resources, restartPolicy="Never", volumes=volumes, **spec)
        pod["spec"]["containers"][0]["volumeMounts"] = [{"name": "held", "mountPath": "/held"}]
        spec = {"backoffLimit": 0, "template": {"spec": pod["spec"]}}
        return {"apiVersion": "batch/v1", "kind": "Job", "metadata": pod["metadata"], "spec": spec}

    def victim(name, used, request):
        spec = {"priorityClassName": namespace} if name == "a-important" else {}
        return job(name, f"{fill} bs=1M count={used} of=/held/all", {"requests": {"memory": f"{request}Mi"}}, **spec)

    def measured():
        stats = [pod for pod in lab.stats(kubelet.name)["pods"] if pod["podRef"]["namespace"] == namespace]
        used = {pod["podRef"]["name"][:-6]: pod.get("memory", {}).get("workingSetBytes", 0) for pod in stats}
        return "hog" in used and all(used.get(name, 0) >= size * MI for name, (size, _request) in VICTIMS.items())

    fill, pause = "/bin/busybox dd status=none if=/dev/zero", "/bin/busybox sleep 1"
    # Each dd keeps its buffer, which is anonymous memory, as nobody reads the pipe.
    steps = f"for i in $(/bin/busybox seq {MOST // RATE}); do {fill} bs={RATE}M count=1 & {pause}; done"
    growth = f"{steps} | /bin/busybox sleep 3600"
    hog = job("hog", f"until [ -e /held/go ]; do {pause}; done; {growth}", {"limits": {"memory": f"{MOST + 100}Mi"}})
    lab.kubectl("create", "priorityclass", namespace, "--value=1000")
    try:
        lab.apply(hog, *(victim(name, *sizes) for name, sizes in VICTIMS.items()))
        eventually(measured, what="the kubelet has measured the pods")
        yield measured
    finally:
        lab.kubectl("-n", namespace, "delete", "jobs", "--all", "--wait=false")
        lab.kubectl("delete", "priorityclass", namespace)


def evictions(lab, namespace):
    """By workload, when it was evicted, in that order. An event's name ends in the nanosecond of its making."""
    events = lab.items("events", namespace, fields="reason=Evicted")
    found = sorted((int(each["metadata"]["name"].rpartition(".")[2], 16), each["involvedObject"]) for each in events)
    return {f"Job/{pod['name'][:-6]}": made / 10**9 for made, pod in found}


def firing(server, cluster):
    """When each alert first fired, by its name and its node or series."""
    first = f'min_over_time(timestamp(ALERTS{{alertstate="firing", cluster="{cluster}"}})[20m:1s])'
    found = server.query(f"min by (alertname, node, series) ({first})")
    return {
        (each["metric"]["alertname"], each["metric"].get("node") or each["metric"]["series"]): float(each["value"][1])
        for each in found
    }


def amounts(result):
    (pool,) = result["pools"].values()
    sized = {(each["option"], each["key"]): each["value"] for each in pool["values"] if each["measured"] is not None}
    return {name: float(parse_quantity(value)) for name, value in sized.items()}, pool["surge"]["measured"]


@pytest.mark.usefixtures("daemon")
def test_a_growing_hog_is_foretold_sized_and_reported(lab, play, kubelet, namespace, jobs, tmp_path):
    def must(playbook, **variables):
        run = play.playbook(f"headroom.eviction.{playbook}", {f"{playbook}_report_dir": str(tmp_path), **variables})
        assert run.ok, run.output

    node, idle = kubelet.name, lab.workers[1]
    memory = [lab.stats(each)["node"]["memory"] for each in (node, idle)]
    soft = {"memory.available": f"{min(each['availableBytes'] for each in memory) // MI - ROOM}Mi"}
    settings = {"hard": DISKS, "soft": soft, "soft_grace_period": "1s", "max_pod_grace_period": 1}
    must("alerts", eviction_hosts=f"{node},{idle}", eviction_policy={"kubelet": settings})
    config = {
        "global": {"scrape_interval": "5s", "evaluation_interval": "5s"},
        "rule_files": [str(tmp_path / "rules.yml")],
        "scrape_configs": scrape_configs(lab, tmp_path),
    }
    kubelet.must_set(**settings)
    with prometheus.running(tmp_path, config) as server:
        eventually(jobs, what="the new kubelet has measured the pods")
        must("risk", risk_namespaces=namespace)
        foretold = json.loads((tmp_path / "risk.json").read_text())["memory"]
        assert firing(server, WHOLE) == {}

        lab.kubectl("-n", namespace, "exec", "job/hog", "--", "/bin/busybox", "touch", "/held/go")
        asked, source = {"nodes": node, "period": WINDOW}, {"url": server.url, "labels": {"cluster": WHOLE}}
        tasks = [
            {"headroom.eviction.eviction_sizing_info": {**asked, "interval": 5}},
            {"headroom.eviction.eviction_sizing_info": {**asked, "prometheus": source}},
            {"headroom.eviction.eviction_risk_info": {**asked, "namespaces": namespace, "prometheus": source}},
        ]
        run = play.playbook([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}])
        assert run.ok, run.output
        live, recorded, later = run.results

        evicted = eventually(lambda: len(found := evictions(lab, namespace)) > len(VICTIMS) and found, 240)
        absent = ("EvictionSeriesAbsent", "container_memory_working_set_bytes")
        eventually(lambda: absent in firing(server, DROPPING), 180)
        whole, dropping = firing(server, WHOLE), firing(server, DROPPING)
        rules = [rule for group in server.get("rules")["groups"] for rule in group["rules"]]

    assert [*evicted] == [each["workload"] for each in foretold] == [f"Job/{name}" for name in (*VICTIMS, "hog")]
    assert [each["level"] for each in foretold] == ["over_request"] * len(VICTIMS) + ["within_request"]
    assert all(each["peak"] >= each["usage"] > 0 for each in later["memory"])

    first, early = min(evicted.values()), ("EvictionThresholdApproaching", "EvictionThresholdNear")
    print(f"Seconds from the first eviction: { {name: round(at - first) for (name, _node), at in whole.items()} }")
    assert set(whole) - {(early[1], node)} == {(early[0], node), ("KubeletEvicting", node)}
    assert whole[early[0], node] < first < whole["KubeletEvicting", node]
    assert set(dropping) == {absent, ("KubeletEvicting", node)}
    assert {rule["health"] for rule in rules} == {"ok"}

    (live_values, live_growth), (values, growth) = amounts(live), amounts(recorded)
    print(f"Live: {live_values} at {live_growth}. From Prometheus: {values} at {growth}.")
    assert values == pytest.approx(live_values, rel=0.15)
    assert values["system_reserved", "memory"] > DAEMON
    assert [growth, live_growth] == pytest.approx([RATE * MI] * 2, rel=0.5)
