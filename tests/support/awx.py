"""The shipped AWX templates, and stand-ins for the files that AWX 24.6.1 writes for a job."""

import json
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[2]
DOCUMENT = yaml.safe_load((ROOT / "awx/templates.yml").read_text())
JOBS = {Path(template["playbook"]).stem: template for template in DOCUMENT["job_templates"]}
(WORKFLOW,) = DOCUMENT["workflow_job_templates"]


def questions(template):
    return {question["variable"]: question for question in template["related"]["survey_spec"]["spec"]}


def account(template):
    """The ServiceAccount whose token the template's Kubernetes credential is named after."""
    credentials = template["related"]["credentials"]
    (name,) = (each["name"] for each in credentials if each["credential_type"]["kind"] == "kubernetes")
    return name.removeprefix("Eviction ")


class _UnsafeDumper(yaml.SafeDumper):
    def represent_data(self, data):
        return self.represent_scalar("!unsafe", data) if isinstance(data, str) else super().represent_data(data)


def extra_variables(values):
    """The file `env/extravars`, in which every text given at launch is marked, and so is never templated."""
    return yaml.dump(values, Dumper=_UnsafeDumper)


def inventory_script(exported, number=1, count=1):
    """The program that lists one slice of an inventory, from what `ansible-inventory --list --export` gave AWX.

    A slice has every group, but only every nth host in the order of their names.
    """
    groups = {name: group for name, group in exported.items() if name not in ("_meta", "ungrouped")}
    hostvars = exported["_meta"]["hostvars"]
    hosts = sorted({host for group in exported.values() for host in group.get("hosts", ())})[number - 1 :: count]
    listed = {
        name: {**group, "hosts": [host for host in group.get("hosts", ()) if host in hosts]}
        for name, group in groups.items()
    }
    grouped = {host for group in listed.values() for host in group["hosts"]}
    listed["all"] |= {
        "hosts": [host for host in hosts if host not in grouped],
        "children": sorted(set(groups) - {"all"}),
    }
    data = {
        name: given
        for name, group in listed.items()
        if (given := {key: value for key, value in group.items() if value})
    }
    data["_meta"] = {"hostvars": {host: hostvars.get(host, {}) for host in hosts}}
    return f"#! /usr/bin/env python3\nprint({json.dumps(data)!r})\n"
