"""Reading terminations from a node's logs. The sample is a lab machine's, and a script stands in for journalctl."""

import json
import os
import time
from pathlib import Path

import pytest
from ansible_collections.headroom.eviction.plugins.module_utils._node import kernel_log, kubelet_log, log_lines, logs
from ansible_collections.headroom.eviction.plugins.module_utils._node.errors import EvictionError
from ansible_collections.headroom.eviction.plugins.module_utils._node.log_lines import Line

OUT_OF_MEMORY = (Path(__file__).parent / "samples/linux-6.1-out-of-memory.log").read_text().splitlines()
UID, CONTAINER = "1f8ee9a5-1d86-4136-b6f1-00aed5069a83", "ab" * 32
POD = f"/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod{UID.replace('-', '_')}.slice"
TASK = f"{POD}/cri-containerd-{CONTAINER}.scope"
KILLED = "Killed process 7 (java) total-vm:9000kB, anon-rss:2000kB, file-rss:48kB, shmem-rss:0kB, UID:0"
RECLAIM = '"Eviction manager: must evict pod(s) to reclaim" resourceName="memory"'
EVICTED = '"Eviction manager: pod is evicted successfully" pod="shop/{}"'.format
DENIED = f'"Pod admission denied" podUID="{UID}" pod="shop/big" reason="OutOfcpu" message="no room"'
MOUNTED = (
    rf'"operationExecutor.VerifyControllerAttachedVolume started for pod \"hog\" (UID: \"{UID}\") " pod="shop/hog"'
)


def kills(*texts):
    return kernel_log.oom_kills(Line(1000, text) for text in texts)[0]


def strike(exhausted, task):
    summary = (
        f"oom-kill:constraint=CONSTRAINT_MEMCG,mems_allowed=0,oom_memcg={exhausted},task_memcg={task},task=j,pid=7"
    )
    limit = "memory: usage 2048kB, limit 2048kB, failcnt 8"
    return ["java invoked oom-killer: order=0", limit, summary, f"Memory cgroup out of memory: {KILLED}"]


def klog(text, when=0):
    return f"I{time.strftime('%m%d %H:%M:%S', time.localtime(when))}.000000     510 kubelet.go:387] {text}"


def terminations(*texts, cut_at=None):
    log = kubelet_log.KubeletLog((Line(1000 + second, klog(text)) for second, text in enumerate(texts)), cut_at)
    return [(each["pod"], each["action"], each["resource"] or each["reason"]) for each in log.terminations]


def test_a_machine_out_of_memory_is_one_kill_however_many_processes_go_with_it():
    (kill,) = kills(*OUT_OF_MEMORY)
    assert (kill["scope"], kill["uid"], kill["was_largest"], kill["limit"]) == ("node", UID, True, None)
    assert kill["usage"] // 2**20 == 1765
    assert len(kills(*OUT_OF_MEMORY, *OUT_OF_MEMORY)) == 2


@pytest.mark.parametrize(
    ("exhausted", "task", "scope", "uid"),
    [
        (TASK, TASK, "container", UID),
        (POD, TASK, "pod", UID),
        ("/kubepods.slice", TASK, "pods", UID),
        ("/kubepods/burstable", f"/kubepods/burstable/pod{UID}/{CONTAINER}", "pods", UID),
        (f"/kubepods/pod{UID}", f"/kubepods/pod{UID}/{CONTAINER}", "pod", UID),
        (f"/libpod-{'cd' * 32}{POD}", f"/libpod-{'cd' * 32}{TASK}", "pod", UID),
        (f"/libpod-{'cd' * 32}", f"/libpod-{'cd' * 32}{TASK}", "node", UID),
        ("/system.slice/a.service", "/system.slice/a.service", "service", None),
    ],
)
def test_the_cgroup_that_ran_out_gives_the_scope(exhausted, task, scope, uid):
    (kill,) = kills(*strike(exhausted, task))
    assert (kill["scope"], kill["uid"], kill["container_id"]) == (scope, uid, uid and CONTAINER)
    assert (kill["usage"], kill["limit"], kill["outside_pods"]) == (2 * 2**20, 2 * 2**20, uid is None)


def test_a_kill_whose_summary_was_left_out_takes_nothing_from_the_one_before():
    _first, second, third = kills(
        *strike(POD, TASK), f"Memory cgroup out of memory: {KILLED}", f"Out of memory: {KILLED}"
    )
    assert (second["scope"], second["uid"], second["limit"]) == (None, None, None)
    assert (third["scope"], third["outside_pods"]) == ("node", False)


