"""The secrets that this process has seen, and their removal from whatever it says.

Ansible gives each task a process of its own, so they are kept for the life of the process.
"""

from __future__ import annotations

import base64
import html
import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote

STARS = "********"
#: A shorter secret could be part of an ordinary word or name, so only text from outside is searched for it.
SHORTEST = 8

_SECRET_NAME = re.compile(r"(?i)(token|secret|password|passwd|(api|access|secret|private)[-_]?key|key-?data)$")
_PROXY_NAME = re.compile(r"(?i)(proxy|proxy-url)$")
_BEARER = re.compile(r"(?<=Bearer )[\w.~+/=-]{16,}")
_known: set[str] = set()


def hide(secret: object) -> None:
    """Remember a secret, also in the spellings in which a server may echo it."""
    text = "" if secret is None else str(secret).strip()
    if len(text) > 3:  # No credential is shorter, and a setting such as SOME_TOKEN=1 would star out every 1.
        escaped = json.dumps(text)[1:-1]
        _known.update((text, escaped, escaped.replace("/", "\\/"), html.escape(text), quote(text, safe="")))
        _known.add(base64.b64encode(text.encode(errors="replace")).decode())


def hide_login(url: str) -> None:
    """Remember the password in a URL, or its user name if that stands alone, as a token does."""
    login = url.split("://", 1)[-1].rpartition("@")[0]
    for part in (login, login.partition(":")[2]):
        hide(part)
        hide(unquote(part))


def hide_named(value: object, name: str = "") -> None:
    """Remember what options, variables or a kubeconfig hold under a name that marks it as secret."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            hide_named(item, str(key))
    elif isinstance(value, (list, tuple)):
        for item in value:
            hide_named(item, name)
    elif _SECRET_NAME.search(name) and not isinstance(value, bool):
        hide(value)
    elif _PROXY_NAME.search(name) and isinstance(value, str):
        hide_login(value)


def mask(value: Any) -> Any:
    """Return a text, or a structure of lists and mappings, with every secret starred out."""
    # One search of the whole is far quicker than a walk, and nearly always finds nothing.
    whole = json.dumps(value, default=str, skipkeys=True)
    found = [secret for secret in _longest_first() if len(secret) >= SHORTEST and json.dumps(secret)[1:-1] in whole]
    return _without(value, found) if found else value


def mask_foreign(text: str) -> str:
    """Mask what a server or a program said. Do this before shortening it, which could cut a secret in two."""
    for secret in _longest_first():
        if len(secret) >= SHORTEST:
            text = text.replace(secret, STARS)
        else:
            text = re.sub(rf"(?<![\w-]){re.escape(secret)}(?![\w-])", STARS, text)
    return _BEARER.sub(STARS, text)


def _longest_first() -> list[str]:
    return sorted(_known.copy(), key=len, reverse=True)


def _without(value: Any, secrets: list[str]) -> Any:
    if isinstance(value, str):
        for secret in secrets:
            value = value.replace(secret, STARS)
        return value
    if isinstance(value, Mapping):
        return {_without(key, secrets): _without(item, secrets) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_without(item, secrets) for item in value]
    return value
