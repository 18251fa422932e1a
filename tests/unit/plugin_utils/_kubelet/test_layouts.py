"""Each distribution, from the node's files to what its kubelet would start with."""

import base64
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ansible_collections.headroom.eviction.plugins.module_utils._node.kubelet_facts import Survey
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.distributions import interpret, layouts
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.layouts.microk8s import ARGUMENTS
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.fields import FIELDS
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.observation import Observed
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.plan import plan, unapplied_changes
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.sources import Sources, files_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from support.surveyed_node import HEAD, SurveyedNode

PLUGINS = Path(__file__).resolve().parents[4] / "plugins"
MEMORY = {"evictionHard": {"memory.available": "400Mi"}}
FOLDER = "~/data/agent/etc/kubelet.conf.d"
BUILT_IN = {"imagefs.available": "5%", "nodefs.available": "5%"}
DEFAULTS = HEAD + f"evictionHard: {BUILT_IN}\nfileCheckFrequency: 20s\nsyncFrequency: 1m0s\n"
DEFAULTS += "streamingConnectionIdleTimeout: 4h0m0s\n"
#: Without --config a kubelet has these from the defaults of its flags.
CONFIGZ = {
    "evictionHard": BUILT_IN,
    **{name: field.default for name, field in FIELDS.items() if field.default is not None},
    "authentication": {"anonymous": {"enabled": True}},
    "authorization": {"mode": "AlwaysAllow"},
    "fileCheckFrequency": "20s",
    "syncFrequency": "1m0s",
    "streamingConnectionIdleTimeout": "4h0m0s",
}


@pytest.fixture
def node(tmp_path, monkeypatch):
    return SurveyedNode(tmp_path, monkeypatch)


def rancher(node, files, name="k3s", line="agent -c ~/c.yaml -d ~/data", variables="", generated=None):
    """The launcher writes its files after it has started, and hides its arguments."""
    node.unit = f"{name}-agent.service"
    unit = f"[Service]\nEnvironment={variables}\nExecStart=~/{name} {line}\n"
    node.write({f"~/{name}": "ELF", f"~/lib/{node.unit}": unit, **files})
    node.start(f"~/{name} agent")
    node.write({f"{FOLDER}/00-{name}-defaults.conf": DEFAULTS} if generated is None else generated)
    node.tick()


@pytest.mark.parametrize(
    ("name", "arguments", "running"),
    [
        ("rke2", [], {"fileCheckFrequency": "5s", "syncFrequency": "30s", "volumePluginDir": "/var/lib/kubelet/v"}),
        ("k3s", ["streaming-connection-idle-timeout=5m"], {"streamingConnectionIdleTimeout": "5m0s"}),
    ],
)
def test_flags_that_beat_the_generated_defaults_are_no_edit(node, name, arguments, running):
    rancher(node, {"~/c.yaml": f"kubelet-arg: {arguments}"}, name)
    assert node.unread(None, MEMORY) == []
    node.write({f"{FOLDER}/50.conf": HEAD})
    assert node.unread({**CONFIGZ, **running}, MEMORY) == []


@pytest.mark.parametrize(
    ("line", "variables", "text"),
    [
        ("agent -c ~/c.yaml -d ~/data", "", ""),
        ("agent --config=~/c.yaml --data-dir=~/data", "", "data-dir: ~/overridden"),
        ("agent", "RKE2_CONFIG_FILE=~/c.yaml RKE2_DATA_DIR=~/data", ""),
        ("agent -c ~/ignored.yaml", "RKE2_CONFIG_FILE=~/c.yaml", '{\n  "data-dir": "~/data"\n}'),
        ("agent -c ~/c.yaml", "RKE2_DATA_DIR=~/unused", "# ours\r\nd: '~/data/'\r\n"),
    ],
)
def test_the_data_folder_and_config_file_are_found_however_they_are_named(node, line, variables, text):
    rancher(node, {"~/c.yaml": text}, "rke2", line, variables)
    seen = node.observe()
    assert list(plan(seen, MEMORY, False, "auto").writes) == [node.at(f"{FOLDER}/99-headroom-eviction.conf")]
    assert seen.facts.kubeconfig == node.at("~/data/agent/kubelet.kubeconfig")
    assert seen.facts.log_file == node.at("~/data/agent/logs/kubelet.log")
    assert node.round_trips == (2 if "d: " in text else 1)


