"""Every rule under the real `promtool test rules`. Each case states all that fires, so the other alerts must not."""

import json
import re

import pytest
import yaml
from ansible_collections.headroom.eviction.plugins.plugin_utils._alerts.files import rule_files
from ansible_collections.headroom.eviction.plugins.plugin_utils._alerts.model.alerting import Alerts
from ansible_collections.headroom.eviction.plugins.plugin_utils._alerts.model.pools import Host, groups_of, limits_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._alerts.model.recording import recording_rules
from ansible_collections.headroom.eviction.plugins.plugin_utils._policy.model.document import parse_policy
from ansible_collections.headroom.eviction.plugins.plugin_utils._policy.model.review import review_policy
from support.prometheus import ROOT, promtool

GI = 2**30
LABELS = ("pool", "eks.amazonaws.com/nodegroup")


def limits(**kubelet):
    return limits_of(review_policy(parse_policy({"kubelet": kubelet})).kubelet.settings)


#: On 20Gi, the kubelet starts to evict at 18Gi in pool web, and at 10Gi in pool big-jobs.
WEB = limits(
    hard="memory.available<1Gi", soft="memory.available<10%", soft_grace_period="1m", system_reserved="memory=4Gi"
)
JOBS = limits(hard="memory.available<10Gi,nodefs.available<50Gi")
GROUPS = groups_of(
    [
        Host("web-1.example.com", "pool_web", WEB),
        Host("web-2", "pool_web", WEB),
        Host('odd"|.*\\', "pool_web", JOBS),
        Host("jobs-1", "pool_big_jobs", JOBS),
        Host("db-1", "pool_db", None),
        Host("cache-1", "pool_cache", limits(hard="memory.available<2Gi,allocatableMemory.available<8Gi")),
    ]
)
RULES = [*recording_rules(GROUPS, LABELS), *Alerts("docs/runbook/alerts.md", 3600).rules(GROUPS, LABELS)]


def steady(value):
    return f"{int(value)}x200"


def kubelet(node="web-1", used=5, without=(), **more):
    """One sample every 30 s of a node with 20Gi of memory and a disk of 100Gi, as the operator labels them."""
    target = f'node="{node}",job="kubelet",instance="{node}:10250",namespace="kube-system"'
    disk = 'id="/",device="/dev/vda1",'
    values = {
        "kubelet_node_name": ("", steady(1)),
        "process_start_time_seconds": ("", steady(-9999)),
        "machine_memory_bytes": ("", steady(20 * GI)),
        "container_memory_working_set_bytes": ('id="/",', used if isinstance(used, str) else steady(used * GI)),
        "container_oom_events_total": ('id="/",', steady(0)),
        "container_fs_limit_bytes": (disk, steady(100 * GI)),
        "container_fs_usage_bytes": (disk, steady(20 * GI)),
        "container_fs_inodes_total": (disk, steady(1000)),
        "container_fs_inodes_free": (disk, steady(900)),
        "kubelet_evictions": ('eviction_signal="memory.available",', None),
    }
    return {
        f'{name}{{{labels}{target},metrics_path="/metrics{"/cadvisor" * name.startswith(("mach", "cont"))}"}}': given
        for name, (labels, usual) in values.items()
        if (given := more.get(name, usual)) and not name.startswith(without)
    }


def exporter(target, mounts, **more):
    """`mounts` has the free gibibytes of each filesystem of 100Gi."""
    series = {f"node_uname_info{{{target}}}": steady(1)}
    target = re.sub(r',nodename="[^"]*"', "", target)
    for mount, free in mounts.items():
        values = {"size_bytes": 100 * GI, "avail_bytes": free * GI, "files": 1000, "files_free": 900}
        series |= {
            f'node_filesystem_{name}{{mountpoint="{mount}",{target}}}': steady(each) for name, each in values.items()
        }
    return series | {f"{name}{{{target}}}": values for name, values in more.items()}


def pods(gibibytes, node="web-1"):
    return {f'container_memory_working_set_bytes{{id="/kubepods.slice",node="{node}"}}': steady(gibibytes * GI)}


def ramp(start, end, steps, wait=20):
    return f"{start * GI}x{wait} {start * GI}+{(end - start) * GI // steps}x{steps} {steady(end * GI)}"


