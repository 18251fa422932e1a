"""Editing, checking and rewriting a descheduler policy."""

import copy
import json

import pytest
import yaml
from ansible_collections.headroom.eviction.plugins.plugin_utils._descheduler.discovery import _reader
from ansible_collections.headroom.eviction.plugins.plugin_utils._descheduler.model import reach, validation
from ansible_collections.headroom.eviction.plugins.plugin_utils._descheduler.model.options import PolicyOptions
from ansible_collections.headroom.eviction.plugins.plugin_utils._descheduler.model.policy import (
    arguments,
    edited,
    is_protected,
)
from ansible_collections.headroom.eviction.plugins.plugin_utils._descheduler.model.schema import (
    AFFINITY,
    EVICTOR,
    PROTECTIONS,
    TAINTS,
)
from ansible_collections.headroom.eviction.plugins.plugin_utils._descheduler.model.warnings import warnings_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.model.ownership import Ledger
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from ansible_collections.headroom.eviction.plugins.plugin_utils._yaml.editor import rewrite
from ansible_collections.headroom.eviction.plugins.plugin_utils._yaml.reader import load_document
from hypothesis import given, settings
from hypothesis import strategies as st

NEWEST = (0, 36, 0)
CORDON = "node.kubernetes.io/unschedulable"
TEXT = """\
# top: café
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
profiles:
- name: default  # the profile
  pluginConfig:
  - args:
      nodeFit: true  # fit
    name: DefaultEvictor
  # theirs
  - name: RemoveDuplicates
  plugins:
    balance:
      enabled:
      - RemoveDuplicates  # last
"""


def policy(plugin=None, enabled=(), **args):
    profile = {"name": "p", "pluginConfig": [{"name": plugin, "args": args}] if plugin else []}
    return {"profiles": [{**profile, "plugins": {"deschedule": {"enabled": list(enabled)}}}]}


def apply(document, release=NEWEST, item=None, **params):
    return edited(document, PolicyOptions.parse(params), Ledger(item or {"metadata": {}}), release)


@pytest.mark.parametrize(
    ("args", "release", "expected"),
    [
        ({}, NEWEST, {"podProtections": {"extraEnabled": ["PodsWithPVC"]}}),
        ({}, (0, 33, 0), {"ignorePvcPods": True}),
        ({}, None, {"ignorePvcPods": True}),
        ({"evictFailedBarePods": True}, NEWEST, {"evictFailedBarePods": True, "ignorePvcPods": True}),
        (
            {"podProtections": {"extraEnabled": ["PodsWithoutPDB"]}},
            None,
            {"podProtections": {"extraEnabled": ["PodsWithoutPDB", "PodsWithPVC"]}},
        ),
    ],
)
def test_protections_take_the_form_that_the_policy_and_release_use(args, release, expected):
    after = apply(policy(EVICTOR, **args), release, protections={"pods_with_pvc": "yes", "DaemonSetPods": True})
    assert arguments(after["profiles"][0], EVICTOR) == expected


def test_an_empty_list_removes_the_argument_rather_than_blinding_the_plugin():
    after = apply(
        policy(TAINTS, [TAINTS], includedTaints=["a"]), node_taints={"included_taints": [], "excludedTaints": "b=1, c"}
    )
    assert arguments(after["profiles"][0], TAINTS) == {"excludedTaints": ["b=1", "c", CORDON]}


