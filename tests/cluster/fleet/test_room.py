"""A run that would leave pods with nowhere to run does not start, and one that has room goes node by node."""

from support.lab import is_ready
from support.sampling import sampled
from support.workloads import await_ready, cordoned, taints_of, uids, workload

POOL = "example.com/accelerator"


def deploy_on_pool(lab, namespace, nodes, replicas, **spec):
    lab.kubectl("label", "node", *nodes, f"{POOL}=yes")
    lab.apply(workload(lab, namespace, "web", replicas=replicas, nodeSelector={POOL: "yes"}, **spec))
    await_ready(lab, namespace, replicas)
    return uids(lab, namespace)


def test_a_taint_that_evicts_is_refused_without_room_and_else_goes_node_by_node(workers, lab, play, namespace):
    *pool, spare = (node.name for node in workers[:3])
    pods = deploy_on_pool(lab, namespace, pool, 4)
    variables = {"eviction_hosts": pool, "eviction_policy": {"taints": ["retired:NoExecute"]}}

    def tainted():
        return [name for name in pool if "retired=:NoExecute" in taints_of(lab.get("nodes", name))]

    refused = play.playbook("headroom.eviction.configure", variables)
    assert (refused.results[-1]["code"], uids(lab, namespace), tainted()) == ("no_room", pods, []), refused.output

    def look():
        staying = [pod for pod in lab.items("pods", namespace) if "deletionTimestamp" not in pod["metadata"]]
        return len(tainted()), {pod["metadata"]["name"] for pod in staying if is_ready(pod)}

    lab.kubectl("label", "node", spare, f"{POOL}=yes")
    with sampled(look) as samples:
        run = play.playbook("headroom.eviction.configure", variables)
    assert run.ok, run.output
    assert 1 in {number for number, _ready in samples}
    assert all(ready for _number, ready in samples)
    assert [pod["spec"]["nodeName"] for pod in await_ready(lab, namespace, 4)] == [spare] * 4


def test_a_reservation_that_would_strand_both_pods_is_refused_by_the_plan(workers, lab, play, namespace):
    pool = workers[:2]
    memory = int(lab.get("nodes", pool[0].name)["status"]["allocatable"]["memory"].removesuffix("Ki"))
    names, before = [node.name for node in pool], [node.state() for node in pool]
    pods = deploy_on_pool(lab, namespace, names, 2, resources={"requests": {"memory": f"{memory * 42 // 100}Ki"}})
    reserve = {"kubelet_kube_reserved": f"memory={memory * 2 // 3}Ki", "eviction_drain": "when_needed"}
    run = play.playbook("headroom.eviction.configure", {"eviction_hosts": names, **reserve})
    assert run.results[-1]["code"] == "no_room", run.output
    assert (uids(lab, namespace), cordoned(lab), [node.state() for node in pool]) == (pods, [], before)
