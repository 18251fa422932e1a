"""A small HTTP proxy on loopback, which carries CONNECT requests to one server and to no other."""

import select
import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.server.logins.append(self.headers.get("Proxy-Authorization"))
        with socket.create_connection(self.server.target) as upstream, suppress(OSError):
            self.send_response(200)
            self.end_headers()
            peers = {self.connection: upstream, upstream: self.connection}
            while data := (source := select.select(list(peers), [], [])[0][0]).recv(65536):
                peers[source].sendall(data)

    def log_message(self, *_parts):
        pass


@contextmanager
def tunnel_to(url):
    """`address` is the proxy's; `logins` gets the Proxy-Authorization of each connection."""
    proxy = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    proxy.target, proxy.logins = (urlsplit(url).hostname, urlsplit(url).port), []
    proxy.address = f"127.0.0.1:{proxy.server_port}"
    threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield proxy
    finally:
        proxy.shutdown()
        proxy.server_close()