@pytest.mark.parametrize("release", [(0, 27, 0), NEWEST, None])
@pytest.mark.parametrize(
    ("before", "node_taints", "excluded"),
    [
        (policy(), True, [CORDON]),
        (policy(), {"enabled": True, "excluded_taints": []}, [CORDON]),
        (policy(), {"enabled": True, "excluded_taints": [CORDON, "a"]}, [CORDON, "a"]),
        (policy(None, [TAINTS]), {"namespaces": "shop"}, [CORDON]),
        (policy(TAINTS, excludedTaints=["theirs"]), True, ["theirs", CORDON]),
        (policy(TAINTS, includedTaints=["theirs"]), True, None),
        (policy(), {"namespaces": "shop"}, None),
        (policy(), {"enabled": True, "include_cordon": True}, None),
        (policy(TAINTS, [TAINTS], excludedTaints=[CORDON, "a"]), {"include_cordon": "yes"}, ["a"]),
        (policy(TAINTS, [TAINTS], excludedTaints=["theirs"]), None, ["theirs"]),
    ],
)
def test_node_taints_spares_cordoned_nodes_unless_asked(before, node_taints, excluded, release):
    item = {"metadata": {}}
    after = apply(before, release, item, node_taints=node_taints)
    assert arguments(after["profiles"][0], TAINTS).get("excludedTaints") == excluded
    assert "includeCordon" not in json.dumps(after)
    assert apply(after, release, item, node_taints=node_taints) == after
    restored = apply(after, release, item, state="absent")
    assert arguments(restored["profiles"][0], TAINTS) == arguments(before["profiles"][0], TAINTS)


@pytest.mark.parametrize(
    ("first", "then", "args"),
    [
        ({}, {"node_taints": {"included_taints": "a"}}, {"includedTaints": ["a"]}),
        ({}, {"node_taints": False}, {}),
        ({"included_taints": "a"}, {"node_taints": {"included_taints": []}}, {"excludedTaints": [CORDON]}),
        ({"included_taints": "a"}, {"node_taints": True, "exclusive": True}, {"excludedTaints": [CORDON]}),
        ({"excluded_taints": "a"}, {"node_taints": True, "exclusive": True}, {"excludedTaints": [CORDON]}),
    ],
)
def test_the_exclusion_of_cordons_follows_a_later_task(first, then, args):
    item = {"metadata": {}}
    after = apply(apply(policy(), item=item, node_taints={"enabled": True, **first}), item=item, **then)
    assert arguments(after["profiles"][0], TAINTS) == args


def test_switching_off_what_is_not_there_is_no_change():
    assert apply(policy(), node_taints=False, node_affinity="no", max_evictions_total="unlimited") == policy()


def test_absent_does_not_bring_back_a_plugin_that_someone_else_deleted():
    item = {"metadata": {}}
    apply(policy(TAINTS, [TAINTS], includedTaints=["a"]), item=item, node_taints={"enabled": 0, "includedTaints": None})
    assert apply(policy(), item=item, state="absent") == policy()


def test_exclusive_takes_out_a_plugin_that_is_no_longer_listed():
    item, original = {"metadata": {}}, yaml.safe_load(TEXT)
    both = apply(original, item=item, node_taints=True, node_affinity=True, max_evictions_total=1)
    assert apply(both, item=item, node_taints=True, exclusive=True) == apply(original, node_taints=True)


@pytest.mark.parametrize(
    ("document", "params", "code"),
    [
        (policy(), {"node_affinity": {"degradationAllowed": True}}, "degradation_unsupported"),
        (policy(), {"node_affinity": {"node_affinity_type": "requierd"}}, "invalid_value"),
        (policy(), {"node_taints": {"included_taints": "a:NoSchedule"}}, "invalid_value"),
        (policy(), {"node_taints": {"namespaces": {"only": ["a"]}}}, "invalid_value"),
        (policy(), {"default_evictor": {"priority_threshold": 2_000_000_001}}, "invalid_value"),
        (policy(), {"protections": {"Everything": True}}, "invalid_value"),
        (policy(), {"max_evictions_per_node": -1}, "invalid_value"),
        (policy(), {"profile": "other", "node_taints": True}, "profile_not_found"),
        ({"profiles": [{"name": "a"}, {"name": "b"}]}, {"node_taints": True}, "profile_not_found"),
        (policy(), {"release": (0, 30, 1), "max_evictions_total": 1}, "unsupported_version"),
        (policy(), {"release": (0, 31, 0), "protections": "PodsWithoutPDB=true"}, "unsupported_version"),
    ],
)
def test_refusals(document, params, code):
    with pytest.raises(EvictionError) as refusal:
        apply(document, **params)
    assert refusal.value.code == code


