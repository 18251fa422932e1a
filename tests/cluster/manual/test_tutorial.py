"""The tutorial, from its first command to its last. One worker is the lab, and another the reader's own pool."""

import yaml
from support import manual, workloads
from support.node import Node

BLOCKS = [block for block in manual.blocks(manual.ROOT / "docs/tutorial.md") if block.script]


def test_it_leads_from_the_lab_to_a_first_pool(lab, play, reader, spare_the_disk, pressure):
    trial, own = (Node(lab, play, name) for name in lab.workers[:2])
    steps = iter(BLOCKS)

    def follow(*headings):
        blocks = [next(steps) for _ in headings]
        assert tuple(block.heading for block in blocks) == headings
        return "".join(map(reader.follow, blocks))

    with lab.restored(trial.name, own.name):
        untouched, configured = trial.state(), trial.configz()
        reader.write(".lab/env", (lab.dir / "env").read_text())
        follow("Start a lab")
        reader.env["ANSIBLE_INVENTORY"] = str(reader.inventory(".lab/inventory.yml", "workers", [trial.name]))

        assert "no_memory_threshold" in follow("See what is in force")
        assert "500Mi" in follow("Write a policy", "Write a policy")
        assert trial.state() == untouched

        follow("Apply it")
        assert (trial.hard()["memory.available"], trial.configz()["systemReserved"]["memory"]) == ("500Mi", "256Mi")

        before = pressure()
        assert "drill" in follow("Watch an eviction").rpartition("PLAY RECAP")[0].rpartition("PLAY RECAP")[2]
        assert pressure() - before

        assert "B left" in follow(*["Use it in a play of your own"] * 2)
        assert (trial.files(), trial.configz()) == (untouched[1], configured)

        # The lab's nodes have no SSH, so they keep their own connection.
        del reader.env["ANSIBLE_INVENTORY"]
        reader.write(f"inventory/host_vars/{own.name}.yml", {**reader.variables, "ansible_host": own.name})
        spare_the_disk([own.name])
        with workloads.labelled(lab, own.name, "pool", "web"):
            assert f"@pool_web:\n  |  |--{own.name}" in follow(*["Your first pool"] * 2)
            untouched = own.state()
            follow("Your first pool")
            assert own.state() == untouched
            follow("Your first pool")
        policy = yaml.safe_load((reader.folder / "inventory/group_vars/pool_web.yml").read_text())["eviction_policy"]
        assert own.hard() == policy["kubelet"]["hard"]
    assert list(steps) == []
