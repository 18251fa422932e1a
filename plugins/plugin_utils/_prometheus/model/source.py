"""Which Prometheus to ask, and as whom. No error here repeats a value that may be a secret."""

from __future__ import annotations

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlsplit

from ..._values import lenient
from ..._values.errors import EvictionError
from ..._values.masking import hide, hide_login
from . import promql

VARIABLE = "eviction_prometheus"
_FILES = ("ca_cert", "client_cert", "client_key")
_KEYS = ("url", "token", "username", "password", "headers", *_FILES, "validate_certs", "labels", "timeout")
_ALIASES = {"bearer_token": "token", "api_key": "token", "ca_path": "ca_cert", "matchers": "labels"}
_TIMEOUT = 120
_SECRET_HEADER = re.compile(r"(?i)auth|token|key|secret|password|cookie")
#: What a browser's address bar, or a dashboard's data source, has after the server's own address.
_PAGE = re.compile(r"(?:/graph|/query|/api/v1(?:/query(?:_range)?)?)?/*$")


@dataclass(frozen=True)
class Source:
    #: Without a login.
    url: str
    #: The option or variable, for messages.
    option: str
    timeout: float = _TIMEOUT
    #: For every selector, to choose one cluster among several.
    matchers: tuple[str, ...] = ()
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    files: Mapping[str, str] = field(default_factory=dict)
    validate_certs: bool = True


def as_mapping(value: object, option: str) -> Mapping[str, Any]:
    """A URL may stand alone."""
    written = {"url": value} if isinstance(value, str) else value
    if not isinstance(written, Mapping):
        raise _invalid(option, "must be a URL, or a mapping with url")
    return written


def read_source(value: object, option: str) -> Source | None:
    if lenient.is_blank(value) or not (written := as_mapping(value, option)):
        return None
    given = {
        lenient.known_name(str(key), option, _KEYS, _ALIASES): item
        for key, item in written.items()
        if not lenient.is_blank(item)
    }
    url, login = _address(_secret(given.get("url", ""), f"{option}.url"), option)
    timeout = lenient.seconds(given.get("timeout", _TIMEOUT), f"{option}.timeout")
    if timeout < 1:
        raise lenient.invalid(f"{option}.timeout", given["timeout"], "must be a second or more")
    return Source(
        url,
        option,
        timeout,
        matchers=_matchers(given.get("labels"), f"{option}.labels"),
        headers=_headers({**login, **given}, option),
        files={name: lenient.text(given[name], f"{option}.{name}") for name in _FILES if name in given},
        validate_certs=lenient.boolean(given.get("validate_certs", True), f"{option}.validate_certs"),
    )


def _invalid(option: str, problem: str) -> EvictionError:
    return EvictionError("invalid_value", f"{option} {problem}.")


def _secret(value: object, option: str) -> str:
    if isinstance(value, bool) or not isinstance(value, (str, int)) or not str(value).strip().isprintable():
        raise _invalid(option, "must be one line of text")
    return str(value).strip()


def _address(url: str, option: str) -> tuple[str, dict[str, str]]:
    hide_login(url)
    try:
        parts = urlsplit(url)
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and " " not in url
    except ValueError:
        is_sound = False
    if not is_sound:
        raise _invalid(option, "needs a url with http or https, such as http://prometheus.example.com:9090")
    if "@" in parts.path + parts.query + parts.fragment:  # The login's start would pass for the server's name.
        raise _invalid(option, "has an @ after the server's name; write it as %40, or give username and password apart")
    login = {"username": unquote(parts.username), "password": unquote(parts.password or "")} if parts.username else {}
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{_PAGE.sub('', parts.path, 1)}", login


def _matchers(value: object, option: str) -> tuple[str, ...]:
    labels = lenient.mapping(value, option)
    for name in labels:
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise lenient.invalid(option, name, "is no name of a label; write for example {cluster: production}")
    return tuple(promql.equals(name, lenient.text(item, f"{option}.{name}")) for name, item in labels.items())


def _headers(given: Mapping[str, Any], option: str) -> dict[str, str]:
    if not isinstance(extra := given.get("headers", {}), Mapping):
        raise _invalid(f"{option}.headers", "must be a mapping, such as {X-Scope-OrgID: platform}")
    headers = {str(name): _secret(item, f"{option}.headers") for name, item in extra.items()}
    if "token" in given and "username" in given:
        raise _invalid(option, "has both a token and a username; keep one")
    if "password" in given and "username" not in given:
        raise _invalid(option, "has a password, but no username")
    if "token" in given:
        headers["Authorization"] = f"Bearer {_secret(given['token'], f'{option}.token').removeprefix('Bearer ')}"
    elif "username" in given:
        name, password = (_secret(given.get(key, ""), f"{option}.{key}") for key in ("username", "password"))
        hide(password)
        headers["Authorization"] = f"Basic {base64.b64encode(f'{name}:{password}'.encode()).decode()}"
    for name, text in headers.items():
        if not (re.fullmatch(r"[\w-]+", name, re.ASCII) and text.isascii()):
            raise _invalid(option, "has a token or a header with characters that HTTP does not allow there")
        if _SECRET_HEADER.search(name):
            hide(text.rpartition(" ")[2])
    return headers
