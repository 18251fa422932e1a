"""The short part, which `make test` runs. The other files are left to `make soak`."""


def test_the_machine_is_what_containers_are_not(machine):
    facts = machine.shell("stat -fc %T /sys/fs/cgroup; stat -c %d / /var/lib/containerd; ip route show default")
    cgroups, root_disk, image_disk = facts.split()
    assert (cgroups, root_disk != image_disk) == ("cgroup2fs", True)
    assert machine.hard()["memory.available"] == "100Mi"


def test_a_change_over_ssh_without_pipelining(machine):
    """That is Ansible's default, under which a module is copied to the node before sudo runs it."""
    change = {"headroom.eviction.kubelet_eviction": {"hard": "memory.available<250Mi"}}
    plays = [{"hosts": machine.name, "gather_facts": False, "tasks": [change]}]

    def copies():
        return machine.shell("journalctl -q -t sudo -o cat").count("/AnsiballZ_")

    before = copies()
    with machine.restored():
        run = machine.play.playbook(plays, {"ansible_pipelining": False})
        assert run.ok, run.output
        assert machine.hard()["memory.available"] == "250Mi"
        assert machine.is_settled()
    assert copies() > before
    assert not machine.shell("find /home/ops -name 'AnsiballZ_*'")
