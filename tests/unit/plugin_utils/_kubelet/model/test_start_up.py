"""Flags that a release has dropped, and fields that need a feature gate."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.start_up import StartUp

PERIOD, GATE = {"cpuCFSQuotaPeriod": "5ms"}, "CustomCPUCFSQuotaPeriod"
BACK_OFF = {"crashLoopBackOff": {"maxContainerRestartPeriod": "10s"}}
OFF, DROPPED = ["feature_gate_missing"], ["flag_removed"]


@pytest.mark.parametrize(
    ("minor", "documents", "flags", "codes"),
    [
        (34, [], ["--pod-infra-container-image=pause"], []),
        (35, [], ["--pod_infra_container_image", "pause"], DROPPED),
        (36, [], ["--containerd=/run/c.sock"], []),
        (37, [], ["--containerd=/run/c.sock", "--housekeeping-interval=5s"], DROPPED),
        (37, [], ["--housekeeping-interval=5s"], []),
        (34, [PERIOD], [], OFF),
        (36, [PERIOD], [], []),
        (34, [], ["--cpu-cfs-quota-period", "5ms"], OFF),
        (34, [PERIOD], ["--cpu-cfs-quota-period=0.1s"], []),
        (34, [{"cpuCFSQuotaPeriod": "soon"}], [], []),
        (34, [PERIOD, {"featureGates": {GATE: True}}, {"featureGates": {"Other": True}}], [], []),
        (34, [PERIOD], [f"--feature-gates=Other=false, {GATE}=true"], []),
        (34, [PERIOD], ["--feature-gates=AllAlpha=true"], []),
        (36, [{**PERIOD, "featureGates": {GATE: True}}], [f"--feature-gates={GATE}=false"], OFF),
        (34, [{"enableSystemLogQuery": True}], [], OFF),
        (34, [{"enableSystemLogQuery": True}, {"enableSystemLogQuery": False}], [], []),
        (34, [BACK_OFF], [], OFF),
        (31, [BACK_OFF], [], []),
        (34, [{"crashLoopBackOff": {}, "shutdownGracePeriod": "0s"}], ["--feature-gates=GracefulNodeShutdown=0"], []),
        (34, [], ["--rotate-server-certificates", "--feature-gates=RotateKubeletServerCertificate=false"], OFF),
    ],
)
def test_refusals(minor, documents, flags, codes):
    assert [each.code for each in StartUp(minor, documents, flags).refusals()] == codes


@pytest.mark.parametrize(
    ("written", "flags", "value"),
    [(None, [], True), (False, [], False), (False, ["--on", "--v=2"], True), (True, ["--on", "--on=False"], False)],
)
def test_the_last_flag_beats_the_files_which_beat_the_default(written, flags, value):
    assert StartUp(34, [{"on": written}], flags).switch("on", "--on", True) is value
