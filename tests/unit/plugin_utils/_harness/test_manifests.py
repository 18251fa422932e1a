"""Manifests and policies as people keep them."""

import pytest
import yaml
from ansible_collections.headroom.eviction.plugins.plugin_utils._harness.documents import read_manifests, read_policy
from ansible_collections.headroom.eviction.plugins.plugin_utils._harness.lab import LabError
from ansible_collections.headroom.eviction.plugins.plugin_utils._harness.model import manifests

TEMPLATE = {"spec": {"nodeName": "prod-1", "nodeSelector": {"a": "b"}, "containers": [{"image": "r.io:5000/app:1"}]}}
TEXT = (
    "---\n# empty\n---\nkind: Namespace\nmetadata: {name: shop}\n---\nkind: ConfigMap\nmetadata: {name: größe}\n---\n"
)


def manifest(kind, **fields):
    return {"kind": kind, "metadata": {"name": "web", "namespace": "shop"}, **fields}


@pytest.mark.parametrize(
    ("given", "count"),
    [
        (manifest("Pod", **TEMPLATE), 1),
        (manifest("Deployment", spec={"template": TEMPLATE}), 1),
        (manifest("StatefulSet", spec={"replicas": 3, "template": {**TEMPLATE, "metadata": None}}), 3),
        (manifest("Job", spec={"parallelism": 4, "completions": 2, "template": TEMPLATE}), 2),
        (manifest("Job", spec={"suspend": True, "template": TEMPLATE}), 0),
        (manifest("Deployment", spec={"replicas": None, "template": TEMPLATE}), 1),
        (manifest("CronJob", spec={"jobTemplate": {"spec": {"template": TEMPLATE}}}), 0),
    ],
)
def test_the_pods_of_any_controller_go_to_the_worker(given, count):
    placed = manifests.placed(given, "own", {"test": ""}, {"r.io:5000/app": "local"})
    template = manifests.pod_template(placed)
    assert template["spec"] == {"nodeSelector": {"a": "b", "test": ""}, "containers": [{"image": "local"}]}
    assert (manifests.workload_of(template), manifests.replicas(placed)) == ("web", count)
    assert ("namespace" in placed["metadata"], TEMPLATE["spec"]["nodeName"]) == (False, "prod-1")


@pytest.mark.parametrize("spec", [None, {"template": "text"}, {"template": {"spec": {"size": 1}}}, {"replicas": 2}])
def test_other_objects_lose_only_their_namespace(spec):
    placed = manifests.placed(manifest("Widget", spec=spec), "own", {"test": ""}, {})
    assert (placed, manifests.replicas(placed)) == ({"kind": "Widget", "metadata": {"name": "web"}, "spec": spec}, 0)


@pytest.mark.parametrize(
    ("image", "name"),
    [
        ("app", "docker.io/library/app:latest"),
        ("team/app:1", "docker.io/team/app:1"),
        ("docker.io/app:1", "docker.io/library/app:1"),
        ("localhost/app", "localhost/app:latest"),
        ("r.io:5000/app", "r.io:5000/app:latest"),
    ],
)
def test_images_are_named_as_the_runtime_names_them(image, name):
    assert manifests.qualified(image) == name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_from_any_editor_reads_like_its_text_and_its_folder(tmp_path, encoding):
    (tmp_path / "all.yaml").write_bytes(TEXT.replace("\n", "\r\n").encode(encoding))
    (tmp_path / "README.md").write_text("Not a manifest: [")
    expected = [{"kind": "ConfigMap", "metadata": {"name": "größe"}}]
    assert [read_manifests([each], tmp_path) for each in ("all.yaml", TEXT, tmp_path)] == [expected] * 3


def test_unquoted_values_mean_what_they_mean_to_kubectl(tmp_path):
    text = "kind: A\nmetadata: {name: a}\nspec:\n- 12:30\n- 2024-01-01T00:00:00Z\n- =\n- 0o644\n- 0644\n"
    assert read_manifests([text], tmp_path)[0]["spec"] == ["12:30", "2024-01-01T00:00:00Z", "=", 420, 420]


