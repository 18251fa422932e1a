"""The pytest plugin's taints, drains and deployments, held against the cluster's own state."""

import json
import tarfile

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils.pytest_plugin import LabError
from support.workloads import await_ready, budget, tolerate, workload

POLITE = "trap 'exit 0' TERM; /bin/busybox sleep 3600 & wait"
DEAF = "trap '' TERM; /bin/busybox sleep 3600"


def test_a_taint_tells_who_went_in_which_order_and_how_each_stopped(lab, worker):
    def pod(name, script, grace, seconds=0):
        return lab.pod("", name, "", script, terminationGracePeriodSeconds=grace, tolerations=[tolerate("k", seconds)])

    hooked = pod("hooked", POLITE, 20, seconds=3)
    hooked["spec"]["containers"][0]["lifecycle"] = {"preStop": {"exec": {"command": ["/bin/busybox", "sleep", "3"]}}}
    worker.deploy(pod("deaf", DEAF, 5), hooked, pod("abrupt", DEAF, 0, 6), pod("patient", POLITE, 1, seconds=300))

    went = worker.taint("k=v:NoExecute")

    assert (went.order, went.survivors, went.ranking) == (["deaf", "hooked", "abrupt"], ["patient"], [])
    assert [(each.cause, each.killed) for each in went] == [("taint", True), ("taint", False), ("taint", True)]
    assert (went["deaf"].exit_codes, went["hooked"].exit_codes) == ({"main": 137}, {"main": 0})
    assert went["deaf"].seconds >= 4
    assert went["hooked"].seconds >= 2
    assert "patient" not in went
    assert [each["metadata"]["name"] for each in await_ready(lab, worker.namespace, 1)] == ["patient"]


@pytest.mark.soak
def test_pressure_ends_although_a_daemon_sets_pod_keeps_coming_back(lab, worker):
    settings = worker.configz()
    manifests = [
        workload(lab, "", kind.lower(), kind, terminationGracePeriodSeconds=3) for kind in ("DaemonSet", "Deployment")
    ]
    worker.deploy(*manifests)
    assert sorted(worker.pressure("memory").order) == ["daemonset", "deployment"]
    assert len(await_ready(lab, worker.namespace, 2)) == 2
    assert worker.configz() == settings


@pytest.mark.soak
def test_each_step_meets_the_whole_workload_although_a_job_completes_and_a_pod_crashes(lab, worker):
    def job(name, script):
        template = workload(lab, "", name, script=script, restartPolicy="Never")["spec"]["template"]
        return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": {"template": template}}

    def web(script):
        return workload(lab, "", "web", replicas=2, script=script, terminationGracePeriodSeconds=2)

    crash = "[ -f /dev/shm/crash ] && exit 1; until [ -f /dev/shm/crash ]; do /bin/busybox sleep 1; done"
    worker.deploy(job("migrate", "true"), web(DEAF), lab.pod("", "crashing", "", crash))
    worker.deploy(web(POLITE))
    lab.kubectl("-n", worker.namespace, "exec", "crashing", "--", "/bin/busybox", "touch", "/dev/shm/crash")

    assert sorted(worker.pressure("memory").order) == ["crashing", "web", "web"]
    assert [(each.workload, each.killed) for each in worker.taint("k=v:NoExecute")] == [("web", False)] * 2

    await_ready(lab, worker.namespace, 2)
    worker.deploy(workload(lab, "", "late", replicas=3, tolerations=[tolerate("k")]))
    assert worker.drain().order == ["late"] * 3


@pytest.fixture
def local_image(lab, tmp_path):
    """An image that only the host's engine has, under the tag that a node would otherwise pull."""
    name = f"harness-{lab.workers[0]}:latest"
    lab.run(lab.engine, "cp", f"{lab.workers[0]}:/usr/bin/busybox", tmp_path / "busybox")
    with tarfile.open(tmp_path / "root.tar", "w") as archive:
        archive.add(tmp_path / "busybox", "bin/busybox")
    lab.run(lab.engine, "import", tmp_path / "root.tar", name)
    yield name
    lab.run(lab.engine, "rmi", name)


def test_a_drain_moves_pods_of_a_local_image_through_their_budget_and_a_closed_one_holds(lab, local_image, worker):
    if lab.env["LAB_IMAGE_SOURCE"] != "packages":
        local_image = lab.image  # The official nodes have no busybox to make one from.
    spec = {"script": POLITE, "terminationGracePeriodSeconds": 5}
    manifests = [
        workload(lab, "production", "web", replicas=2, **spec),
        budget("production", "web", maxUnavailable=1),
        workload(lab, "production", "db", **spec),
        budget("production", "db", minAvailable=1),
    ]
    worker.deploy("\n---\n".join(map(json.dumps, manifests)), images={lab.image: local_image})

    went = worker.drain(wait=30)

    assert (went.order, went.survivors, {each.cause for each in went}) == (["web", "web"], ["db"], {"api"})
    running = {
        (pod["metadata"]["labels"]["app"], pod["spec"]["nodeName"]) for pod in await_ready(lab, worker.namespace, 3)
    }
    assert running == {("db", worker.name), ("web", lab.workers[1])}
    assert "disruption budget" in worker.observers[-1].story()


def test_a_missing_image_and_a_pod_of_someone_else_are_errors_that_cost_nothing(lab, worker, namespace):
    with pytest.raises(LabError, match=r"(?s)pods of web did not become Ready.*Build or pull the image"):
        worker.deploy(workload(lab, "", "web"), images={lab.image: "localhost/NOT-A-NAME"})
    lab.start(lab.pod(namespace, "theirs", worker.name))
    with pytest.raises(LabError, match=f"also runs {namespace}/theirs"):
        worker.drain()
    assert not worker.node()["spec"].get("unschedulable")
    assert len(await_ready(lab, namespace, 1)) == 1
