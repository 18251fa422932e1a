"""What kubelet_eviction refuses. After each refusal the kubelet's process and files are as they were."""

import json
import socket

import pytest
from support.lab import eventually
from support.node import CONFIG, DROP_IN

MI = 2**20
CHANGE = {"hard": {"memory.available": "900Mi"}}


@pytest.mark.parametrize(
    ("options", "code", "named"),
    [
        pytest.param({"hard": {"memory.available": "500m"}}, "invalid_value", "500Mi", id="half_a_byte"),
        pytest.param({"hard_control_plane": {}}, "invalid_option", "hard_control_plane", id="unknown_option"),
        pytest.param(
            {"soft": {"memory.available": "2Gi"}}, "soft_without_grace_period", "memory.available", id="no_grace_period"
        ),
        pytest.param(
            {"kube_reserved": {"memory": "64Ti"}}, "reserved_above_capacity", "kubeReserved", id="over_capacity"
        ),
        pytest.param({"node_name": "nobody", **CHANGE}, "node_not_found", "nobody", id="unknown_node"),
    ],
)
def test_bad_input(kubelet, options, code, named):
    assert named in kubelet.refuse(code, **options)


def test_another_machines_node(kubelet, lab):
    assert lab.control_plane in kubelet.refuse("wrong_node", node_name=lab.control_plane, **CHANGE)


def test_an_unreachable_api_server(kubelet):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        host = f"https://127.0.0.1:{unused.getsockname()[1]}"
        assert host in kubelet.refuse("api_unreachable", host=host, **CHANGE)


def test_a_missing_permission(kubelet, lab, namespace):
    token = lab.kubectl("-n", namespace, "create", "token", "default").strip()
    message = kubelet.refuse("forbidden", api_key=token, **CHANGE)
    assert "nodes" in message
    assert token not in message


def test_a_flag_that_would_shadow_the_value(kubelet):
    kubelet.write(
        "/etc/default/kubelet", 'KUBELET_EXTRA_ARGS="--eviction-hard=imagefs.available<5%,nodefs.available<5%"\n'
    )
    message = kubelet.refuse("shadowed_by_flag", hard={"nodefs.available": "12%"})
    assert "would stay 5%" in message
    assert "--eviction-hard in /etc/default/kubelet" in message


def test_someone_elses_unapplied_edit_that_no_rollback_could_undo(kubelet):
    kubelet.shell(f"echo 'featureGates: {{NoSuchGate: true}}' >> {CONFIG}")
    kubelet.write("/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--no-such-flag=secret\n")
    message = kubelet.refuse("unapplied_changes", **CHANGE)
    assert f"--no-such-flag in /etc/default/kubelet, featureGates in {CONFIG}" in message
    assert "secret" not in message


def test_a_file_over_one_mebibyte(kubelet):
    kubelet.shell(f"yes '# padding' | head -c 1100000 >> {CONFIG}")
    assert CONFIG in kubelet.refuse("file_too_large", **CHANGE)


def test_allocatable_below_what_the_pods_request_or_use(kubelet, lab, namespace):
    hog = "/bin/busybox dd if=/dev/zero bs=200M count=1 | /bin/busybox sleep 3600"
    lab.start(
        lab.pod(namespace, "asks", kubelet.name, resources={"requests": {"memory": "1Gi"}}),
        lab.pod(namespace, "uses", kubelet.name, hog),
    )
    eventually(lambda: lab.pods_memory(kubelet.name) > 200 * MI)
    allocatable = int(lab.get("nodes", kubelet.name)["status"]["allocatable"]["memory"].removesuffix("Ki")) * 1024
    squeeze = {"kube_reserved": {"memory": allocatable - 100 * MI}}
    message = kubelet.refuse("allocatable_below_requests", check=True, **squeeze)
    assert "would be 100Mi, but the pods request 1Gi" in message
    assert f"would kill {namespace}/asks" in message
    message = kubelet.refuse("allocatable_below_usage", allow=["allocatable_below_requests"], **squeeze)
    assert f"Likely victims: {namespace}/uses" in message


