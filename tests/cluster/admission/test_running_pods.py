"""A starting kubelet mounts and probes its pods again. What the guards say of that, against what it then does."""

import time

import pytest
from support.lab import condition_of, eventually, is_ready
from support.workloads import await_budget, await_ready, budget, containers, identity, labelled

CHANGE = {"max_pod_grace_period": 7}
SERVE = "/bin/busybox httpd -f -p 8080 -h /www"
FILL = "cd /www; for each in healthz ready started; do echo ok > $each; done"


def source(kind, namespace, name):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": namespace}}


def get(path, **more):
    return {"httpGet": {"path": path, "port": "http"}, **more}


def server(lab, namespace, name, node, volumes=(), probes=None, **spec):
    """A pod that serves the files of /www, and mounts each of the volumes."""
    listed = [{"name": "www", "emptyDir": {}}, *({"name": f"v{at}", **each} for at, each in enumerate(volumes))]
    pod = lab.pod(namespace, name, node, f"{FILL}; {SERVE}", volumes=listed, **spec)
    pod["spec"]["containers"][0].update(
        ports=[{"name": "http", "containerPort": 8080}],
        volumeMounts=[{"name": each["name"], "mountPath": f"/{each['name']}"} for each in listed],
        **{f"{kind}Probe": probe for kind, probe in (probes or {}).items()},
    )
    return pod


def losses(result):
    assert result.get("code") == "pods_lost", result
    return {each["pod"].partition("/")[2]: each["reason"] for each in result["lost_pods"]}


def forecast_codes(play, node):
    (verdict,) = play.module("eviction_forecast_info", {"nodes": node, "restart": True})["verdicts"]
    return [each["code"] for each in verdict["guards"]]


def test_volumes_whose_source_is_gone_are_refused_and_found_afterwards(lab, play, kubelet, namespace):
    node, path = kubelet.name, f"/run/{namespace}"
    sources = [source(kind, namespace, "own") for kind in ("ConfigMap", "Secret", "ServiceAccount")]
    lab.apply(*sources)
    kubelet.shell(f"mkdir {path}")
    lab.start(
        server(lab, namespace, "config", node, [{"configMap": {"name": "own"}}]),
        server(lab, namespace, "secret", node, [{"secret": {"secretName": "own"}}]),
        server(lab, namespace, "account", node, serviceAccountName="own"),
        server(lab, namespace, "path", node, [{"hostPath": {"path": path, "type": "Directory"}}]),
        server(lab, namespace, "spared", node, [{"secret": {"secretName": "own", "optional": True}}]),
    )
    before = containers(lab, namespace)
    lab.kubectl("-n", namespace, "delete", "configmap,secret,serviceaccount", "own")
    kubelet.shell(f"rmdir {path}")

    message = kubelet.refuse("volume_unavailable", **CHANGE)
    assert {name for name in before if f"{namespace}/{name} " in message} == before.keys() - {"spared"}
    (shown,) = (each for each in kubelet.info()["findings"] if each["code"] == "volume_unavailable")
    assert shown["message"] in message
    assert forecast_codes(play, node) == ["volume_unavailable"]

    lab.kubectl("-n", namespace, "annotate", "pod", "secret", "example.com/sync=now")  # Or it takes a minute.
    eventually(lambda: lab.items("events", namespace, fields="reason=FailedMount,involvedObject.name=secret"))
    rules = [{"apiGroups": [""], "resources": ["nodes", "nodes/proxy", "pods", "events"], "verbs": ["get", "list"]}]
    with identity(lab, namespace, rules) as reader:
        assert 'secret "own" not found' in kubelet.refuse("volume_unavailable", check=True, env=reader, **CHANGE)

    kubelet.shell(f"mkdir {path}")
    result = kubelet.set(allow="volume_unavailable", **CHANGE)
    assert losses(result) == dict.fromkeys(("config", "secret", "account"), "FailedMount")
    assert containers(lab, namespace) == before
    lab.apply(*sources)
    assert kubelet.must_set(check=True, max_pod_grace_period=8)["changed"]
    kubelet.shell(f"rmdir {path}")


