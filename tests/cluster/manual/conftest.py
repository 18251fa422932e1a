"""A reader of the manual, who has a shell on the lab and an empty folder."""

import json
import subprocess

import pytest
import yaml
from support import manual

#: These spare the time that the manual's commands spend only on waiting.
SHORT = {"recommend_period": 3, "recommend_interval": 1, "eviction_soak": 0}
#: The lab's nodes share the host's disk, which may be too full for the thresholds that `recommend` would choose.
DISKS = dict.fromkeys(("nodefs.available", "nodefs.inodesFree", "imagefs.available", "imagefs.inodesFree"), "1%")


class Reader:
    def __init__(self, lab, folder):
        self.lab, self.folder = lab, folder
        folder.mkdir()
        # Ansible's own defaults, whatever the runner of the tests has set.
        self.env = {name: value for name, value in lab.env.items() if not name.startswith("ANSIBLE_")}
        self.env["ANSIBLE_COLLECTIONS_PATH"] = lab.env["ANSIBLE_COLLECTIONS_PATH"]
        everyone = yaml.safe_load((lab.dir / "inventory.yml").read_text())["all"]
        self.variables = {**everyone["vars"], **everyone["children"]["lab"]["vars"], **SHORT}

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    def inventory(self, name, group, hosts, **variables):
        return self.write(name, {group: {"hosts": dict.fromkeys(hosts), "vars": {**self.variables, **variables}}})

    def follow(self, block, check=True):
        """Save a file, or run commands as one script that must succeed, and return all that they print.

        Without `check`, a script that fails gives None.
        """
        if block.file:
            self.write(block.file, block.text)
            return ""
        assert block.language in manual.SHELLS, f"{block} is neither commands nor a named file"
        done = subprocess.run(
            ["bash", "-ec", block.script],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
            check=False,
        )
        print(f"{block}\n{done.stdout}")
        assert done.returncode == 0 or not check, f"{block} failed"
        return None if done.returncode else done.stdout


@pytest.fixture
def reader(lab, tmp_path):
    return Reader(lab, tmp_path / "first-pool")


@pytest.fixture
def spare_the_disk(lab, play):
    def spare(nodes):
        disk = lab.stats(nodes[0])["node"]["fs"]
        if disk["availableBytes"] < disk["capacityBytes"] / 4:
            task = {"headroom.eviction.kubelet_eviction": {"hard": DISKS}}
            assert play.playbook([{"hosts": nodes, "gather_facts": False, "tasks": [task]}]).ok

    return spare


@pytest.fixture
def pressure(lab):
    """Gives each time that a worker's kubelet has reported evicting for memory. Its counters go with a restart."""

    def reports():
        events = lab.items("events", "default", fields="reason=EvictionThresholdMet")
        ours = (
            each for each in events if each["involvedObject"]["name"] in lab.workers and "memory" in each["message"]
        )
        return {(each["metadata"]["uid"], each.get("count")) for each in ours}

    return reports
