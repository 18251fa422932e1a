"""Forecasts of the kubelet's choices against the real kubelet."""

from kubernetes.utils import parse_quantity
from support.lab import eventually
from support.workloads import failures

MI = 2**20


def memory(lab, node, field):
    return int(parse_quantity(lab.get("nodes", node)["status"][field]["memory"]))


def test_the_control_planes_static_pods_are_measured_and_exempt(lab, play):
    result = play.module("eviction_forecast_info", {"nodes": lab.control_plane, "signal": "Memory.Available"})
    (server,) = (each for each in result["victim_order"][0]["pods"] if "/kube-apiserver-" in each["pod"])
    assert (result["changed"], server["exempt"], server["rank"]) == (False, "static", None)
    assert server["usage"] > 0


def test_the_forecast_allocatable_and_rejected_pod_come_true(lab, play, kubelet, namespace):
    node = kubelet.name
    capacity = memory(lab, node, "capacity") // MI
    for name, request in (("z-oldest", 600), ("too-big", 600), ("small", 100)):
        lab.start(lab.pod(namespace, name, node, resources={"requests": {"memory": f"{request}Mi"}}))
        created = lab.get("pods", name, namespace)["metadata"]["creationTimestamp"]
        eventually(lambda created=created: lab.shell(node, "date -u +%FT%TZ").strip() > created)
    settings = {"system_reserved": {"memory": f"{capacity - 1100}Mi"}, "hard": {"memory.available": "100Mi"}}
    (verdict,) = play.module("eviction_forecast_info", {"nodes": node, "kubelet": settings})["verdicts"]
    assert [(each["pod"], each["reason"]) for each in verdict["rejected"]] == [(f"{namespace}/too-big", "OutOfmemory")]

    applied = play.module("kubelet_eviction", {**settings, "allow": ["allocatable_below_requests"]}, host=node)
    assert not applied["failed"], applied
    eventually(lambda: memory(lab, node, "allocatable") == verdict["allocatable"]["memory"])
    lost = {each["pod"].split("/")[1]: each["reason"] for each in applied["lost_pods"]}
    assert lost in ({}, {"too-big": "OutOfmemory"})
    if not lost:  # The kubelet admitted its pods before it had published its new allocatable. The next one cannot.
        kubelet.restart()
    assert eventually(lambda: failures(lab, namespace)) == {"too-big": "OutOfmemory"}
