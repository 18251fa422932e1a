"""Where the API server is and how to prove who we are, from each source the `kubernetes` client knows."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from .._values.errors import EvictionError

SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"


@dataclass
class Credentials:
    """One cluster's address and secrets. Certificates and keys are paths."""

    host: str = ""
    authorization: str | None = field(default=None, repr=False)
    ca_cert: str | None = None
    client_cert: str | None = None
    client_key: str | None = None
    validate_certs: bool = True
    server_name: str | None = None
    proxy: str | None = field(default=None, repr=False)
    no_proxy: str | None = None


def from_kubeconfig(source: str | Mapping[str, Any], context: str | None, scratch: str) -> Credentials:
    """Read a kubeconfig, running its exec plugin if it has one.

    The client writes embedded keys to files and removes them at exit, which an Ansible worker
    never reaches. They go to ``scratch`` instead, which the caller removes.
    """
    config = _client_config()
    label = f"kubeconfig {source}" if isinstance(source, str) else "inline kubeconfig"
    if isinstance(source, str) and not any(os.path.isfile(os.path.expanduser(p)) for p in source.split(os.pathsep)):
        raise EvictionError("invalid_kubeconfig", f"The {label} does not exist on the controller.")
    # Older clients would hand out the files of an earlier load, which went with its scratch folder.
    getattr(config.kube_config, "_temp_files", {}).clear()
    found = SimpleNamespace(api_key={})
    load = config.load_kube_config if isinstance(source, str) else config.load_kube_config_from_dict
    try:
        with _logged_errors() as logged:
            load(source, context=context, client_configuration=found, persist_config=False, temp_file_path=scratch)
    except (config.ConfigException, OSError) as error:
        raise EvictionError("invalid_kubeconfig", f"Cannot use the {label}: {_first_words(error)}") from None
    except Exception as error:
        # A parser's message quotes the offending line, which may hold a token.
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        raise EvictionError("invalid_kubeconfig", f"The {label} is malformed{where}.") from None
    if logged:
        raise EvictionError("credential_plugin_failed", f"The credential plugin of the {label} failed: {logged[0]}")
    if not getattr(found, "host", None):
        raise EvictionError("invalid_kubeconfig", f"The {label} names no server for its context.")
    return _collected(found)


def from_service_account(environ: Mapping[str, str]) -> Credentials:
    """Read the credentials that Kubernetes mounts into a pod."""
    config = _client_config()
    found = SimpleNamespace(api_key={})
    loader = config.incluster_config.InClusterConfigLoader(
        f"{SERVICE_ACCOUNT}/token", f"{SERVICE_ACCOUNT}/ca.crt", try_refresh_token=False, environ=environ
    )
    try:
        loader.load_and_set(found)
    except (config.ConfigException, OSError) as error:
        raise EvictionError("invalid_credentials", f"Cannot use this pod's service account: {error}") from None
    return _collected(found)


def has_service_account(environ: Mapping[str, str]) -> bool:
    """Tell whether the controller runs in a pod that has a token mounted."""
    return bool(environ.get("KUBERNETES_SERVICE_HOST")) and os.path.isfile(f"{SERVICE_ACCOUNT}/token")


def _client_config() -> Any:
    """Import the client only when it is needed: that alone takes longer than most tasks' requests."""
    try:
        from kubernetes import config
    except ImportError as error:
        raise EvictionError(
            "missing_library",
            f"Cannot import the Python package kubernetes on the controller ({error}). Install version 31 or newer.",
        ) from None
    return config


def _collected(found: SimpleNamespace) -> Credentials:
    values = vars(found)
    # Client 36 renamed the key.
    token = found.api_key.get("BearerToken") or found.api_key.get("authorization")
    return Credentials(
        host=found.host,
        authorization=token.strip() if token else None,
        ca_cert=values.get("ssl_ca_cert"),
        client_cert=values.get("cert_file"),
        client_key=values.get("key_file"),
        validate_certs=values.get("verify_ssl", True),
        server_name=values.get("tls_server_name"),
        proxy=values.get("proxy"),
    )


def _first_words(error: Exception) -> str:
    """Cut the client's message where it starts to print a part of the kubeconfig, secrets included."""
    return str(error).split("{", 1)[0].rstrip(" /")


@contextmanager
def _logged_errors() -> Iterator[list[str]]:
    """Collect what the client logs: it reports a failed exec plugin in no other way."""
    messages: list[str] = []

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.module == "kube_config":
                messages.append(record.getMessage())

    handler = Collector(logging.ERROR)
    logging.getLogger().addHandler(handler)
    try:
        yield messages
    finally:
        logging.getLogger().removeHandler(handler)
