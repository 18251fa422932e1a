"""The review of a change: what it says by pool, against checks of this and of earlier releases."""

import json
from pathlib import Path

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._check.document import document_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._check.hosts import case_of, record_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._check.model.changes import Check, changes_between, gain
from ansible_collections.headroom.eviction.plugins.plugin_utils._check.model.verdicts import judge, summarise
from ansible_collections.headroom.eviction.plugins.plugin_utils._check.review import earlier_check, reviewed
from ansible_collections.headroom.eviction.plugins.plugin_utils._document.markdown import render_markdown
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from support.hosts import host

SAMPLES = sorted((Path(__file__).parents[3] / "samples").glob("*/reports/check.json"))
SIZE = {"eviction_capacity": {"cpu": 8, "memory": "32Gi"}, "eviction_kubelet_version": "1.34"}
MI = 2**20


def policy(**kubelet):
    return {"eviction_policy": {"kubelet": {"hard": {"memory.available": "500Mi"}, **kubelet}}}


def check(**variables):
    """A host named web1 is in pool_web."""
    hosts = [host(name, **{**SIZE, "group_names": [f"pool_{name[:-1]}"], **own}) for name, own in variables.items()]
    verdicts = judge({each.name: case_of(each) for each in hosts}, None)
    return Check(verdicts, {each.name: record_of(each) for each in hosts}, "2026-01-01T00:00:00Z")


def review(earlier, now):
    document = document_of(now, summarise(now.verdicts, "never", None), "never")
    return render_markdown(reviewed(document, earlier, now, [*now.hosts]))


def test_a_larger_reservation_is_counted_for_each_node_and_for_the_pool():
    small, large = (policy(system_reserved={"memory": amount}) for amount in ("512Mi", "5Gi"))
    text = review(check(web1=small, web2=small, db1=small), check(web1=large, web2=large, db1=small))
    assert "In 1 pool, pods lose 9Gi of memory, 2 kubelets will restart" in text.splitlines()[0]
    assert "On each node, pods lose 4.5Gi of memory. The kubelet will restart." in text
    assert "| `system_reserved[memory]` | 512Mi | 5Gi |" in text
    assert ("### pool_web" in text, "### pool_db" in text, "Nothing changes in pool_db." in text) == (True, False, True)


@pytest.mark.parametrize(
    ("before", "after", "restart", "memory"),
    [
        (policy(), {"eviction_policy": {**policy()["eviction_policy"], "taints": "a:NoSchedule"}}, "no", 0),
        (policy(), {"eviction_policy": {}}, "yes", 400),
        (policy(), {}, "no", 0),  # A host without a policy is left alone.
        ({}, policy(), "yes", -400),
        ({"kubelet_hard": "memory.available<500Mi", "kubelet_kube_reserved": "memory=1Gi"}, policy(), "no", 0),
        (policy(kube_reserved={"memory": "1Gi"}), {"kubelet_hard": "memory.available<600Mi"}, "yes", -100),
        (policy(), policy(pressure_transition_period="5m"), "maybe", 0),  # That is the default.
        (policy(), {**policy(), "eviction_capacity": {"cpu": 8, "memory": "33Gi"}}, "no", 1024),
        (policy(), policy(system_reserved={"memory": "40Gi"}), "no", 0),
        (policy(), {"eviction_policy": {"kubelet": {"hrad": 1}}}, "no", 0),
    ],
)
def test_only_what_configure_would_do_restarts_a_kubelet_or_moves_its_allocatable(before, after, restart, memory):
    (change,) = changes_between(check(web1=before), check(web1=after), ["web1"])
    assert (change["restart"], gain([change]).get("memory", 0)) == (restart, memory * MI)


def test_another_spelling_is_no_change_and_a_formula_shows_its_amounts():
    respelt = {"eviction_policy": {"Kubelet": {"evictionHard": "memory.available<512000Ki"}}}
    assert "Nothing changes" in review(check(web1=policy()), check(web1=respelt)).splitlines()[0]
    assert "| not set | 3645Mi (gke) |" in review(check(web1=policy()), check(web1=policy(kube_reserved="gke")))


def test_a_finding_is_new_only_once_and_not_for_its_figures():
    def soft(amount, **more):
        return check(
            web1=policy(soft={"memory.available": amount}, soft_grace_period={"memory.available": "1m"}, **more)
        )

    clean = soft("1Gi", max_pod_grace_period=60)
    assert "`no_pod_grace` on web1" in review(clean, soft("1Gi")).partition("### New findings in pool_web")[2]
    assert "ew finding" not in review(soft("400Mi"), soft("300Mi"))
    assert "No longer found: no_pod_grace." in review(soft("1Gi"), clean)


def test_hosts_come_and_go_but_not_by_a_limit():
    earlier, now = check(web1=policy(), web2=policy(), db1=policy()), check(web1=policy(), web3=policy())
    changes = changes_between(earlier, now, ["web1", "web2", "web3"])
    assert [(each["pool"], each["hosts"], each["kind"]) for each in changes] == [
        ("pool_db", ["db1"], "removed"),
        ("pool_web", ["web3"], "added"),
    ]
    assert (gain(changes), gain(changes[1:])["cpu"]) == ({}, 8000)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.parts[-3])
def test_a_check_of_an_earlier_release_is_compared_and_says_what_it_cannot_know(sample, tmp_path):
    stored = json.loads(sample.read_text())["report"]
    (tmp_path / "check.json").write_text(json.dumps(stored))
    earlier, (name, *_others) = earlier_check(str(tmp_path), "check_compare_to"), stored["verdicts"][0]["hosts"]
    text = review(earlier, check(**{name: policy()}))
    assert ("pods lose 250Mi of memory" in text, "before 0.4.0" in text) == (True, "hosts" not in stored)
    assert "hosts" in stored or "### unknown pool" in review(earlier, check(web1=policy()))


def test_a_damaged_check_is_refused_or_still_compared(tmp_path):
    now = check(web1=policy(soft={"memory.available": "1Gi"}, soft_grace_period={"memory.available": "1m"}))
    whole = {"format": 1, "generated": now.generated, "verdicts": now.verdicts, "hosts": now.hosts}
    places = [(whole, key) for key in whole] + [(now.verdicts[0], key) for key in now.verdicts[0]]
    refused = set()
    for part, key in [*places, (now.hosts["web1"], "pool"), (now.hosts, "web1")]:
        for value in (None, 7, "text", [7], {"a": []}):
            kept, part[key] = part[key], value
            (tmp_path / "check.json").write_text(json.dumps(whole))
            part[key] = kept
            try:
                earlier = earlier_check(str(tmp_path), "check_compare_to")
            except EvictionError as error:
                refused.add(error.code)
            else:
                assert review(earlier, check(web1=policy(), db1=policy()))
                assert review(earlier, check(db1=policy()))
    assert refused == {"report_unreadable", "newer_format"}


def test_a_new_node_does_not_hide_what_the_others_lose():
    small, large = (policy(system_reserved={"memory": amount}) for amount in ("512Mi", "5Gi"))
    text = review(check(web1=small), check(web1=large, db1=small))
    assert "In 2 pools, pods lose 4.5Gi of memory, 1 host added, " in text.splitlines()[0]
    assert "The pool's pods gain 31Gi of memory and 8 CPU." in text
