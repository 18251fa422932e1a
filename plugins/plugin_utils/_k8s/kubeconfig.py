"""Choosing a cluster and a user from kubeconfigs by kubectl's rules.

The `kubernetes` client differs from kubectl: it takes the last file's current context, ignores impersonation, and
fails on an empty file.
"""

from __future__ import annotations

import base64
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._values.errors import EvictionError
from .._values.listing import some
from .._values.masking import hide_named
from .._yaml.reader import load_document, plain_document
from .access import Access, Impersonation, Pem, Plugin, User

_MAX_BYTES = 8 * 2**20
_EXEC_EXTENSION = "client.authentication.k8s.io/exec"


@dataclass(frozen=True, repr=False)
class _Section:
    """A mapping in a kubeconfig. Messages name its keys, and never its values, which may be secret."""

    values: Mapping[str, Any]
    label: str
    folder: str

    def invalid(self, problem: str) -> EvictionError:
        return EvictionError("invalid_kubeconfig", f"The {self.label} {problem}.")

    def _typed(self, key: str, kind: type, words: str) -> Any:
        value = self.values.get(key)
        if value is not None and not isinstance(value, kind):
            raise self.invalid(f"is malformed: {key} must be {words}")
        return value or kind()

    def text(self, key: str) -> str:
        value = self.values.get(key)
        is_number = isinstance(value, int) and not isinstance(value, bool)
        return str(value if is_number else self._typed(key, str, "text"))

    def flag(self, key: str) -> bool:
        return bool(self._typed(key, bool, "true or false"))

    def texts(self, key: str) -> list[str]:
        return [self._part({key: item}).text(key) for item in self._typed(key, list, "a list")]

    def section(self, key: str) -> _Section:
        return self._part(self._typed(key, dict, "a mapping"))

    def sections(self, key: str) -> list[_Section]:
        return [self._part({key: item}).section(key) for item in self._typed(key, list, "a list")]

    def path(self, key: str) -> str:
        """A relative path starts at the file that holds it."""
        return os.path.join(self.folder, self.text(key)) if self.text(key) else ""

    def pem(self, key: str) -> Pem | None:
        try:
            return base64.b64decode(self.text(f"{key}-data")) or self.path(key) or None
        except ValueError:
            raise self.invalid(f"is malformed: {key}-data must be base64") from None

    def _part(self, values: Mapping[str, Any]) -> _Section:
        return _Section(values, self.label, self.folder)


def choose(source: str | Mapping[str, Any], context: str | None, *, needs_user: bool) -> Access:
    """Return what a context says, or the current one. ``source`` is a list of paths as in KUBECONFIG, or a mapping."""
    whole = _Section({}, f"kubeconfig {source}" if isinstance(source, str) else "inline kubeconfig", "")
    files = _read(source, whole)
    contexts, clusters, users = (_merged(files, kind) for kind in ("context", "cluster", "user"))
    name = context or next(filter(None, (file.text("current-context") for file in files)), "")
    if name not in contexts:
        problem = f"has no context named {name!r}" if name else "has no current-context, and no context was given"
        raise whole.invalid(f"{problem}. Its contexts: {some(sorted(contexts)) if contexts else 'none'}")
    cluster_name, user_name = contexts[name].text("cluster"), contexts[name].text("user")
    cluster, user = clusters.get(cluster_name, whole), users.get(user_name, whole)
    if not cluster.text("server"):
        raise whole.invalid(f"names no server for the cluster {cluster_name!r} of its context {name!r}")
    if needs_user and user_name and user_name not in users:
        raise whole.invalid(f"lacks the user {user_name!r} of its context {name!r}")
    hide_named([cluster.values, user.values])
    extra = user.section("as-user-extra")
    return Access(
        host=cluster.text("server").strip(),
        context=name,
        namespace=contexts[name].text("namespace") or None,
        ca_cert=cluster.pem("certificate-authority"),
        validate_certs=not cluster.flag("insecure-skip-tls-verify"),
        server_name=cluster.text("tls-server-name") or None,
        proxy=cluster.text("proxy-url").strip() or None,
        user=_user(user_name, user, cluster),
        impersonation=Impersonation(
            user.text("as"),
            user.text("as-uid"),
            user.texts("as-groups"),
            {key: extra.texts(key) for key in extra.values},
        ),
    )


