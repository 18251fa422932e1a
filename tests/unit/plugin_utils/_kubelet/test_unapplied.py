"""What a restart would bring in besides the task's settings, on a kubelet that systemd starts."""

import json
import os
from dataclasses import replace
from pathlib import Path

import pytest
from ansible_collections.headroom.eviction.plugins.module_utils._node.kubelet_facts import OWN_CONFIG_DIR
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.observation import Observed
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.plan import plan, unapplied_changes
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.sources import Sources, files_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from support.surveyed_node import HEAD, SurveyedNode

STOCK = json.loads(Path(__file__).with_name("stock_node.json").read_text())
CONFIG, CONFIGZ = STOCK["config"], {**STOCK["configz"], "podPidsLimit": 4096, "maxPods": 100}
UNIT = "[Service]\nEnvironmentFile=-~/env\nExecStart=~/bin/kubelet --config=~/k/config.yaml --config-dir=~/k/d $ARGS\n"
ARGS = "--provider-id=kind://node --max-pods 100"
FILES = {
    "~/bin/kubelet": "ELF",
    "~/lib/kubelet.service": UNIT,
    "~/env": f"ARGS={ARGS}\nGOGC=90\n",
    "~/k/config.yaml": CONFIG,
    "~/k/d/sub/10.conf": HEAD + "podPidsLimit: 4096\n",
}
GRACE = {"evictionMaxPodGracePeriod": 5}


@pytest.fixture
def node(tmp_path, monkeypatch):
    found = SurveyedNode(tmp_path, monkeypatch)
    found.write(FILES)
    words = ("~/bin/kubelet", "--config=~/k/config.yaml", "--config-dir=~/k/d", *ARGS.split())
    found.start(*words, variables={"ARGS": ARGS, "GOGC": "90", "LANG": "C"})
    return found


def config(old, new):
    assert old in CONFIG
    return {"~/k/config.yaml": CONFIG.replace(old, new) if old else CONFIG + new}


def env(arguments, more="GOGC=90"):
    return {"~/env": f"ARGS={arguments}\n{more}\n"}


EDITS = [
    (config("cgroupDriver: systemd\n", ""), "the removal of cgroupDriver"),
    (config("failSwapOn: false\n", ""), "the removal of failSwapOn"),
    (config("rotateCertificates: true\n", ""), "the removal of rotateCertificates"),
    (config("", "topologyManagerPolicy: restricted\n"), "topologyManagerPolicy in ~/k/config.yaml"),
    (config("", "enableServer: false\n"), "enableServer in ~/k/config.yaml"),
    (config("", "registryPullQPS: 0\n"), "registryPullQPS in ~/k/config.yaml"),
    (config("", "featureGates: {Any: false}\n"), "featureGates in ~/k/config.yaml"),
    (config("    clientCAFile: /etc/kubernetes/pki/ca.crt\n", ""), "authentication in ~/k/config.yaml"),
    (config("- 10.96.0.10\n", "- 10.96.0.10\n- 10.96.0.11\n"), "clusterDNS in ~/k/config.yaml"),
    (config("", "kubeReserved: {cpu: 1m}\n"), "kubeReserved[cpu] from unset to 1m by the file ~/k/config.yaml"),
    (config("  nodefs.available: 0%\n", ""), "evictionHard[nodefs.available] from 0% to unset"),
    ({"~/k/d/sub/10.conf": None}, "the removal of podPidsLimit"),
    ({"~/k/d/20.conf": HEAD + "READONLYPORT: 1\n"}, "readOnlyPort in ~/k/d/20.conf"),
    (env(ARGS.replace("100", "90")), "--max-pods in ~/env"),
    (env(f"{ARGS} --any=1"), "--any in ~/env"),
    (env(ARGS, ""), "the removal of the variable GOGC"),
    (env(ARGS, "GOGC=91"), "the variable GOGC in ~/env"),
    ({"~/lib/service.d/a.conf": "[Service]\nEnvironment=A=1"}, "the variable A in ~/lib/service.d/a.conf"),
    ({"~/etc/kubelet.service": UNIT + "UnsetEnvironment=GOGC"}, "the removal of the variable GOGC"),
    ({"~/lib/kubelet.service": UNIT + "EnvironmentFile=~/gone"}, "the missing ~/gone"),
    ({"~/bin/kubelet": "ELF, patched"}, "the program ~/bin/kubelet"),
]
NO_EDITS = [
    FILES,
    config("", "# a note\nnoSuchField: 1\n"),
    config("\n", "\r\n"),
    config("syncFrequency: 0s", "syncFrequency: 60s"),
    config("  flushFrequency: 0\n", "  flushFrequency: 5000000000\n"),
    config("", "enableServer: true\nmaxPods: 7\npodPidsLimit: 1\nport: 0\n"),
    {"~/k/d/20.conf": HEAD + "authentication: {webhook: {enabled: true}}\n", "~/k/d/notes.txt": "maxPods: ["},
    env("--max_pods=100 --provider-id kind://node", "# a note\nGOGC='90'\nEMPTY=\nLANG=de_DE"),
]


