"""Which API server to talk to, by which way, and as whom."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any
from urllib.parse import quote

#: A certificate or a key: the path of its file, or its content.
Pem = str | bytes


@dataclass(frozen=True)
class Cluster:
    """A cluster as reports name it. ``user`` is the one impersonated, or else the kubeconfig's name for it."""

    server: str
    context: str | None = None
    user: str | None = None

    def as_dict(self) -> dict[str, str | None]:
        return asdict(self)

    def __str__(self) -> str:
        known = [f"{label} {name}" for label, name in (("context", self.context), ("user", self.user)) if name]
        return f"{self.server} ({', '.join(known)})" if known else self.server


@dataclass(frozen=True)
class Impersonation:
    """Whom the API server is asked to take us for."""

    user: str = ""
    uid: str = ""
    groups: Sequence[str] = ()
    extra: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def headers(self) -> Iterator[tuple[str, str]]:
        fields = [("User", self.user), ("Uid", self.uid), *(("Group", group) for group in self.groups)]
        fields += [(f"Extra-{quote(key, safe='')}", value) for key, values in self.extra.items() for value in values]
        # Python sends a header as Latin-1, and the server reads it as UTF-8.
        return ((f"Impersonate-{name}", value.encode().decode("latin-1")) for name, value in fields if value)


@dataclass(frozen=True, repr=False)
class Plugin:
    """A kubeconfig's exec plugin. ``cluster`` is what it is told about the cluster, if it asked."""

    command: Sequence[str]
    variables: Mapping[str, str]
    api_version: str
    install_hint: str = ""
    cluster: Mapping[str, Any] | None = None


@dataclass(frozen=True, repr=False)
class User:
    """The ways of proving who we are. ``name`` is for reports."""

    name: str | None = None
    token: str = ""
    token_file: str = ""
    username: str = ""
    password: str = ""
    client_cert: Pem | None = None
    client_key: Pem | None = None
    plugin: Plugin | None = None
    auth_provider: Mapping[str, Any] | None = None


@dataclass(repr=False)
class Access:
    """All that is settled once for a task. Renewing its credentials can therefore never lead to another cluster."""

    host: str = ""
    context: str | None = None
    namespace: str | None = None
    ca_cert: Pem | None = None
    validate_certs: bool = True
    server_name: str | None = None
    proxy: str | None = None
    user: User = field(default_factory=User)
    impersonation: Impersonation = field(default_factory=Impersonation)
    #: The environment in which an exec plugin runs.
    environ: Mapping[str, str] = field(default_factory=dict)

    @property
    def cluster(self) -> Cluster:
        return Cluster(self.host, self.context, self.impersonation.user or self.user.name)
