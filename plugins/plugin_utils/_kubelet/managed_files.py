"""What this collection has put on a node: taking it away, and laying it down for a set of owned settings.

A drop-in is its own record. The other methods keep one in `RECORD`, with the owned `settings` and, for a
file edited in place, its text `before` and `after` and the values that were `replaced`, implicit defaults included.
Either also has the `claims`, which tell a policy's settings from a task's.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypedDict, cast

from ...module_utils._node import outline
from ...module_utils._node.kubelet_facts import OWN_CONFIG_DIR, OWN_DROP_IN, OWN_FLAG, RECORD, own_unit_file
from .._values.claims import Claim, Claims, claim_in
from .._values.errors import EvictionError
from .._yaml.reader import load_document
from .model.fields import FIELDS, OPTIONS, render_flag, same_value
from .model.schema import API_VERSION, KIND
from .sources import Sources, own_drop_in
from .writers import EDITORS, Editor

FORMAT = 1
Settings = dict[str, Any]

_HEADER = f"# headroom.eviction format {FORMAT}. Change it with kubelet_eviction; remove it with state: absent.\n"
_CLAIMS = "# claims: "
_SETTABLE = [field.name for field in OPTIONS.values()]


class Record(TypedDict, total=False):
    """The content of `RECORD`. Only a file that is edited in place has the last three."""

    format: int
    method: str
    path: str
    settings: Settings
    claims: Claims
    before: str
    after: str
    replaced: Settings


def overlay(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> Settings:
    """Mappings gain or change keys; other values are replaced."""
    merged = dict(settings)
    for name, value in changes.items():
        merged[name] = {**(merged.get(name) or {}), **value} if FIELDS[name].is_map else value
    return merged


def remove(present: Sources) -> tuple[Sources, Settings]:
    """The node without anything of ours, and the settings of ours that are still in place on it."""
    facts, files = present.facts, dict(present.files)
    record = read_record(present)
    owned: Settings = {}
    if record.get("method") in EDITORS and files.get(record["path"]) is not None:
        editor, text = EDITORS[record["method"]], exact_text(present, record["path"])
        owned = _still_held(record["settings"], editor.read(text, record["path"]))
        edit = (record["before"], record["after"])
        files[record["path"]] = take_back(editor, record["path"], edit, text, implied_by(record)).encode()
    elif record.get("method") == "kubelet_arg" and files.get(record["path"]) is not None:
        owned, files[record["path"]] = record["settings"], None
    for path in _own_drop_ins(present):
        if files.get(path) is not None:
            version = re.match(r"# headroom\.eviction format (\d+)", present.text(path))
            _check_format(int(version[1]) if version else FORMAT, path)
            document = load_document(present.text(path), path)
            owned = overlay(owned, _settable(document))
            files[path] = None
    return Sources(facts, {**files, RECORD: None, own_unit_file(facts.unit): None}), owned


def claims_in(present: Sources) -> dict[str, Claim]:
    """The claims of our settings, by their labels. Those that cannot be read count as missing, so nothing is pruned."""
    texts = [present.text(path) for path in _own_drop_ins(present)]
    lines = [line.removeprefix(_CLAIMS) for text in texts for line in text.splitlines() if line.startswith(_CLAIMS)]
    with suppress(ValueError, AttributeError, RecursionError):
        stored = [read_record(present).get("claims", {}), *map(json.loads, lines)]
        return {name: claim for each in stored for name, entry in each.items() if (claim := claim_in(entry))}
    return {}


def lay_down(bare: Sources, owned: Settings, method: str, claims: Claims) -> Sources:
    """The node with these settings of ours."""
    facts, files = bare.facts, dict(bare.files)
    if method == "drop_in":
        lines = {"apiVersion": API_VERSION, "kind": KIND, **dict(sorted(owned.items()))}
        body = "".join(f"{key}: {json.dumps(value, sort_keys=True)}\n" for key, value in lines.items())
        files[own_drop_in(facts)] = f"{_HEADER}{_CLAIMS}{json.dumps(claims, sort_keys=True)}\n{body}".encode()
        if not facts.config_dir:
            files[own_unit_file(facts.unit)] = _unit_drop_in(bare).encode()
        return Sources(facts, files)

    # Here a mapping replaces the whole of the one in force, so the keys that were not mentioned go with it.
    in_force = bare.review().settings
    record: Record = {"format": FORMAT, "method": method, "settings": owned, "claims": claims}
    if method == "kubelet_arg":
        path = str(bare.layout.flags_file(facts))
        whole = overlay({name: in_force[name] for name in owned}, owned)
        arguments = [render_flag(name, value).removeprefix("--") for name, value in sorted(whole.items())]
        text = f"{_HEADER}kubelet-arg+: {json.dumps(arguments)}\n"
    else:
        path = str(bare.layout.flags_file(facts) if method == "arguments_file" else facts.config_file)
        before = exact_text(bare, path)
        written = EDITORS[method].read(before, path)
        replaced = {name: written.get(name) or in_force[name] for name in owned}
        text = EDITORS[method].write(before, overlay(replaced, owned), path)
        record.update({"before": before, "after": text, "replaced": replaced})
    files.update({path: text.encode(), RECORD: json.dumps({**record, "path": path}, sort_keys=True).encode()})
    return Sources(facts, files)


def hides_exec_start(present: Sources) -> bool:
    """Whether the unit's ExecStart has changed beneath our copy of it."""
    held = present.files.get(own_unit_file(present.facts.unit))
    return held is not None and held != _unit_drop_in(present).encode()