def test_a_kernel_that_names_no_constraint_is_read():
    (kill,) = kills(*(text.replace("constraint=CONSTRAINT_MEMCG", ",cpuset=c") for text in strike(POD, TASK)))
    assert (kill["scope"], kill["uid"]) == ("pod", UID)


def test_the_memory_that_a_killed_group_shares_counts_once():
    summary = f"oom-kill:constraint=CONSTRAINT_NONE,global_oom,task_memcg={TASK},task=postgres,pid=1"
    size = "total-vm:2000000kB, anon-rss:20480kB, file-rss:0kB, shmem-rss:1048576kB"
    first, *rest = (f"Out of memory: Killed process {pid} (postgres) {size}" for pid in range(40))
    (kill,) = kills(summary, first, f"Tasks in {TASK} are going to be killed due to memory.oom.group set", *rest)
    assert kill["usage"] == (1024 + 40 * 20) * 2**20


def test_the_cgroup_and_its_files_in_memory_are_kept(journal):
    start, *rest = strike("/runtime.slice", "/runtime.slice/containerd.service")
    journal([(9000, text) for text in (start, "anon 4096\nfile 8192\nshmem 8192\nshmem_thp 0", *rest)])
    (kill,) = logs.read("kubelet.service", None, 5000, 30)["kills"]
    assert (kill["cgroup"], kill["shared"]) == ("/runtime.slice", 8192)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda line: f'time="2030-01-31 08:46:26" level=info msg={json.dumps(line)} component=kubelet stream=stderr',
        lambda line: json.dumps({"component": "kubelet", "level": "info", "msg": line}),
    ],
)
def test_a_kubelets_lines_are_read_inside_those_of_its_supervisor(wrap):
    log = kubelet_log.KubeletLog((Line(1000, wrap(klog(text))) for text in (MOUNTED, RECLAIM, EVICTED("hog"))), None)
    assert [(each["pod"], each["resource"]) for each in log.terminations] == [("shop/hog", "memory")]
    assert (log.pods, log.unread) == ({UID: "shop/hog"}, [])


def test_a_line_in_json_of_another_form_is_counted():
    assert kubelet_log.KubeletLog([Line(1000, json.dumps({"log": klog(EVICTED("hog"))}))], None).unread == [1000]


@pytest.mark.parametrize("name", ["killed", "evicted-pod-cleaner-29112345-x2v7q"])
def test_a_pods_name_does_not_pass_for_word_of_a_termination(name):
    in_json = json.dumps({"msg": f'Volume mounted for pod "{name}"', "podUID": UID})
    texts = klog(MOUNTED.replace("hog", name)), in_json, f"<3> no room for pod shop/{name}", f"pod shop/{name} evicted"
    assert kubelet_log.KubeletLog(map(Line, range(4), texts), None).unread == [3]


def test_lines_about_pods_that_are_not_understood_are_counted(journal):
    harmless = (
        '"Eviction manager: pods evicted, waiting for pod to be cleaned up" pods=["shop/a"]',
        '"Eviction manager: cannot evict a critical pod" pod="kube-system/b"',
        '"Eviction manager: able to reduce resource pressure without evicting pods." resourceName="memory"',
        '"Error syncing pod, skipping" err="it was killed" pod="shop/c" podUID="1"',
    )
    strange = ("<level=3> pod shop/a has been evicted", klog('"Evicting pod in a new way" pod="shop/b"'))
    kernel = [(9000, "oom-kill:in a new form"), (9001, "Killed process in a new form")]
    journal(kernel, [(100, strange[0]), *((9000, text) for text in (*map(klog, harmless), *strange))])
    assert logs.read("kubelet.service", None, 5000, 30)["unread"] == {"kubelet": 2, "kernel": 2}


def test_a_talkative_kubelet_tells_of_each_container_that_it_stops_and_why():
    about = f'pod="shop/p" podUID="{UID}" containerName="main"'
    why = f'"Message for Container of pod" {about} containerMessage="Container main failed liveness probe"'
    stop = f'"Killing container with a grace period" {about} gracePeriod=30'
    assert terminations(why, stop, stop) == [
        ("shop/p", "stopped", "Container main failed liveness probe"),
        ("shop/p", "stopped", None),
    ]


