"""A stand-in for the network: the controller's and the node's way to the API server, and the kubelet's /healthz."""

import http.client
import io
import json
import socket
import ssl
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import urllib3
from support.simulation.faults import Killed

API = "http://api.simulated.invalid"


class Network:
    def __init__(self, machine):
        self.machine = machine

    def patches(self):
        tls = SimpleNamespace(verify_flags=0, load_cert_chain=lambda certificate, key: None)
        for target, name, replacement in (
            (socket, "create_connection", self._to_healthz),
            (ssl, "create_default_context", lambda **_options: tls),
            (http.client, "HTTPSConnection", self._from_node),
        ):
            yield target, name, self.machine.disk.on_node_only(replacement, getattr(target, name))
        yield urllib3.PoolManager, "urlopen", self._from_controller

    @contextmanager
    def _to_healthz(self, address, **_options):
        kubelet = self.machine.kubelet
        if not (kubelet and kubelet.serving and int(address[1]) == kubelet.config["healthzPort"]):
            raise ConnectionRefusedError
        yield SimpleNamespace(sendall=len, recv=io.BytesIO(b"HTTP/1.0 200 OK\r\n\r\nok").read)

    def _from_node(self, host, **_options):
        answers = []

        def request(method, url, headers):
            if self.machine.cut_off:
                raise ConnectionRefusedError(111, "Connection refused")
            answers.append(self.machine.cluster.answer(method, url, None)[1])

        def response():
            return io.BytesIO(json.dumps(answers.pop()).encode())

        assert API.endswith(host)
        return SimpleNamespace(request=request, getresponse=response, close=answers.clear)

    def _from_controller(self, method, url, body=None, preload_content=True, **_options):
        assert url.startswith(API)
        injector = self.machine.injector
        # Requests run in threads that cannot be killed, so those of a dead controller just have no effect.
        status, answer = 403, {"kind": "Status", "code": 403}
        if not injector.dead:
            status, answer = self.machine.cluster.answer(method, url, json.loads(body) if body else None)
        if method != "GET":
            with suppress(Killed):
                injector.on_controller()
        text, kind = (answer, "text/plain") if isinstance(answer, str) else (json.dumps(answer), "application/json")
        content = io.BytesIO(text.encode())
        return urllib3.HTTPResponse(content, {"Content-Type": kind}, status, preload_content=preload_content)
