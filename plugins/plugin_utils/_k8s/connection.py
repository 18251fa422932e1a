"""Turn a task's options and the controller's environment into a connection."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from .._values.errors import EvictionError
from .api import Api
from .credentials import Credentials, from_kubeconfig, from_service_account, has_service_account
from .options import VARIABLES
from .transport import Transport

_BOOLEANS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def connect(options: Mapping[str, Any], environ: Mapping[str, str], warn: Callable[[str], None]) -> Api:
    """Return the API of the configured cluster. No request is sent yet.

    Fails with ``no_cluster_access`` only if nothing at all is configured; there is no default host.
    """
    settings = _settings(options, environ)
    transport = Transport(lambda scratch: _overridden(_source(settings, environ, scratch), settings, environ))
    if not transport.verified:
        warn(f"The identity of the API server {transport.host} is not verified. Use https and give its ca_cert.")
    return Api(transport)


def _settings(options: Mapping[str, Any], environ: Mapping[str, str]) -> dict[str, Any]:
    settings = {name: options[name] for name in VARIABLES if options.get(name) not in (None, "")}
    # A task that names a kubeconfig means that cluster, not the one of the job's credential.
    inherited = ("proxy", "no_proxy") if "kubeconfig" in settings else VARIABLES
    for name in inherited:
        for variable in VARIABLES[name]:
            if name not in settings and environ.get(variable):
                settings[name] = environ[variable]
    return settings


def _source(settings: Mapping[str, Any], environ: Mapping[str, str], scratch: str) -> Credentials:
    kubeconfig = settings.get("kubeconfig")
    if kubeconfig is None and "host" in settings and "context" not in settings:
        return Credentials()
    if kubeconfig is None:
        default = os.path.join(environ["HOME"], ".kube", "config") if environ.get("HOME") else ""
        kubeconfig = environ.get("KUBECONFIG") or (default if os.path.isfile(default) else None)
    if kubeconfig is not None:
        if not isinstance(kubeconfig, (str, Mapping)) or (isinstance(kubeconfig, str) and _is_document(kubeconfig)):
            raise EvictionError(
                "invalid_kubeconfig", "kubeconfig must be a path or a mapping. Pass YAML text through from_yaml."
            )
        return from_kubeconfig(kubeconfig, settings.get("context"), scratch)
    if "context" not in settings and has_service_account(environ):
        return from_service_account(environ)
    given = sorted(settings.keys() - {"proxy", "no_proxy", "validate_certs"})
    if given:
        raise EvictionError("invalid_credentials", f"Got {', '.join(given)}, but no kubeconfig to say which cluster.")
    raise EvictionError(
        "no_cluster_access",
        "No cluster is configured on the controller. Set kubeconfig, or host and api_key, "
        "or their K8S_AUTH_* variables, or KUBECONFIG.",
    )


def _is_document(text: str) -> bool:
    return "\n" in text or text.lstrip().startswith("{")


def _overridden(found: Credentials, settings: Mapping[str, Any], environ: Mapping[str, str]) -> Credentials:
    if "api_key" in settings or "client_cert" in settings:
        # The server prefers a certificate to a token, so the kubeconfig's identity must go entirely.
        found = replace(found, authorization=None, client_cert=None, client_key=None)
    if "api_key" in settings:
        found.authorization = "Bearer " + str(settings["api_key"]).strip()
    if found.authorization and not (found.authorization.isascii() and found.authorization.isprintable()):
        raise EvictionError("invalid_credentials", "The token holds a line break or another character no token has.")
    for name in ("host", "ca_cert", "client_cert", "client_key", "proxy", "no_proxy"):
        if name in settings:
            setattr(found, name, str(settings[name]).strip())
    if "validate_certs" in settings:
        word = str(settings["validate_certs"]).strip().lower()
        if word not in _BOOLEANS:
            raise EvictionError("invalid_credentials", f"K8S_AUTH_VERIFY_SSL must be true or false, not {word!r}.")
        found.validate_certs = _BOOLEANS[word]
    found.host = _url(found.host)
    found.proxy = _proxy(found, environ)
    return found


def _url(host: str) -> str:
    url = (host if "://" in host else "https://" + host).rstrip("/")
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and "@" not in parts.netloc
    except ValueError:
        valid = False
    if not valid:
        raise EvictionError("invalid_credentials", "The API server's address must look like https://NAME:PORT.")
    return url


def _proxy(found: Credentials, environ: Mapping[str, str]) -> str | None:
    """Choose as kubectl does: a configured proxy, else the environment's, which loopback never uses."""
    parts = urlsplit(found.host)
    proxy, exceptions = found.proxy, found.no_proxy or ""
    if not proxy:
        proxy = environ.get(f"{parts.scheme.upper()}_PROXY") or environ.get(f"{parts.scheme}_proxy")
        exceptions += f",{environ.get('NO_PROXY') or environ.get('no_proxy', '')},localhost,127.0.0.0/8,::1"
    if not proxy or any(_covers(e.strip().lower(), parts.hostname or "", parts.port) for e in exceptions.split(",")):
        return None
    return proxy if "://" in proxy else "http://" + proxy


def _covers(entry: str, hostname: str, port: int | None) -> bool:
    from ipaddress import ip_address, ip_network

    try:
        return ip_address(hostname) in ip_network(entry, strict=False)
    except ValueError:
        domain = entry.removesuffix(f":{port}").lstrip("*.")
        return entry == "*" or (bool(domain) and ("." + hostname).endswith("." + domain))