FATAL = [
    (policy("Nonesuch"), "not a plugin"),
    (policy(None, [TAINTS]), "no entry in pluginConfig"),
    (policy("RemoveDuplicates", ["RemoveDuplicates"]), "cannot be enabled under deschedule"),
    (policy(TAINTS, includedTaints=["a"], excludedTaints=["b"]), "not both"),
    (policy(TAINTS, namespaces={"include": ["a"], "exclude": ["b"]}), "not both"),
    (policy(TAINTS, includeTaints=["a"]), "no argument includeTaints"),
    (policy(TAINTS, includedTaints="a"), "unusable value"),
    (policy(TAINTS, labelSelector={"matchExpressions": [{"key": "a", "operator": "Is"}]}), "unusable value"),
    (policy("PodLifeTime", maxPodLifetimeSeconds=1), "nearest key is maxPodLifeTimeSeconds"),
    (policy("LowNodeUtilization", evictionLimits={"pod": 1}), "no argument evictionLimits.pod"),
    (policy("RemoveFailedPods", labelSelector={"matchExpressions": [{"value": "a"}]}), "matchExpressions[0].value"),
    (policy(EVICTOR, podProtections={"config": {"PodsWithPVC": {"classes": []}}}), "config.PodsWithPVC.classes"),
    (policy(AFFINITY), "needs nodeAffinityType"),
    (policy(EVICTOR, minPodAge=60), "unusable value"),
    (policy(EVICTOR, noEvictionPolicy="mandatory"), "unusable value"),
    (policy(EVICTOR, priorityThreshold={"name": "a", "value": 1}), "not both"),
    (policy(EVICTOR, priorityThreshold={"value": 2_000_000_001}), "at most"),
    (policy(EVICTOR, ignorePvcPods=True, podProtections={"extraEnabled": ["PodsWithoutPDB"]}), "cannot stand beside"),
    (policy(EVICTOR, podProtections={"extraEnabled": ["DaemonSetPods"]}), "does not belong"),
    (policy(EVICTOR, podProtections={"extraEnabled": ["PodsWithPVC"] * 2}), "repeats"),
    ({"maxNoOfPodsToEvictPerNode": -1}, "not negative"),
]


@pytest.mark.parametrize(("document", "words"), FATAL)
def test_what_stops_the_descheduler(document, words):
    (problem,) = validation.problems(document, NEWEST)
    assert words in problem.message


@pytest.mark.parametrize(
    "document",
    [
        policy(TAINTS, [TAINTS], includedTaints=[]),
        policy(TAINTS, excludedTaints=["a"]),
        policy(AFFINITY, [AFFINITY], nodeAffinityType=["required"]),
        {"maxNoOfPodsToEvictTotal": 0},
    ],
)
def test_what_starts_but_does_nothing(document):
    assert (len(validation.problems(document, NEWEST)), len(warnings_of(document, NEWEST))) == (0, 1)


@pytest.mark.parametrize(
    "part", [{"apiVersion": "descheduler/v1alpha1"}, {"profiles": {}}, {"profiles": [{"pluginConfig": [{}]}]}]
)
def test_other_shapes_are_not_edited(part):
    with pytest.raises(EvictionError) as refusal:
        validation.check_shape({**yaml.safe_load(TEXT), **part}, "policy.yaml")
    assert refusal.value.code == "unsupported_policy"


def in_profile(document=None, **fields):
    document = document or policy()
    return {"profiles": [{**document["profiles"][0], **fields}]}


