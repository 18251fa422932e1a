"""The model against the recorded verdicts of real kubelets. tools/kubelet_comparison makes more."""

import pytest
from support import kubelet_verdicts as store

EVEN, ODD = ["1.30.3", "1.32.3", "1.34.3"], ["1.29.4", "1.31.4", "1.33.4"]
RECORDINGS = [("basics", 55, EVEN + ODD), ("edges", 246, EVEN), ("edges", 178, ["1.31.4"]), ("generated", 240, EVEN)]


@pytest.mark.parametrize(
    ("name", "least", "version"), [(name, least, each) for name, least, versions in RECORDINGS for each in versions]
)
def test_the_model_agrees_with_every_verdict(name, least, version):
    head, cases = store.read(store.RECORDED / f"{name}.jsonl")
    fields = head.get("fields", store.COMPARED)

    problems = {
        f"line {line}": problem
        for line, case in enumerate(cases, 2)
        if version in store.by_version(case)
        and (problem := store.disagreement(case, version, head["capacity"], fields))
    }

    assert sum(version in store.by_version(case) for case in cases) >= least
    assert problems == {}


@pytest.mark.parametrize(
    "verdict",
    [
        False,
        {"allocatable": {"memory": "7169Mi"}, "configz": {"evictionHard": {"memory.available": "1Gi"}}},
        {"allocatable": {"memory": "7Gi"}, "configz": {"evictionHard": {"memory.available": "1024Mi"}}},
    ],
)
def test_a_different_verdict_is_a_disagreement(verdict):
    case = {"config": {"evictionHard": {"memory.available": "1Gi"}}, "verdicts": {"1.34.3": verdict}}

    assert store.disagreement(case, "1.34.3", {"memory": "8Gi"})