def test_what_is_copied_at_each_start_is_read_from_its_original(node):
    soft, pids = HEAD + "kubeReserved: {cpu: 1m}\n", HEAD + "podPidsLimit: 9\n"
    files = {"~/c.yaml": "kubelet-arg:\n- config=~/k.yaml\n- --config-dir=~/d", "~/k.yaml": soft, "~/d/a.conf": pids}
    copies = {f"{FOLDER}/10-cli-config.conf": soft, f"{FOLDER}/20-cli-config-dir/a.conf": pids}
    rancher(node, files, generated={**copies, f"{FOLDER}/00-k3s-defaults.conf": DEFAULTS})
    configz = {**CONFIGZ, "kubeReserved": {"cpu": "1m"}, "podPidsLimit": 9}
    assert (node.unread(), node.round_trips) == ([], 1)
    node.write({"~/d/a.conf": None})  # Its copy stays, and is still read.
    assert node.unread(configz) == []
    node.write({"~/k.yaml": soft + "maxPods: 7\n"})
    assert node.unread(configz) == ["maxPods in ~/k.yaml"]
    node.write({"~/k.yaml": None})
    with pytest.raises(EvictionError, match=r"k\.yaml does not exist"):
        node.unread(configz)


@pytest.mark.parametrize(
    ("first", "second", "hard"),
    [
        ("kubelet-arg: eviction-hard=pid.available<9", "", {"pid.available": "9"}),
        ("kubelet-arg: eviction-hard+=nodefs.available<9%", "", {**BUILT_IN, "nodefs.available": "9%"}),
        ("kubelet-arg: eviction-hard-=nodefs.available<9%", "", BUILT_IN),
        ("kubelet-arg: eviction-hard=pid.available<9", "kubelet-arg: [v=1]", BUILT_IN),
        (
            "kubelet-arg: eviction-hard=pid.available<9",
            "kubelet-arg+: [--eviction-hard=nodefs.available<9%]",
            {"pid.available": "9", "nodefs.available": "9%"},
        ),
    ],
)
def test_before_drop_ins_flags_are_replaced_or_added_to_and_a_change_keeps_them(node, first, second, hard):
    rancher(node, {"~/c.yaml": first, "~/c.yaml.d/50.YML": second}, generated={})
    planned = plan(node.observe(), MEMORY, False, "auto")
    assert planned.review.settings["evictionHard"] == {**hard, "memory.available": "400Mi"}
    assert node.at("~/c.yaml.d/99-headroom-eviction.yaml") in planned.writes


def test_the_launchers_own_settings_are_held_against_its_annotation(node):
    text = "token: secret\nnode-name: n1\nselinux: true\nkubelet-arg: [--v=1]\n"
    rancher(node, {"~/c.yaml": text})
    words = ["agent", "--token", "********", "--node-name", "n1", "--selinux", "true", "--kubelet-arg", "--v=1"]
    annotations = {"k3s.io/node-args": node.at(json.dumps([*words, "-c", "~/c.yaml", "-d", "~/data"]))}
    seen = node.observe()
    assert seen.sources.layout.node_name(seen.facts, seen.sources.files) == "n1"
    node.write({"~/c.yaml": text + "# a note\n"})
    assert node.unread(CONFIGZ, annotations=annotations) == []
    assert node.unread(CONFIGZ) == ["whatever was written to ~/c.yaml"]
    node.write({"~/c.yaml": text.replace("v=1", "v=2")})
    assert node.unread(CONFIGZ, annotations=annotations) == ["kubelet-arg in the configuration of k3s"]
    node.write({"~/c.yaml": None})
    assert len(node.unread(CONFIGZ, annotations=annotations)) == 4


