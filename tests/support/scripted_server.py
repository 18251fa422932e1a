"""A stand-in for the API server that gives scripted answers, for faults that a real one cannot be made to show."""

import json
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

from support.fleet import self_signed

#: Replies: close the connection; say nothing; send the body, or even the headers, a byte at a time without end.
HANG_UP, SILENCE, DRIP, DRIP_HEADERS = object(), object(), object(), object()


class Stream(list):
    """Watch events, after which the connection breaks in the middle of a line."""


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def answer(self):
        url, data = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = SimpleNamespace(
            method=self.command,
            path=url.path,
            query=dict(parse_qsl(url.query)),
            body=data if "urlencoded" in self.headers.get("Content-Type", "") else json.loads(data or "null"),
            authorization=self.headers.get("Authorization"),
            headers=self.headers,
            certificate=self.connection.getpeercert() if isinstance(self.connection, ssl.SSLSocket) else None,
        )
        self.server.requests.append(request)
        reply = self.server.script(request) if callable(self.server.script) else self.server.script.pop(0)
        if reply is HANG_UP:
            self.close_connection = True
        elif reply in (SILENCE, DRIP, DRIP_HEADERS):
            self.stall(reply)
        elif isinstance(reply, Stream):
            lines = "".join(json.dumps({"type": kind, "object": item}) + "\n" for kind, item in reply) + '{"type":'
            self.send(200, {"Transfer-Encoding": "chunked"}, f"{len(lines):x}\r\n{lines}\r\n")
            self.close_connection = True
        else:
            status, body, *headers = reply if isinstance(reply, tuple) else (200, reply)
            text = body if isinstance(body, str) else json.dumps(body)
            signature = {} if isinstance(body, str) else {"Audit-Id": "1"}
            self.send(status, {"Content-Length": len(text.encode()), **signature, **dict(*headers)}, text)

    def stall(self, how):
        self.close_connection = True
        if how is SILENCE:
            self.server.stopped.wait()
            return
        with suppress(OSError):
            self.wfile.write(b"HTTP/1.1 200 OK\r\n" + (b"Content-Length: 99999\r\n\r\n" if how is DRIP else b"Slow: "))
            while not self.server.stopped.wait(0.02):
                self.wfile.write(b" ")

    def send(self, status, headers, text):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def log_message(self, *_parts):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256


@contextmanager
def scripted_server(folder, scheme="https"):
    """Set `script` to a list of replies, or to a function of the request; read `requests` afterwards.

    A reply is a body, or a tuple of status, body and perhaps headers. A mapping is sent as the API server's answer,
    and a string as a stranger's, such as a gateway's page.
    """
    server = Server(("127.0.0.1", 0), Handler)
    server.certificate, server.key = self_signed("127.0.0.1")
    server.ca_cert, server.url = str(folder / "ca.crt"), f"{scheme}://127.0.0.1:{server.server_port}"
    server.script, server.requests, server.stopped = [], [], threading.Event()
    (folder / "ca.crt").write_text(server.certificate)
    (folder / "server.key").write_text(server.key)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(server.ca_cert, folder / "server.key")
    tls.load_verify_locations(server.ca_cert)
    tls.verify_mode = ssl.CERT_OPTIONAL
    if scheme == "https":
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.stopped.set()
        server.shutdown()
        server.server_close()