def _read(source: str | Mapping[str, Any], whole: _Section) -> list[_Section]:
    """Return the files that exist. One that exists and cannot be read is an error, as it might have come first."""
    try:
        if not isinstance(source, str):
            return [_Section(plain_document(source, whole.label), whole.label, "")]
        files = [_file(os.path.expanduser(path)) for path in source.split(os.pathsep) if path]
    except EvictionError as error:
        raise EvictionError("invalid_kubeconfig", f"The {error.message}") from None
    if not any(files):
        raise whole.invalid("does not exist on the controller")
    return [file for file in files if file]


def _file(path: str) -> _Section | None:
    label = f"kubeconfig {path}"
    try:
        with open(path, "rb") as file:
            data = file.read(_MAX_BYTES + 1)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise EvictionError("invalid_kubeconfig", f"{label} cannot be read: {error.strerror}.") from None
    document = load_document(data, label, empty_ok=True, max_bytes=_MAX_BYTES)
    if document.get("kind") not in (None, "", "Config"):
        raise EvictionError("invalid_kubeconfig", f"{label} is not of kind Config.")
    return _Section(document, label, os.path.dirname(os.path.abspath(path)))


def _merged(files: list[_Section], kind: str) -> dict[str, _Section]:
    """Return the entries by name. The first file that has a name supplies all of that entry."""
    merged: dict[str, _Section] = {}
    for file in files:
        own: dict[str, _Section] = {}
        for entry in file.sections(f"{kind}s"):
            if entry.text("name") in own:
                raise file.invalid(f"has two {kind}s named {entry.text('name')!r}")
            own[entry.text("name")] = entry.section(kind)
        merged = own | merged
    return merged


def _user(name: str, user: _Section, cluster: _Section) -> User:
    return User(
        name=name or None,
        token=user.text("token"),
        token_file=user.path("tokenFile"),
        username=user.text("username"),
        password=user.text("password"),
        client_cert=user.pem("client-certificate"),
        client_key=user.pem("client-key"),
        plugin=_plugin(user.section("exec"), cluster) if user.section("exec").values else None,
        auth_provider=user.section("auth-provider").values or None,
    )


def _plugin(plugin: _Section, cluster: _Section) -> Plugin:
    command = plugin.text("command")
    if not command or not plugin.text("apiVersion"):
        raise plugin.invalid("has an exec plugin without a command or an apiVersion")
    return Plugin(
        command=[plugin.path("command") if os.sep in command else command, *plugin.texts("args")],
        variables={each.text("name"): each.text("value") for each in plugin.sections("env")},
        api_version=plugin.text("apiVersion"),
        install_hint=plugin.text("installHint"),
        cluster=_cluster_info(cluster) if plugin.flag("provideClusterInfo") else None,
    )


def _cluster_info(cluster: _Section) -> dict[str, Any]:
    shown = ("server", "tls-server-name", "insecure-skip-tls-verify", "certificate-authority-data", "proxy-url")
    info = {key: cluster.values[key] for key in shown if cluster.values.get(key)}
    if isinstance(path := cluster.pem("certificate-authority"), str):
        try:
            info["certificate-authority-data"] = base64.b64encode(Path(path).read_bytes()).decode()
        except OSError as error:
            raise cluster.invalid(f"names the certificate-authority {path}: {error.strerror}") from None
    extensions = {each.text("name"): each.values.get("extension") for each in cluster.sections("extensions")}
    return {**info, "config": extensions.get(_EXEC_EXTENSION)}