def test_the_output_of_a_large_chart_is_read(tmp_path):
    text = f"---\n# Source: crds\nkind: A\nmetadata: {{name: a}}\nspec: {['x' * 20] * 30_000}\n" * 4
    assert len(read_manifests([text], tmp_path)) == 4


def test_a_binding_follows_its_service_account():
    subjects = [{"kind": "ServiceAccount", "name": "web", "namespace": "shop"}, {"kind": "Group", "name": "ops"}]
    placed = manifests.placed(manifest("RoleBinding", subjects=subjects), "own", {}, {})
    assert [each.get("namespace") for each in placed["subjects"]] == ["own", None]


def pod_of(kind, phase="Running", *conditions, image="app:1"):
    spec = {"containers": [{"image": image}], "restartPolicy": "Never" if kind == "Job" else "Always"}
    placed = manifests.placed(manifest(kind, spec={"template": {"spec": spec}}), "own", {}, {})
    status = {"phase": phase, "conditions": [{"type": each, "status": "True"} for each in conditions]}
    return {**manifests.pod_template(placed), "status": status}


READY, OLD = pod_of("Deployment", "Running", "Ready"), pod_of("Deployment", "Running", "Ready", image="app:0")


@pytest.mark.parametrize(
    ("pods", "is_late"),
    [
        ([READY], False),
        ([READY, pod_of("Job")], False),
        ([pod_of("Job", "Succeeded")], False),
        ([pod_of("Job", "Succeeded", "DisruptionTarget")], True),
        ([pod_of("Deployment", "Succeeded")], True),
        ([pod_of("Deployment"), pod_of("Job", "Running", "Ready")], True),
        ([pod_of("Deployment"), OLD], True),
        ([READY, OLD], True),
    ],
)
def test_a_workload_is_there_once_its_latest_pods_are_ready_or_have_completed(pods, is_late):
    assert bool(manifests.late({manifests.revision_of(pods[0]): 1}, pods)) == is_late


def test_json_with_tabs_and_a_kustomization_beside_it(tmp_path):
    (tmp_path / "list.json").write_text(
        '{\n\t"kind": "List",\n\t"items": [{"kind": "Pod", "metadata": {"name": "a"}}]\n}'
    )
    assert read_manifests(["list.json"], tmp_path) == [{"kind": "Pod", "metadata": {"name": "a"}}]
    (tmp_path / "kustomization.yaml").write_text("resources: [list.json]\n")
    with pytest.raises(LabError, match="is a kustomization"):
        read_manifests([tmp_path], tmp_path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "No such file"),
        ("a: [", "bad.yml is not valid YAML"),
        ("kind: Secret\nstringData: {password: hunter2: x}", "on line 2(?!.*hunter2)"),
        ("kind:", "each with a kind"),
        ("kind: PodList\nitems: [{metadata: {name: a}}]", "each with a kind"),
        ("---\n".join(f"kind: Job\nmetadata: {{name: a, namespace: {n}}}\n" for n in "bc"), "a is in both b and c"),
        ("", "each with a kind"),
        ("- a", "not a mapping"),
        ("kind: Pod", "name"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, text, cause):
    if text is not None:
        (tmp_path / "bad.yml").write_text(text)
    with pytest.raises(LabError, match=cause):
        read_manifests(["bad.yml"], tmp_path)


def test_of_a_pools_variables_only_the_nodes_policy_is_taken(tmp_path):
    policy = {"kubelet": {"hard": {"memory.available": "1Gi"}}}
    variables = {"eviction_cluster": {"context": "production"}, "eviction_policy": {**policy, "koordlet": {}}}
    (tmp_path / "pool.yml").write_text(yaml.safe_dump(variables) + "password: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n")
    assert read_policy("pool.yml", tmp_path) == read_policy(policy, tmp_path) == policy
    with pytest.raises(LabError, match="must hold one eviction_policy"):
        read_policy({"kubelet_hard": "memory.available<1Gi"}, tmp_path)