def test_a_startup_probe_that_no_longer_passes_is_refused_and_does_kill(lab, play, kubelet, namespace):
    node, quick = kubelet.name, {"periodSeconds": 1, "failureThreshold": 3}
    file = {"exec": {"command": ["/bin/busybox", "cat", "/www/started"]}, **quick}
    startups = {"by-http": get("/started", **quick), "by-exec": file, "lasting": get("/ready", **quick)}
    lab.start(
        *(
            server(lab, namespace, name, node, probes={"startup": probe, "liveness": get("/healthz")})
            for name, probe in startups.items()
        )
    )
    before = containers(lab, namespace)
    for name in ("by-http", "by-exec"):
        lab.kubectl("-n", namespace, "exec", name, "--", "/bin/busybox", "rm", "/www/started")

    result = kubelet.set(**CHANGE)
    named = {each["code"]: [name for name in before if f"/{name} " in each["message"]] for each in result["guards"]}
    assert (named, result["changed"]) == (
        {"startup_probe_fails": ["by-http"], "startup_probe_unproven": ["by-exec"]},
        False,
    )

    assert losses(kubelet.set(allow=list(named), **CHANGE)).keys() == {"by-http", "by-exec"}
    eventually(lambda: dict(containers(lab, namespace).items() & before.items()).keys() == {"lasting"})


def test_readiness_that_drops_is_held_against_the_budget_and_awaited(lab, play, kubelet, namespace):
    node, probes = kubelet.name, {"readiness": get("/ready", periodSeconds=3, successThreshold=3)}
    lab.start(*(server(lab, namespace, f"web-{at}", node, probes=probes, labels={"app": "web"}) for at in range(3)))
    lab.apply(budget(namespace, "web", minAvailable=2))
    await_budget(lab, namespace, "web", 3)
    assert f"{namespace}/web (allows 1, would lose 3)" in kubelet.refuse("readiness_over_budget", **CHANGE)
    assert forecast_codes(play, node) == ["readiness_over_budget"]

    lab.kubectl("-n", namespace, "delete", "poddisruptionbudget", "web")
    began = kubelet.shell("date -u +%FT%TZ").strip()
    kubelet.must_set(**CHANGE)
    states = [condition_of(pod, "Ready") for pod in lab.items("pods", namespace)]
    assert [(each["status"], each["lastTransitionTime"] > began) for each in states] == [("True", True)] * 3


def test_without_cluster_access_no_pod_is_risked(lab, kubelet, namespace, tmp_path):
    with labelled(lab, kubelet.name, "example.com/disk", "ssd"):
        lab.start(lab.pod(namespace, "picky", kubelet.name, nodeSelector={"example.com/disk": "ssd"}))
    kubelet.refuse("pods_unchecked", env={"KUBECONFIG": None, "HOME": str(tmp_path)}, **CHANGE)
    assert is_ready(lab.get("pods", "picky", namespace))


def test_a_kubelet_that_someone_stopped_stays_stopped(kubelet):
    kubelet.shell("systemctl stop kubelet")
    kubelet.refuse("kubelet_stopped", **CHANGE)
    assert not kubelet.pid()


@pytest.mark.soak
def test_forty_ordinary_pods_take_ten_changes(lab, kubelet, namespace):
    """The probes are those of common charts: all alike, a bare port to start with, or an endpoint for each."""
    usual = {"liveness": get("/healthz", initialDelaySeconds=10), "readiness": get("/ready", periodSeconds=5)}
    startups = (get("/healthz"), {"tcpSocket": {"port": "http"}}, get("/started"))
    names = [f"app-{at}" for at in range(40)]
    lab.apply(*(source(kind, namespace, name) for name in names for kind in ("ConfigMap", "Secret")))
    for at, name in enumerate(names):
        volumes = [{"configMap": {"name": name}}, {"secret": {"secretName": name}}]
        probes = {**usual, "startup": {**startups[at % 3], "failureThreshold": 30}}
        lab.apply(server(lab, namespace, name, kubelet.name, volumes, probes))
    await_ready(lab, namespace, 40)
    before, began = containers(lab, namespace), time.monotonic()
    for change in range(10):
        result = kubelet.must_set(max_pod_grace_period=10 + change)
        assert (result["restarted"], result["warnings"]) == (True, [])
        assert all(map(is_ready, lab.items("pods", namespace)))
    assert containers(lab, namespace) == before
    print(f"{(time.monotonic() - began) / 10:.0f} s a change")
