"""The forecast's order for processes and for disk space, against the ranking that the real kubelet logs.

The pods are critical ones. The kubelet ranks those like any other, but it neither evicts them nor turns them away
when it starts under pressure, so the whole order can be read from one round.
"""

import json
import re

from support import drills
from support.lab import eventually
from support.lanes import Lanes

MI = 2**20
USUAL, IMPORTANT = "system-cluster-critical", "system-node-critical"
lanes = Lanes()


def critical(lab, namespace, node, name, script, resources=None):
    spec = {"priorityClassName": IMPORTANT if name == "important" else USUAL, "securityContext": {"runAsUser": 0}}
    return lab.pod(namespace, name, node, f"{script}; /bin/busybox sleep 3600", resources, **spec)


def agreed_order(lab, play, node, namespace, signal, is_measured):
    """The forecast's order of the pods, once the kubelet has logged the same. `is_measured` takes a pod's stats."""

    def all_measured():
        stats = [pod for pod in lab.stats(node)["pods"] if pod["podRef"]["namespace"] == namespace]
        return len(stats) == len(lab.items("pods", namespace)) and all(map(is_measured, stats))

    def ours(names):
        return [name.partition("/")[2] for name in names if name.startswith(f"{namespace}/")]

    def logged():
        journal = lab.shell(node, "journalctl -u kubelet -o cat -n 1000")
        rankings = re.findall(r'pods ranked for eviction" pods=(\[.*\])', journal)
        return rankings and ours(json.loads(rankings[-1]))

    with drills.trial(play, node, soft={signal: "99.99%"}, soft_grace_period="0s", allow=["already_breached"]):
        eventually(all_measured)
        (entry,) = play.module("eviction_forecast_info", {"nodes": node, "signal": signal})["victim_order"]
        forecast = ours(pod["pod"] for pod in entry["pods"])
        # The kubelet's first rounds may come before its statistics.
        eventually(lambda: logged() == forecast, what=f"the kubelet ranks {forecast}")
        # They go while the trial is being ended, which spares a wait for the next kubelet.
        lab.kubectl("-n", namespace, "delete", "pods", "--all", "--wait=false")
    return forecast


@lanes.test()
def test_processes_rank_by_priority_and_then_by_number(lab, play, node):
    counts = {"many": 12, "some": 6, "few": 1, "important": 18}
    script = "for i in $(/bin/busybox seq {}); do /bin/busybox sleep 3600 & done"

    def is_measured(stats):
        return stats.get("process_stats", {}).get("process_count", 0) > counts[stats["podRef"]["name"]]

    with lab.namespace() as namespace:
        lab.start(*(critical(lab, namespace, node, name, script.format(count)) for name, count in counts.items()))
        assert agreed_order(lab, play, node, namespace, "pid.available", is_measured) == list(counts)


@lanes.test()
def test_disk_space_ranks_by_request_then_priority_then_excess(lab, play, node):
    sizes = {"far-over": (6, 1), "large-but-close": (11, 9), "important": (10, 1), "within-request": (12, 50)}

    def is_measured(stats):
        written = sum(each.get("rootfs", {}).get("usedBytes", 0) for each in stats.get("containers") or ())
        return written >= sizes[stats["podRef"]["name"]][0] * MI

    def writing(namespace, name, size, request):
        script = f"/bin/busybox dd if=/dev/zero of=/held bs=1M count={size}"
        return critical(lab, namespace, node, name, script, {"requests": {"ephemeral-storage": f"{request}Mi"}})

    with lab.namespace() as namespace:
        lab.start(*(writing(namespace, name, *size) for name, size in sizes.items()))
        assert agreed_order(lab, play, node, namespace, "nodefs.available", is_measured) == list(sizes)
