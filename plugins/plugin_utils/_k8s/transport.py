"""One HTTP exchange with the API server, over connections that threads share.

The `kubernetes` client supplies the credentials, but its request methods change between releases
and build model objects at great cost. Requests therefore go straight to urllib3, which it uses too.
"""

from __future__ import annotations

import ssl
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote, urlsplit

from .._values.errors import EvictionError
from .credentials import Credentials

CONNECTIONS = 32
CONNECT_SECONDS = 5.0


class TransportError(Exception):
    """No complete answer arrived. ``sent`` is false if the server cannot have seen the request."""

    def __init__(self, message: str, *, sent: bool, lasting: bool = False) -> None:
        super().__init__(message)
        self.sent = sent
        self.lasting = lasting


class Transport:
    """Connections to one API server. ``load`` reads the credentials, using a folder it is lent."""

    def __init__(self, load: Callable[[str], Credentials]) -> None:
        try:
            import urllib3
        except ImportError:
            raise EvictionError(
                "missing_library", "The controller lacks the Python package kubernetes. Install version 31 or newer."
            ) from None
        self._urllib3: Any = urllib3
        self._load = load
        self._lock = threading.Lock()
        self.generation = 0
        self.renew(0)

    def renew(self, generation: int) -> None:
        """Read the credentials again, unless another thread has done so since ``generation``."""
        with self._lock:
            if generation != self.generation:
                return
            with tempfile.TemporaryDirectory(prefix="headroom-eviction-") as scratch:
                found = self._load(scratch)
                self._pool = self._open(found)
            self.host = found.host
            self.verified = found.validate_certs and found.host.startswith("https:")
            self._headers = {"User-Agent": "headroom.eviction"}
            if found.authorization:
                self._headers["Authorization"] = found.authorization
            self.generation += 1

    def send(
        self, method: str, target: str, body: bytes | None, headers: Mapping[str, str], seconds: float, stream: bool
    ) -> Any:
        """Return the response, read in full unless ``stream``. Redirects are never followed."""
        with self._translated():
            return self._pool.urlopen(
                method,
                self.host + target,
                body=body,
                headers={**self._headers, **headers},
                timeout=self._urllib3.Timeout(connect=min(CONNECT_SECONDS, seconds), read=seconds),
                retries=False,
                redirect=False,
                preload_content=not stream,
            )

    def lines(self, response: Any) -> Iterator[bytes]:
        """Yield each complete line of a streamed response as it arrives, then close it."""
        pending = b""
        try:
            with self._translated():
                for chunk in response.stream(None if response.chunked else 1):
                    *complete, pending = (pending + chunk).split(b"\n")
                    yield from filter(None, complete)
        finally:
            response.close()

    def _open(self, found: Credentials) -> Any:
        settings: dict[str, Any] = {"maxsize": CONNECTIONS}
        if found.host.startswith("https:"):
            settings["ssl_context"] = _tls(found)
            settings["cert_reqs"] = "CERT_REQUIRED" if found.validate_certs else "CERT_NONE"
            if found.server_name:
                settings["server_hostname"] = found.server_name
            if not found.validate_certs:
                # connect() warns once; urllib3 would on every request.
                self._urllib3.disable_warnings(self._urllib3.exceptions.InsecureRequestWarning)
        if not found.proxy:
            return self._urllib3.PoolManager(**settings)
        proxy = urlsplit(found.proxy)
        if proxy.scheme not in ("http", "https"):
            raise EvictionError("invalid_credentials", f"A {proxy.scheme} proxy is not supported; use http or https.")
        login, _, address = proxy.netloc.rpartition("@")
        headers = self._urllib3.make_headers(proxy_basic_auth=unquote(login)) if login else None
        return self._urllib3.ProxyManager(f"{proxy.scheme}://{address}", proxy_headers=headers, **settings)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        errors = self._urllib3.exceptions
        try:
            yield
        except (errors.ConnectTimeoutError, errors.NewConnectionError, errors.ProxyError) as error:
            raise TransportError(str(error.__cause__ or error.__context__ or error), sent=False) from None
        except (errors.HTTPError, OSError) as error:
            refused = "CERTIFICATE" in str(error).upper()
            raise TransportError(str(error), sent=not refused, lasting=refused) from None


def _tls(found: Credentials) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    reading = f"ca_cert {found.ca_cert}"
    try:
        if not found.validate_certs:
            context.check_hostname = False
            context.verify_mode = ssl.CERT_NONE
        elif found.ca_cert:
            context.load_verify_locations(found.ca_cert)
        else:
            context.load_default_certs()
        if found.client_cert:
            reading = f"client_cert {found.client_cert} and its key"
            context.load_cert_chain(found.client_cert, found.client_key, password="")
    except OSError as error:
        raise EvictionError("invalid_credentials", f"Cannot read {reading}: {error}") from None
    return context