def test_only_an_announced_eviction_is_for_pressure():
    assert terminations(
        RECLAIM, EVICTED("a"), EVICTED("b"), EVICTED("b"), RECLAIM, '"Started kubelet"', EVICTED("c")
    ) == [
        ("shop/a", "pressure", "memory"),
        ("shop/b", "storage_limit", None),
        ("shop/c", "storage_limit", None),
    ]


def test_an_eviction_at_the_edge_of_what_was_read_gets_no_cause():
    assert terminations(EVICTED("a"), cut_at=990) == [("shop/a", "evicted", None)]


def test_a_refusal_counts_but_a_resize_that_is_denied_again_and_again_does_not():
    assert terminations(DENIED) == [("shop/big", "refused", "OutOfcpu")]
    assert terminations(DENIED, DENIED) == []


def test_a_kubelet_may_log_json():
    entries = [
        {"ts": 1.0, "msg": "Eviction manager: must evict pod(s) to reclaim", "resourceName": "pids"},
        {"ts": 2.0, "msg": "Eviction manager: pod is evicted successfully", "pod": {"name": "a", "namespace": "shop"}},
    ]
    (termination,) = kubelet_log.KubeletLog((Line(1000, json.dumps(each)) for each in entries), None).terminations
    assert (termination["pod"], termination["resource"]) == ("shop/a", "pids")


@pytest.fixture
def journal(tmp_path, monkeypatch):
    """Fills the stand-in's journal. As the real one does, it prints oldest first unless it gets --reverse."""
    programs = {
        "journalctl": f"""case "$*" in *_TRANSPORT*) log=kernel;; *_UNIT*) log=kubelet;; *) log=all;; esac
            case "$*" in *--reverse*) exec tac {tmp_path}/$log;; *) exec cat {tmp_path}/$log;; esac""",
        "systemd-detect-virt": "echo none",
    }
    for name, script in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr(logs, "POD_LOGS", str(tmp_path))

    def fill(kernel=(), kubelet=()):
        for name, lines in {"kernel": kernel, "kubelet": kubelet, "all": sorted([*kernel, *kubelet])}.items():
            entries = ({"__REALTIME_TIMESTAMP": str(when * 10**6), "MESSAGE": text} for when, text in lines)
            (tmp_path / name).write_text("".join(json.dumps(each, separators=(",", ":")) + "\n" for each in entries))

    return fill


def test_a_killed_pod_is_named_by_what_the_kubelet_logged_long_before_the_period(journal):
    journal([(9000, text) for text in OUT_OF_MEMORY], [(100, klog(MOUNTED)), (2000, klog(EVICTED("early")))])
    found = logs.read("kubelet.service", None, 5000, 30)
    assert [(each["pod"], each["scope"], each["largest"]) for each in found["kills"]] == [
        ("shop/hog", "node", "busybox")
    ]
    assert (found["terminations"], found["own"], found["shares_kernel"]) == ([], [UID], False)
    assert found["kernel"] == found["kubelet"] == {"since": 5000, "gap": None}


def test_a_bound_costs_the_oldest_and_says_so(journal, monkeypatch):
    monkeypatch.setattr(log_lines, "MOST_LINES", 3)
    journal(kubelet=[(1000 * number, klog(EVICTED(number))) for number in range(1, 10)])
    found = logs.read("kubelet.service", None, 0, 30)
    assert [each["pod"] for each in found["terminations"]] == ["shop/7", "shop/8", "shop/9"]
    assert found["kubelet"] == {"since": 7000, "gap": "Reading stopped after 3 lines about pods."}
    assert found["kernel"]["since"] is None
    assert "no entry with _TRANSPORT=kernel" in found["kernel"]["gap"]


def test_a_journal_that_cannot_be_read_is_not_taken_for_an_empty_one(journal):
    with pytest.raises(EvictionError, match="journalctl failed"):
        logs.read("kubelet.service", None, 0, 30)


def test_a_log_file_is_read_back_to_the_period_across_blocks(journal, tmp_path, monkeypatch):
    monkeypatch.setattr(log_lines, "_BLOCK", 200)
    journal()
    now = int(time.time())
    lines = [klog(EVICTED("old"), now - 9000), klog(RECLAIM, now - 60), "no header", klog(EVICTED("new"), now - 50)]
    (tmp_path / "kubelet.log").write_text("\n".join(lines) + "\n")
    found = logs.read("rke2-agent.service", str(tmp_path / "kubelet.log"), now - 3600, 30)
    assert [(each["pod"], each["action"], each["time"]) for each in found["terminations"]] == [
        ("shop/new", "pressure", now - 60)
    ]
    assert found["kubelet"]["gap"] is None
