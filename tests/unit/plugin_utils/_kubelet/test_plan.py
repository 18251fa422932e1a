"""Which files a change writes, for nodes described as data."""

import base64
import json
from dataclasses import replace

import pytest
import yaml
from ansible_collections.headroom.eviction.plugins.module_utils._node.kubelet_facts import (
    OWN_CONFIG_DIR,
    OWN_DROP_IN,
    RECORD,
    KubeletFacts,
    own_unit_file,
)
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.layouts import microk8s
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.observation import Observed
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.plan import plan
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.sources import Sources, files_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from hypothesis import given, settings
from hypothesis import strategies as st

CONFIG, DROP_IN, UNIT = "/k/config.yaml", f"{OWN_CONFIG_DIR}/{OWN_DROP_IN}", own_unit_file("kubelet.service")
HEAD = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"
COMMENTED = (
    HEAD + "# why\nevictionHard:\n  nodefs.available: '12%'  # full disks\n  memory.available: 1Gi\nmaxPods: 9\n"
)
MEMORY = {"evictionHard": {"memory.available": "400Mi"}}


def node(files, version="1.34.3", **facts):
    stored = {
        path: {"content": base64.b64encode(text if isinstance(text, bytes) else text.encode()), "modified": 2}
        for path, text in files.items()
        if text is not None
    }
    fields = {"layout": "kubeadm", "config_file": CONFIG, "started_at": 1, "capacity": {"memory": "16Gi"}, **facts}
    found = KubeletFacts(
        "kubelet.service", "/usr/bin/kubelet $ARGS", False, "n", "id", None, version=version, files=stored
    )
    found = replace(found, **fields)
    return Observed(Sources(found, files_of(found)), "n", None, None, None)


def change(seen, wanted, exclusive=False):
    """The node's files after the plan."""
    after = plan(seen, wanted, exclusive, "auto").after.files
    return {path: content.decode() for path, content in after.items() if content is not None}


def test_on_1_29_the_implicit_defaults_are_written_out_with_a_warning():
    planned = plan(node({CONFIG: HEAD}, "1.29.4"), MEMORY, False, "auto")
    assert yaml.safe_load(planned.writes[CONFIG])["evictionHard"] == {
        "memory.available": "400Mi",
        "nodefs.available": "10%",
        "nodefs.inodesFree": "5%",
        "imagefs.available": "15%",
    }
    assert planned.writes[CONFIG].startswith(HEAD.encode())
    assert [finding.code for finding in planned.warnings] == ["will_not_survive"]


def test_a_value_that_only_the_kubeadm_file_holds_is_no_change_but_a_warning():
    planned = plan(node({CONFIG: COMMENTED}), {"evictionHard": {"memory.available": "1024Mi"}}, False, "auto")
    assert not planned.changed
    assert "kubeadm upgrade" in planned.warnings[0].message


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(
    st.sampled_from(
        [HEAD, COMMENTED, "\ufeff" + COMMENTED.replace("\n", "\r\n"), json.dumps(yaml.safe_load(COMMENTED))]
    ),
    st.sampled_from(["1.29.4", "1.31.4", "1.34.3"]),
    st.lists(
        st.sampled_from(
            [
                MEMORY,
                {"evictionHard": {"pid.available": "100", "nodefs.available": "0%"}},
                {"kubeReserved": {"memory": "1Gi"}, "enforceNodeAllocatable": ["none"]},
                {"evictionMaxPodGracePeriod": 30},
            ]
        ),
        min_size=1,
        max_size=3,
    ),
)
def test_any_run_of_changes_is_idempotent_and_absent_restores_every_byte(text, version, changes):
    files = {CONFIG: text}
    for wanted in changes:
        files = change(node(files, version), wanted)
        assert not plan(node(files, version), wanted, False, "auto").changed
    assert change(node(files, version), {}, exclusive=True) == {CONFIG: text}


def test_absent_keeps_what_others_changed_in_the_file_meanwhile():
    files = change(node({CONFIG: COMMENTED}, "1.29.4"), {**MEMORY, "evictionMaxPodGracePeriod": 30})
    files[CONFIG] = files[CONFIG].replace("12%", "13%").replace("Period: 30", "Period: 45")
    restored = yaml.safe_load(change(node(files, "1.29.4"), {}, exclusive=True)[CONFIG])
    assert restored["evictionHard"] == {"nodefs.available": "13%", "memory.available": "1Gi"}
    assert restored["evictionMaxPodGracePeriod"] == 45