def near(signal="memory.available", node="web-1", pool="pool_web"):
    return {"alertname": "EvictionThresholdNear", "node": node, "pool": pool, "signal": signal}


def approaching(within):
    return {**near(), "alertname": "EvictionThresholdApproaching", "within": within}


def absent(series):
    return {"alertname": "EvictionSeriesAbsent", "series": series}


ON_WEB = {"node": "web-1", "pool": "pool_web"}
EVICTING = {"alertname": "KubeletEvicting", "eviction_signal": "memory.available", **ON_WEB}
KILLED = {"alertname": "KernelKilledBeforeEviction", **ON_WEB}
AUDIT = "headroom_eviction_audit_timestamp_seconds"
BY_NAME = 'instance="10.0.0.1:9100",nodename="web-1"'
BY_POD = 'instance="10.0.0.1:9100",namespace="monitoring",pod="kps-prometheus-node-exporter-x",nodename="ip-10"'
ITS_POD = {'kube_pod_info{namespace="monitoring",pod="kps-prometheus-node-exporter-x",node="web-1"}': steady(1)}
#: All that kube-prometheus-stack drops has an id and no pod.
DROPPED = kubelet(without="container_") | exporter(BY_POD, {"/": 80}) | ITS_POD
A_POD = 'container_memory_working_set_bytes{{node="web-1",namespace="shop",pod="{}",container="{}",id="{}"}}'.format
ALLOCATABLE = 'kube_node_status_allocatable{node="web-1",resource="memory"}'