@pytest.mark.parametrize(("edit", "named"), EDITS, ids=[named for _edit, named in EDITS])
def test_an_edit_is_named_by_configz_or_by_memory_and_never_passes_without_either(node, edit, named):
    node.remember()
    node.write(edit)
    for path in filter(os.path.exists, map(node.at, edit)):
        os.utime(path, (1, 1))
    assert node.unread(None, GRACE) == [named]
    os.remove(node.at("~/run/started.json"))
    assert node.unread(CONFIGZ, GRACE) == [named]
    assert node.unread(None, GRACE)


@pytest.mark.parametrize("edit", NO_EDITS)
def test_what_keeps_the_meaning_is_no_edit(node, edit):
    node.remember()
    node.write(edit)
    assert node.unread(None, GRACE) == []
    os.remove(node.at("~/run/started.json"))
    assert node.unread(CONFIGZ, GRACE) == []


def test_an_untouched_node_passes_in_one_round_trip_whatever_else_its_kubelet_reports(node):
    assert node.unread() == node.unread({**CONFIGZ, "aFieldOfTheFuture": 7}) == []
    assert node.round_trips == 1


def test_with_nothing_to_go_by_a_touch_counts_and_a_note_of_another_process_is_no_help(node):
    node.remember()
    node.start(*node.processes[100]["words"], variables={"GOGC": "90"})
    node.write(config("", ""))
    assert node.unread() == ["whatever was written to ~/k/config.yaml"]


def test_an_edit_made_before_the_note_is_not_taken_for_what_the_kubelet_read(node):
    node.write(config("", "enableServer: false\n"))
    node.remember()
    assert node.unread(CONFIGZ) == ["enableServer in ~/k/config.yaml"]


def test_a_link_that_points_to_an_older_file_is_an_edit(node):
    node.write({"~/old.yaml": CONFIG + "enableServer: false\n"})
    node.start(*node.processes[100]["words"], variables={"GOGC": "90"})
    os.remove(node.at("~/k/config.yaml"))
    os.symlink(node.at("~/old.yaml"), node.at("~/k/config.yaml"))
    assert node.unread(CONFIGZ) == ["enableServer in ~/k/config.yaml"]


def test_an_unread_eviction_setting_passes_once_the_task_asks_for_it(node):
    node.write(config("", "kubeReserved: {cpu: 1m}\n"))
    assert node.unread(CONFIGZ, {"kubeReserved": {"cpu": "1m"}}) == []
    assert node.unread(CONFIGZ, {"kubeReserved": {"cpu": "2m"}}) == []
    assert len(node.unread(CONFIGZ, {"kubeReserved": {"memory": "1Gi"}})) == 1


