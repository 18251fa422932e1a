"""A restart brings in nothing but what was asked, and a node that holds no unread edit is never refused."""

import pytest
from support.node import CONFIG, TEST_UNIT_FILE

CHANGE = {"max_pod_grace_period": 41}
DEFAULTS = "/etc/default/kubelet"
FOLDER = "/etc/kubernetes/kubelet.conf.d"
HEAD = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"
#: Leaves each file with the same meaning.
HARMLESS = (
    f"echo '# a note' >> {CONFIG}; sed -i 's/^syncFrequency: 0s/syncFrequency: 60s/' {CONFIG}; "
    f"echo '# a note' >> {DEFAULTS}; touch {FOLDER} {TEST_UNIT_FILE}"
)


@pytest.fixture
def alone(tmp_path):
    """An environment without cluster access."""
    return {"KUBECONFIG": None, "HOME": str(tmp_path)}


@pytest.fixture
def tuned(kubelet):
    """A kubelet that runs with a flag, a variable, specifiers and a drop-in of the operator's."""
    kubelet.shell("rm -rf /etc/headroom-eviction /etc/systemd/system/kubelet.service.d/zz-headroom-eviction.conf")
    kubelet.write(DEFAULTS, f'KUBELET_EXTRA_ARGS="--max-pods 100 --v=1 --config-dir={FOLDER} "\nGOGC=90\n')
    kubelet.write(f"{FOLDER}/10-pids.conf", HEAD + "podPidsLimit: 4096\n")
    kubelet.write(
        TEST_UNIT_FILE,
        "[Service]\nEnvironment=UNIT=%n\nExecStart=\nExecStart=/usr/bin/kubelet --hostname-override=%H "
        "$KUBELET_KUBECONFIG_ARGS $KUBELET_CONFIG_ARGS $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS\n",
    )
    kubelet.restart()
    return kubelet


def test_edits_of_every_kind_are_named_before_any_restart(tuned):
    tuned.shell(
        f"cp -p {CONFIG} /tmp/dates; sed -i '/^cgroupDriver/d' {CONFIG}; "
        f"printf 'cpuManagerPolicy: static\\nenableServer: false\\nkubeReserved: {{cpu: 100m}}\\n' >> {CONFIG}; "
        f"touch -r /tmp/dates {CONFIG}; rm /tmp/dates {FOLDER}/10-pids.conf; "
        f"sed -i 's/100 --v=1/90/; s/GOGC=90/HTTPS_PROXY=secret/' {DEFAULTS}"
    )
    message = tuned.refuse("unapplied_changes", **CHANGE)
    named = [
        "the removal of cgroupDriver",
        f"cpuManagerPolicy in {CONFIG}",
        f"enableServer in {CONFIG}",
        "kubeReserved[cpu] from unset to 100m",
        "the removal of podPidsLimit",
        f"--max-pods in {DEFAULTS}",
        "the removal of --v",
        f"the variable HTTPS_PROXY in {DEFAULTS}",
        "the removal of the variable GOGC",
    ]
    assert [each for each in named if each not in message] == []
    assert message.partition("If they stop it")[0].count(", ") == len(named) - 1
    assert "secret" not in message


def test_comments_and_respellings_are_no_edits_even_without_cluster_access(tuned, host, alone):
    tuned.shell(HARMLESS)
    assert f"whatever was written to {CONFIG}" in tuned.refuse("unapplied_changes", env=alone, **CHANGE)
    before = tuned.configz()
    assert tuned.must_set(**CHANGE)["node_name"] == tuned.name
    assert tuned.configz() == {**before, "evictionMaxPodGracePeriod": 41}
    assert f"--hostname-override={tuned.name}" in host.process.get(comm="kubelet").args

    tuned.shell(HARMLESS)
    assert tuned.must_set(env=alone, check=True, allow="pods_unchecked", max_pod_grace_period=42)["restarted"]
    tuned.shell(f"rm {FOLDER}/10-pids.conf")
    assert "the removal of podPidsLimit" in tuned.refuse("unapplied_changes", env=alone, max_pod_grace_period=42)


def test_another_binary_of_the_same_version_is_an_edit_and_an_equal_copy_is_none(kubelet):
    try:
        kubelet.shell("cd /usr/bin; mv kubelet kubelet.real; cp kubelet.real kubelet")
        assert kubelet.must_set(check=True, **CHANGE)["restarted"]
        kubelet.shell("echo patched >> /usr/bin/kubelet")
        assert "the program /usr/bin/kubelet" in kubelet.refuse("unapplied_changes", **CHANGE)
    finally:
        kubelet.shell("mv /usr/bin/kubelet.real /usr/bin/kubelet")


def test_a_place_that_the_kubelet_does_not_read_is_refused(kubelet):
    assert "has no --config-dir" in kubelet.refuse("source_not_read", config_dir=FOLDER, **CHANGE)
    kubelet.shell(f"cp {CONFIG} /etc/kubernetes/copy.yaml")
    assert CONFIG in kubelet.refuse("source_not_read", config_file="/etc/kubernetes/copy.yaml", **CHANGE)


def test_a_kubelet_without_configz_is_changed_and_read(kubelet, lab, host):
    kubelet.shell(f"echo 'enableDebuggingHandlers: false' >> {CONFIG}; systemctl restart kubelet")
    kubelet.await_heartbeat()
    assert not lab.configz(kubelet.name)
    kubelet.must_set(kube_reserved={"cpu": "123m"})
    assert lab.get("nodes", kubelet.name)["status"]["allocatable"]["cpu"].endswith("77m")
    assert host.service("kubelet").is_running
    info = kubelet.info()
    assert (info["settings"]["kubeReserved"], info["pending_restart"]) == ({"cpu": "123m"}, False)
    assert "kubelet_unreachable" not in [finding["code"] for finding in info["findings"]]
