"""Playbook check, as a pull request runs it: with no cluster, and hosts that cannot be reached."""

import json
from xml.etree import ElementTree

from support.offline_play import run_playbook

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
