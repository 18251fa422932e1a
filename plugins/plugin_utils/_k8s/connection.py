"""Turn a task's options and the controller's environment into a connection."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from .._values import lenient
from .._values.errors import EvictionError
from .._values.masking import hide_login, hide_named
from . import kubeconfig
from .access import Access, Impersonation, User
from .api import Api
from .exchange import API_SERVER, REQUEST_SECONDS, Exchange, TaskState
from .options import VARIABLES
from .transport import Transport

SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"

_BOOLEANS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
#: These hold for any cluster. To drop an impersonation would be to act with more rights than were meant.
_GENERAL = ("proxy", "no_proxy", "impersonate_user", "impersonate_groups")


def connect(
    options: Mapping[str, Any],
    environ: Mapping[str, str],
    warn: Callable[[str], None],
    state: TaskState | None = None,
    *,
    plugin_environ: Mapping[str, str] | None = None,
) -> Api:
    """Return the API of the configured cluster. No request is sent yet.

    Fails with ``no_cluster_access`` only if nothing at all is configured; there is no default host.
    """
    state = state or TaskState()
    settings = _settings(options, environ)
    hide_named(settings)
    access = _source(settings, environ)
    _override(access, settings)
    access.host = _url(access.host)
    access.proxy = _proxy(access, str(settings.get("no_proxy", "")), environ)
    access.environ = environ if plugin_environ is None else plugin_environ
    is_encrypted = access.host.startswith("https:")
    if not is_encrypted:
        access.user = User()  # As in kubectl, which runs no plugin either, but still asks for an impersonation.
    transport = Transport(access, min(state.bound().allowance(API_SERVER), REQUEST_SECONDS))
    if not (access.validate_certs and is_encrypted):
        withheld = "" if is_encrypted else ", and it is sent no credentials"
        warn(f"The identity of the API server {access.host} is not verified{withheld}. Use https and give its ca_cert.")
    return Api(Exchange(transport, state), access.cluster, access.namespace)


def _settings(options: Mapping[str, Any], environ: Mapping[str, str]) -> dict[str, Any]:
    settings = {name: options[name] for name in VARIABLES if options.get(name) not in (None, "", [], [""])}
    # A task that names a kubeconfig means that cluster, not the one of the job's credential.
    for name in _GENERAL if "kubeconfig" in settings else VARIABLES:
        for variable in VARIABLES[name]:
            if name not in settings and environ.get(variable):
                settings[name] = environ[variable]
    return settings


def _source(settings: Mapping[str, Any], environ: Mapping[str, str]) -> Access:
    source = settings.get("kubeconfig")
    if source is None and "host" in settings and "context" not in settings:
        return Access()
    if source is None:
        default = os.path.join(environ["HOME"], ".kube", "config") if environ.get("HOME") else ""
        source = environ.get("KUBECONFIG") or (default if os.path.lexists(default) else None)
    if source is not None:
        if not isinstance(source, (str, Mapping)) or (isinstance(source, str) and _is_document(source)):
            raise EvictionError(
                "invalid_kubeconfig", "kubeconfig must be a path or a mapping. Pass YAML text through from_yaml."
            )
        return kubeconfig.choose(source, settings.get("context"), needs_user=not _has_identity(settings))
    host = environ.get("KUBERNETES_SERVICE_HOST")
    if "context" not in settings and host and os.path.isfile(f"{SERVICE_ACCOUNT}/token"):
        address = f"{f'[{host}]' if ':' in host else host}:{environ.get('KUBERNETES_SERVICE_PORT') or 443}"
        return Access(address, ca_cert=f"{SERVICE_ACCOUNT}/ca.crt", user=User(token_file=f"{SERVICE_ACCOUNT}/token"))
    given = sorted(settings.keys() - {"proxy", "no_proxy", "validate_certs"})
    if given:
        raise EvictionError("invalid_credentials", f"Got {', '.join(given)}, but no kubeconfig to say which cluster.")
    raise EvictionError(
        "no_cluster_access",
        "No cluster is configured on the controller. Set kubeconfig, or host and api_key, "
        "or their K8S_AUTH_* variables, or KUBECONFIG.",
    )


def _is_document(text: str) -> bool:
    """Tell a kubeconfig's content, also in base64, from its path, which messages repeat."""
    too_long = any(len(path) > 1000 for path in text.split(os.pathsep))
    return too_long or "\n" in text or "users:" in text or text.lstrip().startswith(("{", "YXBpVmVyc2lvb"))