def test_a_launcher_that_hides_its_start_is_judged_by_memory_or_by_dates(node):
    rancher(node, {"~/c.yaml": "token: a"}, variables="A=1")
    node.remember()
    unit = node.read("~/lib/k3s-agent.service")
    node.write({"~/lib/k3s-agent.service": unit + "# a note\n", "~/k3s": "ELF", "~/c.yaml": "token: 'a'"})
    assert node.unread() == []
    node.write({"~/lib/k3s-agent.service": unit.replace("A=1", "A=2"), "~/k3s": "newer", "~/c.yaml": "token: b"})
    assert node.unread() == ["~/k3s", "the variable A", "token in the configuration of k3s"]
    node.write({"~/run/started.json": "{"})
    assert node.unread() == [f"whatever was written to ~/{path}" for path in ("k3s", "lib/k3s-agent.service", "c.yaml")]


def test_k0s_generates_its_config_file_and_shows_its_own_arguments(node):
    node.unit = "k0sworker.service"
    unit = "[Service]\nExecStart=~/k0s worker --labels=a=1\n"
    node.write({"~/k0s": "ELF", "~/kubelet": "ELF", "~/lib/k0sworker.service": unit})
    node.start("~/k0s", "worker", "--labels=a=1", child=["~/kubelet", "--config", "~/generated.yaml"])
    node.write({"~/generated.yaml": HEAD})
    assert (node.unread(None, MEMORY), node.observe().facts.supervised) == ([], True)
    with pytest.raises(EvictionError, match="not generated at each start"):
        plan(node.observe(), MEMORY, False, "config_file")
    node.write({"~/lib/k0sworker.service": unit.replace("a=1", "a=2"), "~/kubelet": "newer"})
    assert node.unread() == ["the program ~/kubelet", "--labels in ~/lib/k0sworker.service"]


def test_a_wrapper_is_never_run_and_needs_a_running_kubelet(node):
    node.unit = "agent.service"
    node.write({"~/run.sh": "#!/bin/sh", "~/kubelet": "ELF", "~/lib/agent.service": "[Service]\nExecStart=~/run.sh"})
    node.write({"~/k.yaml": HEAD})
    with pytest.raises(EvictionError, match="none of the units"):
        node.observe()
    with pytest.raises(EvictionError, match="none is running"):
        node.observe(service="agent")
    node.start("~/kubelet", "--config=~/k.yaml", "--root-dir=~/root", variables={"SHLVL": "1"})
    seen = node.observe(service="agent")
    assert (seen.facts.layout, seen.facts.root_dir, node.round_trips) == ("wrapper", node.at("~/root"), 1)
    assert node.at("~/k.yaml") in plan(seen, MEMORY, False, "auto").writes
    assert not seen.facts.supervised
    assert node.unread(service="agent") == []


@pytest.mark.parametrize(
    ("path", "layout"),
    [
        ("kubeadm-flags.env", "kubeadm"),
        ("etc/kubernetes/kubelet.env", "kubespray"),
        ("etc/eks/e", "eks"),
        ("e", "systemd"),
    ],
)
def test_units_are_told_apart_by_their_environment_files(node, path, layout):
    node.write({"~/lib/kubelet.service": f"[Service]\nEnvironmentFile=-~/{path}\nExecStart=~/kubelet"})
    assert node.observe().facts.layout == layout


def test_under_a_drop_in_that_would_override_ours_the_config_file_is_edited(node):
    later = "[Service]\nWorkingDirectory=~\nExecStart=\nExecStart=~/kubelet --config k.yaml"
    node.write({"~/lib/kubelet.service": "", "~/etc/kubelet.service.d/zzz.conf": later, "~/k.yaml": HEAD})
    assert node.at("~/k.yaml") in plan(node.observe(), MEMORY, False, "auto").writes


