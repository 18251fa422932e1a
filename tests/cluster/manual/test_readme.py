"""The README's commands run as they stand, and say little."""

import yaml
from support import manual, workloads
from support.lab import eventually

MOST_LINES = 170
#: The test samples for seconds. In ten minutes, `recommend` says this often that it is still working.
SIGNS_OF_LIFE = 5


def test_its_commands_take_a_pool_from_a_measurement_to_a_proven_policy(
    lab, reader, namespace, spare_the_disk, pressure
):
    loop, *others = (block for block in manual.blocks(manual.ROOT / "README.md") if block.script)
    assert sum(line.startswith("$play ") for line in loop.lines) == 5
    # The workers' journals also hold what other scenarios have evicted.
    reader.inventory("nodes", "pool_web", lab.workers, explain_namespaces=namespace)
    with lab.restored(*lab.workers):
        spare_the_disk(lab.workers)
        here = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": lab.workers}]}
        affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [here]}}}
        lab.apply(workloads.workload(lab, namespace, "web", replicas=len(lab.workers), affinity=affinity))
        workloads.await_ready(lab, namespace, len(lab.workers))
        began = pressure()

        printed = reader.follow(loop)

        wanted = yaml.safe_load((reader.folder / "pool_web.yml").read_text())["eviction_policy"]["kubelet"]
        for node in lab.workers:
            running = lab.configz(node)
            assert (running["evictionHard"], running["systemReserved"]) == (wanted["hard"], wanted["system_reserved"])
            assert not running.get("evictionSoft")
            assert not lab.get("nodes", node)["spec"].keys() & {"unschedulable", "taints"}
        assert pressure() - began
        workloads.await_ready(lab, namespace, len(lab.workers))

        assert len(printed.splitlines()) + SIGNS_OF_LIFE <= MOST_LINES
        # These read every Node, and rightly fail while another scenario holds a kubelet down.
        for block in others:
            assert "web" in eventually(lambda block=block: reader.follow(block, check=False), 240, f"{block} passes")