def test_a_value_that_our_own_flag_would_move_must_be_asked_for(node):
    node.write(
        {"~/lib/kubelet.service": UNIT.replace(" --config-dir=~/k/d", ""), **config("", "enforceNodeAllocatable: []")}
    )
    node.start("~/bin/kubelet", "--config=~/k/config.yaml", *ARGS.split(), variables={"GOGC": "90"})
    assert node.unread(None, GRACE) == ["enforceNodeAllocatable from [] to ['pods'] by the default"]
    assert node.unread(None, {**GRACE, "enforceNodeAllocatable": ["none"]}) == []


def test_a_removed_flag_an_upgrade_and_a_variable_of_systemds_own(node):
    node.write(env("--max-pods 100"))
    node.version, node.inherited = "v1.35.0", "PATH=/bin\nHTTP_PROXY=$'a b'\n"
    assert node.unread(CONFIGZ) == [
        "the upgrade from v1.34.3 to the installed 1.35.0",
        "the variable HTTP_PROXY in systemd's own environment",
        "the removal of --provider-id",
    ]


def test_a_kubelet_that_is_down_has_nothing_to_lose(node):
    node.write(config("", "enableServer: false\n"))
    node.processes = {}
    assert node.unread() == []


@pytest.mark.parametrize("given", [{"config_dir": "~/k"}, {"config_dir": "~/typo"}, {"config_file": "~/env"}])
def test_a_source_must_be_one_that_the_kubelet_reads(node, given):
    with pytest.raises(EvictionError, match="which is something else") as caught:
        node.observe(**given)
    assert caught.value.code == "source_not_read"


def test_another_path_to_the_same_place_is_a_source(node):
    os.symlink(node.at("~/k"), node.at("~/link"))
    node.start(*node.processes[100]["words"], variables={"GOGC": "90"})
    where = {"config_file": "~/link/config.yaml", "config_dir": "~/link/d"}
    assert node.observe(**where).facts.drop_ins == [node.at("~/link/d/sub/10.conf")]
    assert node.unread(**where) == []


def test_a_folder_that_our_flag_would_bring_to_life_is_named(node):
    facts = replace(node.observe().facts, config_dir=None, drop_ins=[f"{OWN_CONFIG_DIR}/10-left.conf"])
    facts.arguments = [each for each in facts.arguments if "--config-dir" not in each[0]]
    facts.running_arguments = [word for word, _origin in facts.arguments]
    files = {**files_of(facts), facts.drop_ins[0]: (HEAD + "enableServer: false").encode()}
    seen = Observed(Sources(facts, files), "n", None, None, None)
    (finding,) = unapplied_changes(seen, plan(seen, GRACE, False, "auto"))
    assert f"enableServer, as the change alters whether {facts.drop_ins[0]} is read" in finding.message


@pytest.mark.parametrize(
    ("written", "running"),
    [
        ("volumePluginDir: ./plugins", {"volumePluginDir": "/var/lib/kubelet/plugins"}),
        ("staticPodURLHeader: {A: [b]}", {"staticPodURLHeader": {"A": ["<masked>"]}}),
        ("maxParallelImagePulls: 3", {"maxParallelImagePulls": 3, "serializeImagePulls": False}),
        ("registerWithTaints: [{key: a, value: ''}]", {"registerWithTaints": [{"key": "a", "timeAdded": None}]}),
        ("", {"crashLoopBackOff": {"maxContainerRestartPeriod": "5m0s"}}),
    ],
)
def test_what_the_kubelet_works_out_by_itself_is_no_edit(node, written, running):
    node.write(config("", written))
    assert node.unread({**CONFIGZ, **running}) == []


@pytest.mark.parametrize(("version", "running"), [("v1.31.4", "0s"), ("v1.34.3", "20s")])
def test_a_zero_in_a_drop_in_means_the_default_only_from_1_32(node, version, running):
    node.version = version
    node.write({"~/k/d/20.conf": HEAD + "httpCheckFrequency: 0s"})
    assert [each for each in node.unread({**CONFIGZ, "httpCheckFrequency": running}) if "upgrade" not in each] == []
