"""Obtaining the token or certificate with which a user proves who it is. Each is registered as a secret here."""

from __future__ import annotations

import base64
import json
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from .._values.errors import EvictionError
from .._values.masking import hide, hide_named
from .access import Access, Pem, Plugin, User
from .failures import decode, excerpt, json_object


@dataclass(frozen=True, repr=False)
class Credentials:
    """The value of the Authorization header, and a client certificate; either may be missing."""

    authorization: str | None = None
    client_cert: Pem | None = None
    client_key: Pem | None = None


def obtain(access: Access, seconds: float) -> Credentials:
    """Return fresh credentials. As in kubectl, an exec plugin runs only for a user that has no others."""
    user, authorization = access.user, None
    if user.token or user.token_file:
        authorization = _bearer(_token(user))
    elif user.username or user.password:
        login = f"{user.username}:{user.password}"
        hide(login)
        authorization = "Basic " + base64.b64encode(login.encode()).decode()
    elif user.auth_provider:
        authorization = _bearer(_from_auth_provider(access))
    elif user.plugin and not user.client_cert:
        return _from_plugin(user.plugin, access.environ, seconds)
    return Credentials(authorization, user.client_cert, user.client_key)


def _bearer(token: str) -> str:
    token = token.strip()
    hide(token)
    if not (token and token.isascii() and token.isprintable()):
        raise EvictionError(
            "invalid_credentials", "The token is empty, or holds a line break or another character no token has."
        )
    return f"Bearer {token}"


def _token(user: User) -> str:
    """A token file, which may have been rotated, comes before a token beside it."""
    try:
        return decode(Path(user.token_file).read_bytes()) if user.token_file else user.token
    except OSError as error:
        if user.token:
            return user.token
        message = f"Cannot read the token file {user.token_file}: {error.strerror}."
        raise EvictionError("invalid_credentials", message) from None


def _from_plugin(plugin: Plugin, environ: Mapping[str, str], seconds: float) -> Credentials:
    def failed(problem: str) -> EvictionError:
        return EvictionError("credential_plugin_failed", f"The credential plugin {plugin.command[0]} {problem}.")

    spec = {"interactive": False, **({"cluster": plugin.cluster} if plugin.cluster else {})}
    request = json.dumps({"kind": "ExecCredential", "apiVersion": plugin.api_version, "spec": spec})
    variables = {**environ, **plugin.variables, "KUBERNETES_EXEC_INFO": request}
    hide_named(variables)
    for word, following in zip(plugin.command, [*plugin.command[1:], None]):
        flag, equals, value = word.partition("=")
        if flag.startswith("-"):
            hide_named(value if equals else following, flag)
    try:
        done = subprocess.run(
            plugin.command, env=variables, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds, check=False
        )
    except subprocess.TimeoutExpired as error:
        said = excerpt(error.stderr or b"") or "nothing"
        raise failed(f"did not finish within {seconds:.0f} s, and cannot ask you to log in. It said: {said}") from None
    except (OSError, ValueError) as error:
        raise failed(f"cannot be run: {error}. {' '.join(plugin.install_hint.split())}".rstrip(". ")) from None
    answer = json_object(done.stdout) or {}
    hide_named(answer)
    if done.returncode:
        raise failed(f"failed with status {done.returncode}: {excerpt(done.stderr) or 'it gave no reason'}")
    status = answer.get("status")
    if answer.get("apiVersion") != plugin.api_version or not isinstance(status, dict):
        raise failed(f"did not print an ExecCredential of {plugin.api_version}")
    token, cert, key = (str(status.get(name) or "") for name in ("token", "clientCertificateData", "clientKeyData"))
    if not (token or cert) or bool(cert) != bool(key):
        raise failed("gave neither a token nor a certificate with its key")
    return Credentials(_bearer(token) if token else None, cert.encode() or None, key.encode() or None)


def _from_auth_provider(access: Access) -> str:
    """Leave an auth-provider, such as oidc, to the client. Importing that takes longer than most tasks' requests."""
    try:
        from kubernetes import config
    except ImportError as error:
        raise EvictionError(
            "missing_library",
            f"Cannot import the Python package kubernetes on the controller ({error}). Install version 31 or newer.",
        ) from None
    document: dict[str, Any] = {
        "current-context": "it",
        "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
        "clusters": [{"name": "it", "cluster": {"server": access.host}}],
        "users": [{"name": "it", "user": {"auth-provider": access.user.auth_provider}}],
    }
    found = SimpleNamespace(api_key={})
    try:
        with tempfile.TemporaryDirectory(prefix="headroom-eviction-") as folder:
            config.load_kube_config_from_dict(
                document, client_configuration=found, persist_config=False, temp_file_path=folder
            )
        # Client 36 renamed the key.
        return str(found.api_key.get("BearerToken") or found.api_key["authorization"]).removeprefix("Bearer ")
    except Exception:  # The client's messages quote the kubeconfig.
        raise EvictionError(
            "credential_plugin_failed",
            f"The auth-provider of the user {access.user.name} gave no token. Log in again with kubectl.",
        ) from None
