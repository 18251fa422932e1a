"""From options and manifests to new manifests, and back to the very same bytes."""

import base64
import json

import pytest
import yaml
from ansible_collections.headroom.eviction.plugins.module_utils._node.static_pods import RECORD
from ansible_collections.headroom.eviction.plugins.plugin_utils._taint_controller.plan import make_plan, wanted_settings
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError

MANAGER, SERVER = "/m/kube-controller-manager.yaml", "/m/kube-apiserver.yaml"
OFF = "-taint-eviction-controller"
NOT_READY, UNREACHABLE = "default_not_ready_toleration_seconds", "default_unreachable_toleration_seconds"


def pod(program, *flags, tag="v1.34.3"):
    container = {"name": program, "image": f"example/{program}:{tag}", "command": [program, "--v=2", *flags]}
    return {"kind": "Pod", "metadata": {"name": program}, "spec": {"containers": [container]}}


def with_args(document):
    container = document["spec"]["containers"][0]
    container["args"], container["command"] = container["command"][1:], container["command"][:1]
    return document


STYLES = {
    "block": yaml.safe_dump,
    "comments": lambda each: "# caf\xe9\n" + yaml.safe_dump(each).replace("--v=2\n", "--v=2  # why\n    # more\n"),
    "crlf and bom": lambda each: "\ufeff" + yaml.safe_dump(each).replace("\n", "\r\n"),
    "no final newline": lambda each: yaml.safe_dump(each, sort_keys=False).rstrip(),
    "single quotes": lambda each: yaml.safe_dump(each, default_style="'"),
    "flow": lambda each: yaml.safe_dump(each, default_flow_style=None, width=200),
    "json": json.dumps,
    "indented json": lambda each: json.dumps(each, indent=2),
    "json with tabs": lambda each: json.dumps(each, indent="\t"),
    "args": lambda each: yaml.safe_dump(with_args(each)),
    "sidecar": lambda each: yaml.safe_dump(each).replace("containers:\n", "containers:\n  - name: proxy\n"),
}


def host(*flags, style=yaml.safe_dump, tag="v1.34.3", server=()):
    return {
        MANAGER: style(pod("kube-controller-manager", *flags, tag=tag)).encode(),
        SERVER: style(pod("kube-apiserver", *server)).encode(),
    }


def plan(files, release=False, **wanted):
    snapshots = {path: {"content": base64.b64encode(content).decode()} for path, content in files.items()}
    return make_plan({"record": snapshots.pop(RECORD, None), "manifests": snapshots}, "/m", wanted, release)


def applied(files, release=False, **wanted):
    merged = {**files, **plan(files, release, **wanted).writes}
    return {path: content for path, content in merged.items() if content is not None}


def flags(files, path=MANAGER):
    return yaml.safe_load(files[path])["spec"]["containers"][0]["command"][2:]


def refusal(files, **wanted):
    with pytest.raises(EvictionError) as caught:
        plan(files, **wanted)
    return caught.value


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
@pytest.mark.parametrize("given", [(), ("--controllers=*,tokencleaner", "--x=1"), ("--controllers", "*")], ids=str)
def test_a_change_holds_repeats_as_none_and_is_undone_to_the_byte(style, given):
    original = host(*given, style=style)
    wanted = {"enabled": False, NOT_READY: 0, UNREACHABLE: 60}
    changed = applied(original, **wanted)
    again = plan(changed, **wanted)
    assert (again.before, again.writes) == (wanted, {})
    assert applied(changed, release=True) == original


@pytest.mark.parametrize(
    ("given", "enabled", "expected"),
    [
        ([], False, [f"--controllers=*,{OFF}"]),
        ([f"--controllers={OFF},*,tokencleaner"], True, ["--controllers=*,tokencleaner"]),
        (["--controllers=job"], True, ["--controllers=job,taint-eviction-controller"]),
        (["--controllers=job,taint-eviction-controller"], False, ["--controllers=job"]),
        (["--controllers=*,taint-eviction-controller"], False, [f"--controllers=*,{OFF}"]),
        (["--controllers=*", "--controllers=tokencleaner"], False, [f"--controllers=*,tokencleaner,{OFF}"]),
    ],
)
def test_other_controllers_stay_as_they_are(given, enabled, expected):
    assert flags(applied(host(*given), enabled=enabled)) == expected


