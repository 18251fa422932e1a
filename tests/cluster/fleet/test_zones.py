"""A rollout takes one zone at a time."""

from contextlib import ExitStack
from itertools import groupby

from support.sampling import sampled
from support.workloads import labelled


def test_no_two_zones_are_in_flight_at_once_and_each_policy_has_a_canary(workers, lab, play, namespace):
    zones = {node.name: "ab"[number % 2] for number, node in enumerate(workers)}
    special = workers[5]

    def restarting():
        return {lease["spec"]["holderIdentity"].partition("/")[0] for lease in lab.items("leases", namespace)}

    variables = {
        "eviction_hosts": list(zones),
        "eviction_zone_label": "example.com/rack",
        "eviction_batch_size": "100%",
        "kubelet_lease_namespace": namespace,
        "kubelet_max_pod_grace_period": f"{{{{ 42 if inventory_hostname == '{special.name}' else 41 }}}}",
    }
    with ExitStack() as stack:
        for name, zone in zones.items():
            stack.enter_context(labelled(lab, name, "example.com/rack", zone))
        with sampled(restarting) as samples:
            run = play.playbook("headroom.eviction.configure", variables)
    assert run.ok, run.output
    assert [node.configz()["evictionMaxPodGracePeriod"] for node in workers] == [41] * 5 + [42]
    assert set().union(*samples) == set(zones)
    assert max(map(len, samples)) == 2
    assert [sample for sample in samples if len({zones[name] for name in sample}) > 1] == []

    # The nodes share a kernel, and so this clock.
    started = "systemctl show --value -p ExecMainStartTimestampMonotonic kubelet"
    order = [node.name for node in sorted(workers, key=lambda node: int(node.shell(started)))]
    assert order[:2] == [workers[0].name, special.name]
    assert [zone for zone, _names in groupby(order[2:], zones.get)] == ["a", "b"]
    assert "Batch 4 of 4, workers in zone b. Done so far: 4 of 6 hosts." in run.output