#: The series, and by minute what fires then.
CASES = {
    "idle": (kubelet() | kubelet("jobs-1") | {AUDIT: "0+30x200"}, {0: [], 20: [], 70: []}),
    "a soft threshold in percent comes first": (kubelet(used=16.3) | kubelet("web-2", 16.1), {1: [near()]}),
    "each pool has its own": (
        kubelet(used=9.5) | kubelet("jobs-1", 9.5) | kubelet("db-1", 19.9),
        {1: [near(node="jobs-1", pool="pool_big_jobs")]},
    ),
    "a name stays text": (
        kubelet("odd", 9.5) | kubelet("web-1xexample", 17),
        {1: [near(node="web-1xexample", pool="unknown")]},
    ),
    "a new node joins by its label": (
        kubelet("new", 9.5)
        | kubelet("theirs", 19.9)
        | {
            'kube_node_labels{node="new",label_eks_amazonaws_com_nodegroup="big-jobs"}': steady(1),
            'kube_node_labels{node="theirs",label_pool="db",label_eks_amazonaws_com_nodegroup="web"}': steady(1),
        },
        {20: [near(node="new", pool="pool_big_jobs")]},
    ),
    "a new node without a label has the lowest thresholds": (
        kubelet("new", 17) | kubelet("master") | {'kube_node_role{node="master",role="control-plane"}': steady(1)},
        {1: [near(node="new", pool="unknown")], 16: [near(node="new", pool="unknown"), absent("kube_node_labels")]},
    ),
    "a node that has gone": (
        kubelet("web-2") | {name: values.replace("x200", "x4 stale") for name, values in kubelet(used=17).items()},
        {1: [near()], 5: [], 20: []},
    ),
    "a node that is scraped twice": (
        (twice := kubelet(used=17, kubelet_evictions=steady(3)))
        | {name.replace('job="kubelet"', 'job="again"'): f"_x3 {values}" for name, values in twice.items()},
        {5: [near()]},
    ),
    "the pods near their own limit": (kubelet(used=14.5) | pods(13.6), {1: [near("allocatableMemory.available")]}),
    "the Node's allocatable counts before the policy's": (
        kubelet(used=11) | pods(9.5) | {ALLOCATABLE: steady(10 * GI)},
        {1: [near("allocatableMemory.available")]},
    ),
    "a threshold of the pods' own comes before the Node's allocatable": (
        kubelet("cache-1", 12) | pods(11, "cache-1") | {ALLOCATABLE.replace("web", "cache"): steady(19 * GI)},
        {1: [near("allocatableMemory.available", "cache-1", "pool_cache")]},
    ),
    "fast growth": (kubelet(used=ramp(5, 16, 6)), {10: [], 13: [approaching("2m")], 16: []}),
    "slow growth": (kubelet(used=ramp(9, 15, 90, wait=1)), {5: [], 25: [approaching("1h")], 55: []}),
    "one large pod starts": (kubelet(used=ramp(10, 13, 1)), {minute: [] for minute in (11, 12, 13, 16, 21)}),
    "a single disk by cAdvisor": (
        kubelet(container_fs_usage_bytes=steady(78 * GI), container_fs_inodes_free=steady(60)),
        {1: [near("imagefs.available"), near("nodefs.inodesFree"), near("imagefs.inodesFree")]},
    ),
    "an image disk of its own": (
        kubelet() | exporter(BY_NAME, {"/": 1, "/var": 14, "/var/lib/containerd": 50}),
        {1: []},
    ),
    "a full disk by node-exporter": (
        kubelet() | exporter(BY_POD, {"/": 12, "/var/lib/containerd": 50}) | ITS_POD,
        {1: [near("nodefs.available")]},
    ),
    "two disks without node-exporter": (
        kubelet() | {'container_fs_limit_bytes{id="/",device="/dev/vdb",node="web-1"}': steady(50 * GI)},
        {5: [], 16: [absent("node_filesystem_avail_bytes")]},
    ),
    "the first eviction": (kubelet(kubelet_evictions="_x6 1x200"), {2: [], 3: [EVICTING], 14: []}),
    "a later eviction": (kubelet(kubelet_evictions="4x30 5x200"), {1: [], 12: [], 16: [EVICTING], 27: []}),
    "the first eviction after a restart": (kubelet(kubelet_evictions="1x30 stale _x3 1x99"), {15: [], 18: [EVICTING]}),
    "an eviction before the first scrape": (
        kubelet(kubelet_evictions=steady(1), process_start_time_seconds=steady(-20)),
        {0: [EVICTING], 11: []},
    ),
    "an old eviction after a gap": (
        kubelet("web-2")
        | {
            name: re.sub(r"(.*)x200", r"\1x4 stale _x30 \1x99", values)
            for name, values in kubelet(kubelet_evictions=steady(2)).items()
        },
        {18: [], 19: []},
    ),
    "the node ran out": (kubelet(container_oom_events_total="0x6 1x200"), {2: [], 4: [KILLED], 15: []}),
    "a container at its own limit": (kubelet() | exporter(BY_NAME, {"/": 80}, node_vmstat_oom_kill="0+1x200"), {5: []}),
    "a container at its own limit, on a node past its soft threshold": (
        kubelet(used=18.2) | pods(10) | exporter(BY_NAME, {"/": 80}, node_vmstat_oom_kill="0+1x200"),
        {5: [near()]},
    ),
    "the pods' cgroup ran out": (
        kubelet(used=16) | pods(15.9) | exporter(BY_NAME, {"/": 80}, node_vmstat_oom_kill="0x6 1x200"),
        {4: [near("allocatableMemory.available"), KILLED]},
    ),
    "drift": (
        kubelet()
        | {
            'headroom_eviction_node_drift{node="keeper",exported_node="web-1"}': "2x6 0x200",
            'headroom_eviction_node_drift{node="web-2"}': steady(0),
        },
        {1: [{"alertname": "EvictionPolicyDrift", "node": "web-1"}], 5: []},
    ),
    "the audit cannot read a node that runs": (
        kubelet()
        | {
            'headroom_eviction_node_read{node="keeper",exported_node="web-1"}': "0x40 1x200",
            'headroom_eviction_node_read{node="gone"}': steady(0),
        },
        {5: [], 16: [absent("headroom_eviction_node_drift")], 22: []},
    ),
    "the audit has stopped": (kubelet() | {AUDIT: steady(-3300)}, {4: [], 6: [{"alertname": "EvictionAuditStale"}]}),
    "no audit": (kubelet(), {59: [], 61: [absent(AUDIT)]}),
    "kube-prometheus-stack as installed": (
        DROPPED,
        {1: [], 3: (one := [absent("container_memory_working_set_bytes")]), 20: one},
    ),
    "and it still warns by the pods' own cgroups": (
        DROPPED
        | {A_POD(pod, container, pod + container): steady(7 * GI) for pod in "ab" for container in ("", "main")}
        | {ALLOCATABLE: steady(15 * GI)},
        {1: [near("allocatableMemory.available")]},
    ),
    "with /metrics/resource": (
        DROPPED | {'node_memory_working_set_bytes{node="web-1"}': steady(17 * GI)},
        {3: [near(), absent("container_oom_events_total")]},
    ),
    "no kubelet is scraped": ({"up": steady(1)}, {4: [], 6: [absent("machine_memory_bytes")]}),
    "cAdvisor is not scraped": (kubelet(without=("container_", "machine_")), {6: [absent("machine_memory_bytes")]}),
    "only cAdvisor is scraped": (kubelet(without="kubelet_"), {6: [absent("kubelet_node_name")]}),
    "Windows": (
        kubelet()
        | kubelet("win", without="container_")
        | {'kube_node_info{node="win",os_image="Windows Server"}': steady(1)},
        {20: []},
    ),
}


