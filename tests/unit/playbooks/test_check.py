"""Playbook check, as a pull request runs it: with no cluster, and hosts that cannot be reached."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import yaml
from support.offline_play import ROOT, run_playbook

SIZE = {"eviction_capacity": {"cpu": 8, "memory": "32Gi"}, "eviction_kubelet_version": "v1.34.3"}
CLEAN = "eviction_policy:\n  kubelet:\n    hard: {memory.available: 500Mi}\n"
AS_SAVED = "\ufeffeviction_policy:  \r\n  Kubelet:\r\n    Hard: {Memory.Available: ' 500 MiB'}\r\n"
TOO_MUCH = "eviction_policy: {kubelet: {system_reserved: {memory: 40Gi}}}"


def check(folder, *options, **policies):
    (folder / "group_vars").mkdir()
    for pool, text in policies.items():
        (folder / f"group_vars/{pool}.yml").write_bytes(text.encode())
    inventory = {pool: {"vars": SIZE, "hosts": {f"{pool}-1": {}, f"{pool}-2": {}}} for pool in policies}
    return run_playbook(folder, "headroom.eviction.check", inventory, "-e", "check_report_dir=out", *options)


def test_a_pool_that_reserves_too_much_fails_after_the_files_are_written(tmp_path):
    done = check(tmp_path, clean=CLEAN, saved=AS_SAVED, large=TOO_MUCH)
    assert (done.ok, done.failed) == (False, ["large-1", "large-2"])
    assert "error reserved_above_capacity on large-1, large-2" in done.output
    verdicts = json.loads((tmp_path / "out/check.json").read_text())["verdicts"]
    assert [(each["status"], len(each["hosts"])) for each in verdicts] == [("failed", 2), ("ok", 4)]
    totals = ElementTree.parse(tmp_path / "out/check.xml").getroot().attrib
    assert (totals["tests"], totals["failures"]) == ("2", "1")


def test_a_limit_and_an_upgrade_are_heeded(tmp_path):
    done = check(tmp_path, "--limit=clean", "-e", "check_upgrade_to=1.35", clean=CLEAN, large=TOO_MUCH)
    assert done.ok, done.output
    assert "Summary of check: 2 hosts, as they are and after an upgrade to 1.35: 2 ok" in done.output


def test_the_examples_workflow_puts_the_review_against_the_base_branch_into_the_summary(tmp_path):
    fleet, summary = shutil.copytree(ROOT / "examples/fleet", tmp_path / "fleet"), tmp_path / "summary.md"
    env = {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "LC_ALL": "C.UTF-8",
        "ANSIBLE_COLLECTIONS_PATH": str(ROOT / ".venv/collections"),
        "GITHUB_STEP_SUMMARY": str(summary),
        **dict.fromkeys(("HOME", "RUNNER_TEMP"), str(tmp_path)),
    }
    commit = "git add -A && git -c user.name=test -c user.email=test@example.com commit -qm change"
    change = "sed -i 's/memory: 256Mi/memory: 4864Mi/' inventory/group_vars/pool_general.yml"
    steps = yaml.safe_load((fleet / ".github/workflows/check.yml").read_text())["jobs"]["check"]["steps"]
    for script in (f"git init -q && {commit} && {change} && {commit}", *(it["run"] for it in steps if "name" in it)):
        subprocess.run(["bash", "-ec", script], cwd=fleet, env=env, stdin=subprocess.DEVNULL, check=True)
    assert "In 1 pool, pods lose 13.5Gi of memory, 3 kubelets will restart" in summary.read_text()
    assert "### pool_general" in summary.read_text()


def test_a_table_that_is_cut_short_says_how_to_get_the_rest(tmp_path):
    hosts = {f"n{number}": {"kubelet_hard": f"memory.available<{500 + number}Mi"} for number in range(21)}
    done = run_playbook(tmp_path, "headroom.eviction.check", {"all": {"hosts": hosts}}, "-e", "check_fail_on=never")
    assert ("and 1 more" in done.output, "Set check_report_dir to get" in done.output) == (True, True), done.output