def exact_text(sources: Sources, path: str) -> str:
    try:
        return (sources.files[path] or b"").decode()
    except UnicodeDecodeError:
        raise EvictionError("unreadable_file", f"{path} is not UTF-8, so it cannot be edited safely.") from None


def read_record(present: Sources) -> Record:
    """Empty where there is none."""
    if present.files.get(RECORD) is None:
        return {}
    try:
        record = json.loads(present.text(RECORD))
        _check_format(record["format"], RECORD)
        if _is_whole(record):
            return cast(Record, record)
    except (ValueError, LookupError, TypeError, AttributeError):
        pass
    raise EvictionError(
        "damaged_record", f"{RECORD} cannot be read. Delete it to keep the present settings as the node's own."
    )


def _own_drop_ins(present: Sources) -> list[str]:
    """The kubelet may have been given a folder of its own since ours was written."""
    return list(dict.fromkeys((f"{OWN_CONFIG_DIR}/{OWN_DROP_IN}", own_drop_in(present.facts))))


def _is_whole(record: Mapping[str, Any]) -> bool:
    edited = record["method"] != "kubelet_arg"
    texts = ("path", "before", "after") if edited else ("path",)
    mappings = (record["settings"], record["replaced"]) if edited else (record["settings"],)
    return (
        (not edited or record["method"] in EDITORS)
        and all(isinstance(record[key], str) for key in texts)
        and all(isinstance(each[name], dict) == FIELDS[name].is_map for each in mappings for name in record["settings"])
    )


def _check_format(version: int, path: str) -> None:
    if version > FORMAT:
        raise EvictionError("newer_format", f"{path} was written by a newer release; upgrade the collection.")


def _still_held(owned: Settings, written: Mapping[str, Any]) -> Settings:
    """A value that someone else has since changed or removed is theirs."""
    held = {}
    for name, value in owned.items():
        if FIELDS[name].is_map:
            now = written.get(name) or {}
            if kept := {key: item for key, item in value.items() if same_value(name, {key: item}, {key: now.get(key)})}:
                held[name] = kept
        elif name in written and same_value(name, value, written[name]):
            held[name] = value
    return held


def implied_by(record: Record) -> dict[str, dict[str, str]]:
    """The mappings as they were in force before the record's edit, whether or not the file spelt them out."""
    return {name: value for name, value in record.get("replaced", {}).items() if FIELDS[name].is_map}


def take_back(editor: Editor, path: str, edit: tuple[str, str], text: str, implied: outline.Implied) -> str:
    """The text without an edit, given as the texts before and after it. What others have written since stays."""
    before, after = edit
    if text == after:
        return before
    old, new, now = (_settable(editor.read(each, path)) for each in (before, after, text))
    merged = outline.merge_data(old, new, now, implied)
    # The node's own way keeps the original's spelling and order, so it comes first wherever it is right.
    spliced = outline.take_back(before.encode(), after.encode(), text.encode(), implied)
    with suppress(EvictionError):
        if spliced is not None and _settable(editor.read(spliced.decode(), path)) == merged:
            return spliced.decode()
    return editor.write(text, {name: merged.get(name) for name in _SETTABLE if merged.get(name) != now.get(name)}, path)


def _settable(document: Mapping[str, Any]) -> Settings:
    return {name: document[name] for name in _SETTABLE if document.get(name) is not None}


def _unit_drop_in(sources: Sources) -> str:
    line = sources.layout.exec_start_with(sources.facts, OWN_FLAG)
    folder = OWN_CONFIG_DIR.removeprefix("/etc/")
    return f"{_HEADER}[Service]\nConfigurationDirectory={folder}\nExecStart=\nExecStart={line}\n"