@pytest.mark.parametrize(("written_at", "unread"), [(12, False), (30, True)])
def test_microk8s_adjusts_its_arguments_while_it_starts_and_overwrites_them_on_a_join(written_at, unread):
    texts = {
        ARGUMENTS: "# ours\n--config '${SNAP_DATA}/k.yaml'\n--root-dir=$SNAP_COMMON/k\n",
        "/snap/microk8s/current/meta/snap.yaml": "name: microk8s\nversion: v1.33.1\n",
        "/var/snap/microk8s/current/k.yaml": HEAD,
    }
    survey = Survey("snap.microk8s.daemon-kubelite.service", "", [["/usr/bin/snap", "unit"]], serving_since=20)
    survey.main, survey.changed_at = {"pid": 1, "started_at": 10, "command_line": []}, {ARGUMENTS: written_at}
    survey.files = {path: {"content": base64.b64encode(text.encode())} for path, text in texts.items()}
    survey.files.update(dict.fromkeys(interpret(survey, {})[1]))
    facts = interpret(survey, {})[0]
    seen = Observed(Sources(facts, files_of(facts)), "n", None, None, None)
    assert (facts.version, facts.root_dir) == ("1.33.1", "/var/snap/microk8s/common/k")
    assert any(unapplied_changes(seen)) == unread
    assert "microk8s join or leave" in plan(seen, MEMORY, False, "auto").warnings[0].message


NEW_DISTRIBUTION = """
from .base import Layout, search

class Acme(Layout):
    name, units = "acme", ("acme-node",)
    search = search("/acme$", asks_version=True)

    def describe(self, facts, disk):
        facts.config_file = disk.survey.program + ".yaml"

    def can_add_flag(self, facts):
        return False
"""
ON_AN_ACME_NODE = f"""
import sys, pytest
from support.surveyed_node import SurveyedNode, plan
node = SurveyedNode(sys.argv[1], pytest.MonkeyPatch())
node.unit = "acme-node.service"
node.write({{"~/lib/acme-node.service": "[Service]\\nExecStart=~/acme", "~/acme.yaml": {HEAD!r}}})
seen = node.observe()
print(seen.facts.layout, plan(seen, {MEMORY}, False, "auto").writes[node.at("~/acme.yaml")])
"""


def test_a_new_distribution_is_one_file(tmp_path):
    copy = tmp_path / "ansible_collections/headroom/eviction/plugins"
    shutil.copytree(PLUGINS, copy)
    (copy / "plugin_utils/_kubelet/layouts/acme.py").write_text(NEW_DISTRIBUTION)
    command = [sys.executable, "-c", ON_AN_ACME_NODE, str(tmp_path)]
    output = subprocess.check_output(command, env={"PYTHONPATH": f"{tmp_path}:{PLUGINS.parent}/tests"}, text=True)
    assert re.match("acme .*400Mi", output)


def test_no_code_outside_the_layouts_asks_which_one_it_has():
    names = "|".join(layouts().keys() - {"systemd"})  # That is also a cgroup driver.
    asks = re.compile(rf"""\.layout (==|!=|in|not in) |["']({names})["']""")
    folders = (PLUGINS / "module_utils", PLUGINS / "plugin_utils/_kubelet")
    sources = [
        path for folder in folders for path in folder.rglob("*.py") if path.parent.name not in ("layouts", "model")
    ]
    assert [path.name for path in sources if asks.search(path.read_text())] == []


def test_behind_a_program_that_only_hands_over_it_is_the_kubelets_binary_that_counts(node):
    unit = "[Service]\nExecStart=~/taskset 1 ~/kubelet --config=~/k.yaml"
    node.write({"~/taskset": "ELF", "~/kubelet": "ELF", "~/k.yaml": HEAD, "~/lib/kubelet.service": unit})
    node.start("~/kubelet", "--config=~/k.yaml")
    node.write({"~/taskset": "newer", "~/kubelet": "newer"})
    assert node.unread() == ["the program ~/kubelet"]