def _has_identity(settings: Mapping[str, Any]) -> bool:
    return "api_key" in settings or "client_cert" in settings


def _override(access: Access, settings: Mapping[str, Any]) -> None:
    def given(*names: str) -> dict[str, Any]:
        return {name: str(settings[name]).strip() for name in names if name in settings}

    if _has_identity(settings):
        # The server prefers a certificate to a token, so the kubeconfig's identity must go entirely.
        access.user = User(token=str(settings.get("api_key", "")))
    access.user = replace(access.user, **given("client_cert", "client_key"))
    if "host" in settings and _url(str(settings["host"]).strip()) != access.host.rstrip("/"):
        access.context = access.namespace = None  # It would name another cluster than the one that is used.
    for name, value in given("host", "ca_cert", "proxy").items():
        setattr(access, name, value)
    if "validate_certs" in settings:
        word = str(settings["validate_certs"]).strip().lower()
        if word not in _BOOLEANS:
            raise EvictionError("invalid_credentials", f"K8S_AUTH_VERIFY_SSL must be true or false, not {word!r}.")
        access.validate_certs = _BOOLEANS[word]
    access.impersonation = _impersonation(access.impersonation, settings)


def _impersonation(found: Impersonation, settings: Mapping[str, Any]) -> Impersonation:
    if "impersonate_user" in settings:
        found = replace(found, user=str(settings["impersonate_user"]).strip())
    if groups := settings.get("impersonate_groups"):
        # A group in a list may hold commas, as an LDAP name does.
        listed = lenient.string_list(groups, "impersonate_groups") if isinstance(groups, str) else groups
        found = replace(found, groups=[group.strip() for group in listed])
    values = [value for _name, value in found.headers()]
    if (values or "impersonate_user" in settings) and not found.user:
        raise EvictionError("invalid_credentials", "Impersonation needs a user: set impersonate_user, or as.")
    if any(character < " " for value in values for character in value):
        raise EvictionError("invalid_credentials", "A name to impersonate holds a line break or a control character.")
    return found


def _url(host: str) -> str:
    scheme, rest = host.split("://", 1) if "://" in host else ("https", host)
    url = f"{scheme.lower()}://{rest}".rstrip("/")
    if not _is_url(url, ("http", "https")) or set(url) & set("@?#"):
        raise EvictionError("invalid_credentials", "The API server's address must look like https://NAME:PORT.")
    return url


def _is_url(url: str, schemes: tuple[str, ...]) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in schemes and bool(parts.hostname) and parts.port != 0 and len(url.split()) == 1
    except ValueError:
        return False


def _proxy(access: Access, exceptions: str, environ: Mapping[str, str]) -> str | None:
    """Choose as kubectl does: a configured proxy, else the environment's, which loopback never uses."""
    parts, proxy = urlsplit(access.host), access.proxy
    if not proxy:
        proxy = environ.get(f"{parts.scheme.upper()}_PROXY") or environ.get(f"{parts.scheme}_proxy")
        exceptions += f",{environ.get('NO_PROXY') or environ.get('no_proxy', '')},localhost,127.0.0.0/8,::1"
    if not proxy or any(_covers(e.strip().lower(), parts.hostname or "", parts.port) for e in exceptions.split(",")):
        return None
    hide_login(proxy)
    url = proxy if "://" in proxy else "http://" + proxy
    if not _is_url(url, ("http", "https", "socks5", "socks5h")):
        raise EvictionError("invalid_credentials", "The proxy must look like http://NAME:PORT, or use https or socks5.")
    return url


def _covers(entry: str, hostname: str, port: int | None) -> bool:
    from ipaddress import ip_address, ip_network

    try:
        return ip_address(hostname) in ip_network(entry, strict=False)
    except ValueError:
        domain = entry.removesuffix(f":{port}").lstrip("*.")
        return entry == "*" or (bool(domain) and ("." + hostname).endswith("." + domain))
