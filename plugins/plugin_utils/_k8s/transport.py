"""One HTTP exchange with the API server, over connections that threads share.

The request methods of the `kubernetes` client change between releases and build model objects at great cost.
Requests therefore go straight to urllib3, which the client brings, and which supplies TLS, pools and proxies.
"""

from __future__ import annotations

import ssl
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

from .._values.errors import EvictionError
from .access import Access, Pem
from .background import Background, Overdue
from .credentials import Credentials, obtain
from .parallel import MOST_THREADS
from .waiting import Deadline

T = TypeVar("T")

CONNECT_SECONDS = 5.0
LARGEST_ANSWER = 2**28
_CHUNK = 2**18


class TransportError(Exception):
    """No complete answer arrived. ``sent`` is false if the server cannot have seen the request."""

    def __init__(self, message: str, *, sent: bool, lasting: bool = False) -> None:
        super().__init__(message)
        self.sent = sent
        self.lasting = lasting


@dataclass
class Answer:
    """A response. ``data`` is its body, unless it is a successful stream."""

    response: Any
    data: bytes = b""

    @property
    def status(self) -> int:
        return int(self.response.status)

    @property
    def signed(self) -> bool:
        """Whether it bears the header that the API server puts on all it sends, its plain-text errors included."""
        return "Audit-Id" in self.response.headers

    @property
    def is_page(self) -> bool:
        return "html" in self.response.headers.get("Content-Type", "")

    @property
    def retry_after(self) -> int:
        asked = self.response.headers.get("Retry-After", "")
        return int(asked[:9]) if asked.isdecimal() else 0

    def lines(self, deadline: Deadline) -> Iterator[bytes]:
        """Yield each complete line of a stream as it arrives, until it ends or the deadline passes."""
        chunks, pending, reading = self.response.stream(None if self.response.chunked else 1), b"", False
        background = Background()
        try:
            while not deadline.expired:
                reading = True
                chunk = _by(deadline, partial(next, chunks, None), background)
                reading = False
                if chunk is None:
                    return
                *complete, pending = (pending + chunk).split(b"\n")
                yield from filter(None, complete)
        finally:
            if not reading:  # Closing would wait for the thread that was left reading.
                self.response.close()


class Transport:
    """Connections to one API server."""

    def __init__(self, access: Access, seconds: float) -> None:
        self.host = access.host
        self._access = access
        self._background = Background()
        self._lock = threading.Lock()
        self.generation = 0
        self.renew(0, seconds)

    def renew(self, generation: int, seconds: float) -> None:
        """Obtain the credentials again, unless another thread has done so since ``generation``."""
        with self._lock:
            if generation != self.generation:
                return
            self.generation += 1
            credentials = obtain(self._access, seconds)
            self._pool = _pool(self._access, credentials)
            fields = _urllib3().HTTPResponse().headers  # the one mapping that can repeat a header in urllib3 1 and 2
            fields.extend([("User-Agent", "headroom.eviction"), *self._access.impersonation.headers()])
            if credentials.authorization:
                fields["Authorization"] = credentials.authorization
            self._headers = fields

    def send(
        self, method: str, target: str, body: bytes | None, headers: Mapping[str, str], deadline: Deadline, stream: bool
    ) -> Answer:
        """Return the answer by the deadline, read in full unless ``stream``. Redirects are never followed."""
        fields = self._headers.copy()
        fields.update(headers)
        seconds = max(deadline.remaining, 0.01)
        # Connecting gives up first, so that a request that never left is known as such.
        timeout = _urllib3().Timeout(connect=min(CONNECT_SECONDS, seconds * 0.9), read=seconds + 1)

        def exchange() -> Answer:
            response = self._pool.request_encode_url(
                method,
                self.host + target,
                body=body,
                headers=fields,
                timeout=timeout,
                retries=False,
                redirect=False,
                preload_content=False,
            )
            if stream and response.status == 200:
                return Answer(response)
            chunks, size = [], 0
            for chunk in response.stream(_CHUNK):
                chunks.append(chunk)
                size += len(chunk)
                if size > LARGEST_ANSWER or deadline.expired:
                    response.close()
                    raise TransportError("its answer does not end", sent=True, lasting=True)
            return Answer(response, b"".join(chunks))

        return _by(deadline, exchange, self._background)