def test_what_is_already_in_force_restarts_nothing():
    assert plan(host(), enabled=True, **{NOT_READY: 300}).writes == {}
    assert plan(host(f"--controllers=taint-eviction-controller,{OFF}"), enabled=True).writes == {}


def test_only_the_program_whose_flags_change_restarts():
    assert plan(host(), enabled=False).restarts == ["kube-controller-manager"]
    assert plan(host(), **{NOT_READY: 5}).restarts == ["kube-apiserver"]


def test_the_first_original_outlives_later_changes():
    original = host(server=["--default-not-ready-toleration-seconds=100"])
    assert applied(applied(applied(original, **{NOT_READY: 1}), **{NOT_READY: 2}), release=True) == original


def test_exclusive_restores_only_what_is_no_longer_given():
    changed = applied(host(), enabled=False, **{NOT_READY: 1})
    assert plan(changed, release=True, enabled=False).after == {"enabled": False, NOT_READY: 300, UNREACHABLE: 300}
    assert plan(changed, enabled=False).writes == {}


def test_a_manifest_rewritten_by_an_upgrade_becomes_the_original():
    upgraded = host("--controllers=*,tokencleaner")
    files = {**applied(host(), enabled=False), **upgraded}
    assert "rewritten" in plan(files, release=True).warnings[0]
    assert applied(files, release=True) == upgraded
    assert applied(applied(files, enabled=False), release=True) == upgraded


@pytest.mark.parametrize("files", [host(tag="v1.28.9"), host("--feature-gates=SeparateTaintEvictionController=false")])
def test_a_controller_that_is_not_separate_has_no_switch(files):
    assert plan(files, enabled=True).writes == {}
    assert refusal(files, enabled=False).code == "not_separate"


def test_seconds_that_would_reach_no_pod_draw_a_warning():
    files = host(server=["--disable-admission-plugins=A,DefaultTolerationSeconds"])
    assert "reach no pod" in plan(files, **{NOT_READY: 5}).warnings[0]


@pytest.mark.parametrize(
    ("files", "code", "named"),
    [
        ({}, "manifest_not_found", "/m"),
        ({**host(), f"{MANAGER}.bak": host()[MANAGER]}, "duplicate_manifest", ".bak"),
        ({**host(), MANAGER: b"spec: ["}, "invalid_document", MANAGER),
        ({**host(), MANAGER: b"spec: {containers: 3}"}, "invalid_document", MANAGER),
        ({**host(), RECORD: b"{"}, "unreadable_record", RECORD),
        ({**host(), RECORD: b'{"format": 2}'}, "unreadable_record", "upgrade"),
        (
            {**host(), MANAGER: host()[MANAGER].replace(b"command:", b"command: &c") + b"copy: *c\n"},
            "cannot_edit",
            MANAGER,
        ),
    ],
)
def test_what_cannot_be_changed_safely_is_refused_by_name(files, code, named):
    error = refusal(files, enabled=False)
    assert error.code == code
    assert named in error.message


def test_other_files_that_mention_the_program_do_not_count():
    others = {"/m/README": b"kube-apiserver: [", "/m/vip.yaml": json.dumps(pod("vip", "--to=kube-apiserver")).encode()}
    assert plan({**host(), **others}, enabled=False).writes.keys() == {MANAGER, RECORD}


def test_options_are_read_as_typed():
    params = {"state": "present", "enabled": "No", NOT_READY: "2 min", UNREACHABLE: " "}
    assert wanted_settings(params) == {"enabled": False, NOT_READY: 120}
    for bad in ({NOT_READY: -1}, {NOT_READY: "1.5s"}, {"enabled": "maybe"}, {"state": "absent"}):
        with pytest.raises(EvictionError):
            wanted_settings({**params, **bad})