ONLY_EXPRESSIONS = {"matchExpressions": [{"key": "a", "operator": "Exists"}]}
DROPPED = [
    ({"namespaces": {"exclude": ["a"]}}, NEWEST, "namespaces; it belongs in the args of a plugin"),
    ({"nodeFit": True}, None, "args of DefaultEvictor"),
    ({"maxNoOfPodsToEvictPernode": 1}, NEWEST, "nearest key is maxNoOfPodsToEvictPerNode"),
    ({"maxNoOfPodsToEvictTotal": 0}, (0, 30, 2), "came with release 0.31.0"),
    ({"evictionFailureEventNotification": True}, (0, 32, 2), "came with release 0.33.0"),
    ({"EvictionFailureEventNotification": True}, (0, 33, 0), "went with release 0.33.0"),
    (
        {"metricsProviders": [{"prometheus": {"authToken": {"secretRef": {}}}}]},
        NEWEST,
        "[0].prometheus.authToken.secretRef",
    ),
    (in_profile(nodeSelector="a=b"), NEWEST, "profiles[0].nodeSelector; it belongs at the top"),
    (in_profile(pluginConfig=[{"name": EVICTOR, "arg": {}}]), NEWEST, "pluginConfig[0].arg; the nearest key is args"),
    (in_profile(pluginConfig=[{"name": EVICTOR}] * 2), NEWEST, "but the first"),
    (in_profile(plugins={"preEvictionFilter": {"enabled": [EVICTOR]}}), NEWEST, "nearest key is preevictionfilter"),
    (in_profile(plugins={"balance": {"enable": ["RemoveDuplicates"]}}), NEWEST, "balance.enable;"),
    (in_profile(plugins={"filter": {"disabled": [EVICTOR]}}), NEWEST, "filter.disabled"),
    (in_profile(plugins={"sort": {"enabled": [EVICTOR]}}), NEWEST, "plugins.sort"),
    (policy(EVICTOR, namespaceLabelSelector=ONLY_EXPRESSIONS), (0, 35, 1), "without matchLabels"),
    (policy(EVICTOR, podProtections={"config": {"PodsWithPVC": {}}}), NEWEST, "podProtections.config"),
]


@pytest.mark.parametrize(("document", "release", "words"), DROPPED)
def test_each_key_that_the_descheduler_drops_draws_one_finding(document, release, words):
    (finding,) = [*validation.problems(document, release), *warnings_of(document, release)]
    assert finding.code == "key_ignored"
    assert words in finding.message


@pytest.mark.parametrize(
    ("document", "release", "codes"),
    [
        (policy(EVICTOR, podProtections={"extraEnabled": ["PodsWithoutPDB"]}), NEWEST, ["protection_blocks_all"]),
        (policy(EVICTOR, ignorePodsWithoutPDB=True), (0, 35, 0), ["protection_blocks_all"]),
        (policy(EVICTOR, ignorePodsWithoutPDB=True), (0, 34, 0), []),
        (policy(TAINTS, [TAINTS]), NEWEST, ["evicts_cordoned"]),
        (policy(TAINTS, [TAINTS], excludedTaints=["other"]), NEWEST, ["evicts_cordoned"]),
        (policy(TAINTS, [TAINTS], excludedTaints=["node.kubernetes.io/unschedulable"]), NEWEST, []),
        (policy(TAINTS, [TAINTS], includedTaints=["mine"]), NEWEST, []),
        (policy("PodLifeTime", ["PodLifeTime"], novel=1), (0, 37, 0), ["unknown_argument"]),
        (policy("PodLifeTime", ["PodLifeTime"], exitCodes=[1]), (0, 35, 0), ["invalid_policy"]),
        (policy("PodLifeTime", ["PodLifeTime"], exitCodes=[1]), (0, 35, 1), []),
        (policy("PodLifeTime", states=["Pending"]), NEWEST, ["plugin_idle"]),
    ],
)
def test_traps_depend_on_the_release_and_the_arguments(document, release, codes):
    assert [each.code for each in validation.problems(document, release) + warnings_of(document, release)] == codes