def _by(deadline: Deadline, work: Callable[[], T], background: Background) -> T:
    try:
        return background.run(work, deadline)
    except Overdue:
        raise TransportError(f"no complete answer came within {deadline.seconds:.0f} s", sent=True) from None
    except Exception as error:
        raise _translated(error) from None


def _translated(error: Exception) -> Exception:
    errors = _urllib3().exceptions
    if isinstance(error, (errors.ConnectTimeoutError, errors.NewConnectionError, errors.ProxyError)):
        where = "through the proxy, " if isinstance(error, errors.ProxyError) else ""
        return TransportError(f"{where}{error.__cause__ or error.__context__ or error}", sent=False)
    if isinstance(error, (errors.HTTPError, OSError)):
        refused = "CERTIFICATE" in str(error).upper() or "WRONG_VERSION_NUMBER" in str(error)
        return TransportError(str(error), sent=not refused, lasting=refused)
    return error


def _urllib3() -> Any:
    """Import it only when a cluster is configured."""
    try:
        import urllib3
    except ImportError:
        raise EvictionError(
            "missing_library", "The controller lacks the Python package kubernetes. Install version 31 or newer."
        ) from None
    return urllib3


def _pool(access: Access, credentials: Credentials) -> Any:
    urllib3 = _urllib3()
    settings: dict[str, Any] = {"maxsize": MOST_THREADS}
    if access.host.startswith("https:"):
        settings["ssl_context"] = _tls(access, credentials)
        settings["cert_reqs"] = "CERT_REQUIRED" if access.validate_certs else "CERT_NONE"
        if access.server_name:
            settings["server_hostname"] = access.server_name
        if not access.validate_certs:
            # connect() warns once; urllib3 would on every request.
            urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
    if not access.proxy:
        return urllib3.PoolManager(**settings)
    proxy = urlsplit(access.proxy)
    login, _at, address = proxy.netloc.rpartition("@")
    if proxy.scheme in ("http", "https"):
        headers = urllib3.make_headers(proxy_basic_auth=unquote(login)) if login else None
        return urllib3.ProxyManager(f"{proxy.scheme}://{address}", proxy_headers=headers, **settings)
    try:
        from urllib3.contrib.socks import SOCKSProxyManager
    except ImportError:
        raise EvictionError("missing_library", "A SOCKS proxy needs the Python package PySocks.") from None
    user, _colon, password = map(unquote, login.partition(":"))
    # Like kubectl, let the proxy look up the server's name.
    return SOCKSProxyManager(f"socks5h://{address}", user or None, password or None, **settings)


def _tls(access: Access, credentials: Credentials) -> ssl.SSLContext:
    """Load the certificates at once, so that an embedded key is on disk only for that moment."""
    verify = ssl.CERT_REQUIRED if access.validate_certs else ssl.CERT_NONE
    context: ssl.SSLContext = _urllib3().util.ssl_.create_urllib3_context(cert_reqs=verify)
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # kubectl accepts a CA that lacks key identifiers
    reading = access.ca_cert
    with tempfile.TemporaryDirectory(prefix="headroom-eviction-") as folder:

        def file(pem: Pem, name: str) -> str:
            if isinstance(pem, str):
                return pem
            Path(folder, name).write_bytes(pem)
            return str(Path(folder, name))

        what = "ca_cert"
        try:
            if access.validate_certs and access.ca_cert:
                context.load_verify_locations(file(access.ca_cert, "ca"))
            elif access.validate_certs:
                context.load_default_certs()
            if credentials.client_cert:
                what, reading = "client_cert and its key", credentials.client_cert
                key = file(credentials.client_key, "key") if credentials.client_key else None
                context.load_cert_chain(file(credentials.client_cert, "cert"), key, password="")
        except (OSError, ValueError) as error:
            source = reading if isinstance(reading, str) and "\n" not in reading else "given as data"
            raise EvictionError("invalid_credentials", f"Cannot read the {what} ({source}): {error}") from None
    return context