@pytest.fixture(scope="module")
def rules_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("rules") / "rules.yml"
    path.write_text(rule_files(RULES, "monitoring", {})["rules.yml"])
    return path


def run_test(rules_file, series, **checks):
    given = [{"series": name, "values": values} for name, values in series.items()]
    test = {"interval": "30s", "input_series": given, **checks}
    path = rules_file.with_name("test.yml")
    path.write_text(json.dumps({"rule_files": [rules_file.name], "evaluation_interval": "30s", "tests": [test]}))
    promtool("test", "rules", path)


@pytest.mark.parametrize(("series", "firing"), CASES.values(), ids=CASES)
def test_what_fires(rules_file, series, firing):
    expression = (
        'count by (alertname, node, pool, signal, eviction_signal, within, series) (ALERTS{alertstate="firing"})'
    )

    def sample(labels):
        return {"labels": "{" + ",".join(f'{name}="{value}"' for name, value in labels.items()) + "}", "value": 1}

    checks = [
        {"expr": expression, "eval_time": f"{minute}m", "exp_samples": list(map(sample, alerts))}
        for minute, alerts in firing.items()
    ]
    run_test(rules_file, series, promql_expr_test=checks)


def test_each_alert_fires_in_some_case():
    def identity(name, labels):
        return name, labels.get("within"), labels.get("series")

    fired = [each for _series, firing in CASES.values() for alerts in firing.values() for each in alerts]
    assert {identity(each["alertname"], each) for each in fired} == {
        identity(rule["alert"], rule["labels"]) for rule in RULES if "alert" in rule
    }


def test_one_alert_names_the_setting_however_many_nodes_lack_the_series(rules_file):
    (rule,) = (each for each in RULES if each.get("labels", {}).get("series") == "container_memory_working_set_bytes")
    description = rule["annotations"]["description"].replace("{{ $value }}", "2")
    assert "kubelet.serviceMonitor.cAdvisorMetricRelabelings" in description
    expected = {"exp_labels": rule["labels"], "exp_annotations": {**rule["annotations"], "description": description}}
    check = {"eval_time": "3m", "alertname": rule["alert"], "exp_alerts": [expected]}
    run_test(rules_file, DROPPED | kubelet("web-2", without="container_"), alert_rule_test=[check])


def test_both_files_hold_the_same_rules_and_pass_the_linter(rules_file):
    promtool("check", "rules", "--lint=all", "--lint-fatal", rules_file)
    resource = yaml.safe_load(rule_files(RULES, "obs", {"release": "123"})["prometheusrule.yml"])
    assert resource["spec"] == yaml.safe_load(rules_file.read_text())
    assert resource["metadata"] == {"name": "headroom-eviction", "namespace": "obs", "labels": {"release": "123"}}


def test_each_alert_links_to_its_own_heading_of_the_runbook():
    links = {tuple(rule["annotations"]["runbook_url"].split("#")) for rule in RULES if "alert" in rule}
    (page,) = {page for page, _anchor in links}
    headings = re.findall(r"^## (.*)", (ROOT / page).read_text(), re.MULTILINE)
    assert {anchor for _page, anchor in links} == set(map(str.lower, headings))
