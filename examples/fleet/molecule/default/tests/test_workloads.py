"""The workloads on a real kubelet. Each test puts its worker back as it found it."""

from pathlib import Path

REPOSITORY = Path(__file__).parents[3]


def test_payments_outlive_the_batch_job(lab, worker):
    worker.apply_policy(REPOSITORY / "inventory/group_vars/pool_general.yml")
    worker.deploy(REPOSITORY / "workloads", images={"busybox": lab.image})

    went = worker.pressure("memory")

    assert went.order == ["reports", "payments"]
    assert went["payments"].cause == "node_pressure"
    assert not went["payments"].killed


def test_payments_shut_down_cleanly_in_a_drain(lab, worker):
    worker.deploy(REPOSITORY / "workloads/payments.yml", images={"busybox": lab.image})

    payments = worker.drain()["payments"]

    assert not payments.killed
    assert payments.exit_codes == {"server": 0}
    assert payments.seconds >= 2
