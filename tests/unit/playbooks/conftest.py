import pytest
from support.offline_play import run_playbook, simulated_fleet


@pytest.fixture
def fleet(tmp_path):
    with simulated_fleet(tmp_path) as simulated:
        for name in ("cp", "a", "b", "c", "d", "e"):
            simulated.cluster.add_node(name)
        yield simulated


@pytest.fixture
def run(tmp_path, fleet):
    """Takes a playbook's short name or plays, the variables of all hosts, options, and each host's own variables."""

    def playbook(name, variables, *options, env=fleet.env, groups=None, **hosts):
        inventory = {"all": {"vars": variables, "hosts": hosts, "children": groups or {}}}
        name = f"headroom.eviction.{name}" if isinstance(name, str) else name
        return run_playbook(tmp_path, name, inventory, *options, env=env)

    return playbook