def test_a_threshold_that_is_already_breached(kubelet):
    message = kubelet.refuse("already_breached", soft={"nodefs.available": "99.99%"})
    assert "evictionSoft[nodefs.available]" in message


def test_a_cgroup_that_the_driver_resolves_elsewhere(kubelet):
    message = kubelet.refuse(
        "cgroup_missing",
        enforce_node_allocatable=["pods", "kube-reserved"],
        kube_reserved={"memory": "1Gi"},
        kube_reserved_cgroup="/system.slice/kubelet.service",
    )
    assert "is /kubelet.service.slice to the systemd driver" in message


def test_enforcement_below_use_is_refused_and_undoing_it_lifts_the_cap(kubelet):
    kubelet.shell(
        "systemd-run --quiet --unit=daemon --slice=daemons.slice -p RuntimeMaxSec=600 -p CPUWeight=100 "
        "sh -c 'dd if=/dev/zero bs=90M count=1 | sleep 600'; cd /sys/fs/cgroup; "
        "[ -e cgroup.controllers ] || for each in */tasks; do mkdir -p ${each%/*}/daemons.slice; done"
    )
    unified = bool(kubelet.read("/sys/fs/cgroup/cgroup.controllers"))
    folder = "/sys/fs/cgroup/daemons.slice" if unified else "/sys/fs/cgroup/memory/daemons.slice"

    def cap():
        text = kubelet.shell(f"systemctl daemon-reload; cat {folder}/memory.{'max' if unified else 'limit_in_bytes'}")
        return None if text.strip() == "max" or int(text) > 2**60 else int(text)

    enforce = {"enforce_node_allocatable": "pods,system-reserved", "system_reserved_cgroup": "/daemons.slice"}
    try:
        eventually(lambda: int(kubelet.shell("systemctl show --value -p MemoryCurrent daemons.slice")) > 90 * MI)
        message = kubelet.refuse("cgroup_usage_above_reservation", system_reserved={"memory": "40Mi"}, **enforce)
        assert "/daemons.slice uses 9" in message
        assert "system-reserved-compressible" in message

        kubelet.must_set(system_reserved={"memory": "400Mi"}, revert_after=600, **enforce)
        assert cap() == 400 * MI
        kubelet.must_set(state="no_trial")
        assert cap() is None

        kubelet.must_set(system_reserved={"memory": "400Mi"}, **enforce)
        assert cap() == 400 * MI
        kubelet.must_set(enforce_node_allocatable="pods")
        assert cap() is None
    finally:
        kubelet.shell("systemctl stop daemons.slice; rmdir /sys/fs/cgroup/*/daemons.slice", check=False)


def test_the_static_memory_managers_checkpoint(kubelet, lab, namespace):
    checkpoint = "/var/lib/kubelet/memory_manager_state"

    def reserved():
        return json.loads(kubelet.read(checkpoint))["machineState"]["0"]["memoryMap"]["memory"]["systemReserved"]

    change = {"system_reserved": {"memory": "456Mi"}, "reserved_memory": "0:memory=1480Mi"}
    try:
        kubelet.shell(
            f"systemctl stop kubelet; rm -f {checkpoint}; echo 'memoryManagerPolicy: Static' >> {CONFIG}; "
            f"echo 'reservedMemory: [{{numaNode: 0, limits: {{memory: 1280Mi}}}}]' >> {DROP_IN}"
        )
        kubelet.restart()
        small = {"cpu": "10m", "memory": "32Mi"}
        lab.start(lab.pod(namespace, "pinned", kubelet.name, resources={"limits": small}))
        message = kubelet.refuse("memory_manager_checkpoint", **change)
        assert "made with 1280Mi reserved" in message
        assert f"{namespace}/pinned" in message

        lab.kubectl("-n", namespace, "delete", "pod", "pinned")
        kubelet.must_set(allow="memory_manager_checkpoint", revert_after=600, **change)
        assert reserved() == 1480 * MI
        kubelet.must_set(state="no_trial")
        assert reserved() == 1280 * MI
    finally:
        kubelet.shell(f"systemctl stop kubelet; rm -f {checkpoint}")