def test_after_an_upgrade_from_1_29_the_next_change_moves_the_settings_to_a_drop_in():
    files = change(
        node(change(node({CONFIG: COMMENTED}, "1.29.4"), MEMORY), "1.30.3"), {"evictionMaxPodGracePeriod": 5}
    )
    assert files.keys() == {CONFIG, DROP_IN, UNIT}
    assert files[CONFIG] == COMMENTED
    assert yaml.safe_load(files[DROP_IN])["evictionHard"] == MEMORY["evictionHard"]


def test_a_changed_exec_start_is_copied_again_without_a_restart():
    files = change(node({CONFIG: HEAD}), MEMORY)
    planned = plan(node(files, exec_start="/opt/kubelet $NEW"), {}, False, "auto")
    assert (list(planned.writes), planned.restart) == ([UNIT], False)
    assert planned.writes[UNIT].endswith(f"ExecStart=/opt/kubelet --config-dir={OWN_CONFIG_DIR} $NEW\n".encode())


def test_the_operators_own_config_dir_takes_over_from_ours():
    files = change(node({CONFIG: HEAD}), MEMORY)
    theirs = node(files, config_dir="/k/d", arguments=[["--config-dir=/k/d", "/etc/default/kubelet"]])
    assert change(theirs, MEMORY).keys() == {CONFIG, f"/k/d/{OWN_DROP_IN}"}


def test_a_later_drop_in_is_named():
    files = {CONFIG: HEAD, "/k/d/zz.conf": HEAD + "evictionHard: {memory.available: 1Gi}"}
    with pytest.raises(EvictionError, match=r"stay 1Gi instead of 400Mi, because of the drop-in /k/d/zz\.conf"):
        change(node(files, config_dir="/k/d", drop_ins=["/k/d/zz.conf"]), MEMORY)


def test_k0s_extra_arguments_stay_text_in_the_unit():
    seen = node({CONFIG: HEAD}, layout="k0s", launcher_arguments=["worker", '--kubelet-extra-args=--a="5%" --b=$X'])
    assert change(seen, MEMORY)[UNIT].endswith(f'--config-dir={OWN_CONFIG_DIR} --a=\\"5%%\\" --b=$$X"\n')


def test_a_flag_is_written_as_one_quoted_argument():
    text = "--v=2\n--eviction-hard 'nodefs.available<8%'\n--eviction-hard=pid.available<9\n--a=b"
    files = change(node({microk8s.ARGUMENTS: text}, layout="microk8s", config_file=None), MEMORY)
    flag = '--eviction-hard="memory.available<400Mi,nodefs.available<8%,pid.available<9"'
    assert files[microk8s.ARGUMENTS] == f"--v=2\n{flag}\n--a=b"


STORED_BY_FORMAT_1 = [
    {
        CONFIG: HEAD,
        DROP_IN: f'# headroom.eviction format 1.\n{HEAD}evictionHard: {{"memory.available": "400Mi"}}\n',
        UNIT: "# headroom.eviction format 1.\n[Service]\nExecStart=\nExecStart=/usr/bin/kubelet\n",
    },
    {
        CONFIG: HEAD + "evictionHard: {memory.available: 400Mi}\n",
        RECORD: json.dumps(
            {
                "format": 1,
                "method": "config_file",
                "path": CONFIG,
                "settings": MEMORY,
                "replaced": {"evictionHard": {}},
                "before": HEAD,
                "after": HEAD + "evictionHard: {memory.available: 400Mi}\n",
            }
        ),
    },
]


@pytest.mark.parametrize("files", STORED_BY_FORMAT_1)
def test_format_1_opens_and_a_newer_one_is_left_alone(files):
    assert node(files).on_disk.settings["evictionHard"]["memory.available"] == "400Mi"
    assert change(node(files), {}, exclusive=True) == {CONFIG: HEAD}
    newer = {
        path: text.replace("format 1", "format 2").replace('"format": 1', '"format": 2') for path, text in files.items()
    }
    with pytest.raises(EvictionError, match="newer release"):
        change(node(newer), {}, exclusive=True)
