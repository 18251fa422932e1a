"""API paths. Every name is quoted, so that no name can address another object."""

from __future__ import annotations

from urllib.parse import quote

from .._values.errors import EvictionError


def resource(
    api_version: str,
    plural: str,
    name: str | None = None,
    *,
    namespace: str | None = None,
    subresource: str | None = None,
) -> str:
    """Return the path of a collection, or of one object in it if it is named.

    ``resource("apps/v1", "daemonsets", "koordlet", namespace="koordinator-system")``
    """
    parts = ["/apis" if "/" in api_version else "/api", api_version]
    if namespace is not None:
        parts += ["namespaces", _segment(namespace)]
    parts.append(plural)
    if name is not None:
        parts.append(_segment(name))
    if subresource is not None:
        parts.append(subresource)
    return "/".join(parts)


def nodes(name: str | None = None, subresource: str | None = None) -> str:
    """Return the path of all nodes, or of one."""
    return resource("v1", "nodes", name, subresource=subresource)


def pods(namespace: str | None = None, name: str | None = None, subresource: str | None = None) -> str:
    """Return the path of all pods, of a namespace's pods, or of one pod."""
    return resource("v1", "pods", name, namespace=namespace, subresource=subresource)


def budgets(namespace: str | None = None) -> str:
    """Return the path of all PodDisruptionBudgets, or of a namespace's."""
    return resource("policy/v1", "poddisruptionbudgets", namespace=namespace)


def describe(method: str, path: str) -> tuple[str, str, str | None]:
    """Return the verb, resource and namespace of a request, as an RBAC rule names them."""
    parts = path.strip("/").split("/")
    if parts[0] == "api" and len(parts) > 2:
        group, rest = "", parts[2:]
    elif parts[0] == "apis" and len(parts) > 3:
        group, rest = "." + parts[1], parts[3:]
    else:
        return method.lower(), path, None
    namespace = None
    if rest[0] == "namespaces" and len(rest) > 2:
        namespace, rest = rest[1], rest[2:]
    named = len(rest) > 1
    verbs = {
        "GET": "get" if named else "list",
        "POST": "create",
        "PUT": "update",
        "PATCH": "patch",
        "DELETE": "delete" if named else "deletecollection",
    }
    return verbs[method], "/".join([rest[0] + group, *rest[2:3]]), namespace


def _segment(name: str) -> str:
    # The server decodes %2F before it routes, so quoting alone would not contain a slash.
    if name in ("", ".", "..") or "/" in name or "%" in name:
        raise EvictionError("invalid_name", f"{name!r} cannot be the name of a Kubernetes object.")
    return quote(name, safe=":")