REQUESTS = st.fixed_dictionaries(
    {},
    optional={
        "node_taints": st.sampled_from(
            [True, False, {"enabled": True, "included_taints": "a", "label_selector": "b in (c)"}]
        ),
        "node_affinity": st.sampled_from([True, False, {"node_affinity_type": "preferred", "namespaces": "a,b"}]),
        "default_evictor": st.sampled_from([{"node_fit": None}, {"node_fit": False, "min_pod_age": "5 min"}]),
        "protections": st.dictionaries(st.sampled_from(list(PROTECTIONS)), st.booleans(), max_size=3),
        "max_evictions_total": st.sampled_from([3, "unlimited"]),
        "exclusive": st.booleans(),
    },
)
FORMS = {
    "plain": TEXT,
    "crlf": TEXT.replace("\n", "\r\n"),
    "bom": "\ufeff" + TEXT,
    "unended": TEXT.rstrip(),
    "json": json.dumps(yaml.safe_load(TEXT), indent=2),
}


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.sampled_from(list(FORMS)), st.lists(REQUESTS, min_size=1, max_size=3))
def test_any_edits_are_valid_idempotent_keep_comments_and_can_be_undone(form, requests):
    item, text, document = {"metadata": {}}, FORMS[form], yaml.safe_load(TEXT)
    for params in [*requests, {"state": "absent"}]:
        document = apply(document, item=item, **params)
        assert validation.problems(document, NEWEST) == []
        assert all(
            is_protected(document["profiles"][0], name) == on for name, on in params.get("protections", {}).items()
        )
        again = copy.deepcopy(item)
        assert (apply(document, item=again, **params), again) == (document, item)
        text = rewrite(text, document, "policy.yaml")
        assert load_document(text, "policy.yaml") == document
        assert form == "json" or all(
            comment in text for comment in ("# top: café", "# the profile", "# theirs", "# last")
        )
        assert form != "crlf" or "\n" not in text.replace("\r\n", "")
    assert (document, item) == (yaml.safe_load(TEXT), {"metadata": {}})


@pytest.mark.parametrize(
    ("mount", "items", "key"),
    [
        ({"mountPath": "/etc/d/"}, None, "p.yaml"),
        ({"mountPath": "/etc/d"}, [{"key": "rules", "path": "p.yaml"}], "rules"),
        ({"mountPath": "/etc/d/p.yaml", "subPath": "rules"}, None, "rules"),
        ({"mountPath": "/etc/other"}, None, None),
    ],
)
def test_a_cron_jobs_policy_is_traced_to_its_key(mount, items, key):
    container = {"name": "d", "args": ["--policy-config-file=/etc/d/p.yaml"], "volumeMounts": [{"name": "v", **mount}]}
    spec = {"containers": [container], "volumes": [{"name": "v", "configMap": {"name": "c", "items": items}}]}
    reader = _reader("CronJob", {"spec": {"jobTemplate": {"spec": {"template": {"spec": spec}}}}})
    assert (reader and reader.key) == key


@pytest.mark.parametrize(
    ("args", "metadata", "lost"),
    [
        ({}, {"ownerReferences": [{"kind": "ReplicaSet"}]}, True),
        ({}, {"ownerReferences": [{"kind": "DaemonSet"}]}, False),
        ({}, {}, False),
        ({}, {"annotations": {reach.EVICT_ANNOTATION: "false"}}, True),
        ({"namespaces": {"exclude": ["n"]}}, {"ownerReferences": [{"kind": "Job"}]}, False),
        ({"includedTaints": ["other"]}, {"ownerReferences": [{"kind": "Job"}]}, False),
    ],
)
def test_whom_a_drills_taint_puts_at_risk(args, metadata, lost):
    pod = {"metadata": {"namespace": "n", **metadata}, "spec": {}}
    assert (
        reach.would_lose(policy(TAINTS, [TAINTS], **args)["profiles"][0], pod, {"key": "k", "effect": "NoSchedule"})
        == lost
    )
