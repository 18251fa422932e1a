"""A validating admission webhook for the evictions of one namespace, run on a lab node for the real API server."""

import base64
import json
from contextlib import contextmanager

from support.fleet import self_signed
from support.lab import eventually

PORT = 18443
SERVER = f"""
import http.server, json, ssl, sys

class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        with open("seen", "a") as seen:
            print(json.dumps(request["dryRun"]), file=seen)
        review["response"] = dict(uid=request["uid"], allowed=False, status=dict(code=403, message="not today"))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(review).encode())

server = http.server.HTTPServer((sys.argv[1], {PORT}), Handler)
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain("identity.pem")
server.socket = tls.wrap_socket(server.socket, server_side=True)
server.serve_forever()
"""


@contextmanager
def denying_evictions(lab, node, namespace, pod):
    """Yields a function that gives the `dryRun` of each review so far. `pod` is used to see that it is in force."""
    address = lab.address(node)
    certificate, key = self_signed(address)
    folder, unit = f"/run/{namespace}", f"webhook-{namespace}"
    webhook = {
        "name": "guard.example.com",
        "clientConfig": {
            "url": f"https://{address}:{PORT}",
            "caBundle": base64.b64encode(certificate.encode()).decode(),
        },
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods/eviction"]}],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        "sideEffects": "NoneOnDryRun",
        "admissionReviewVersions": ["v1"],
    }

    def dry_runs():
        return [json.loads(line) for line in lab.shell(node, f"cat {folder}/seen").split()]

    def is_asked():
        eviction = json.dumps({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}})
        path = f"/api/v1/namespaces/{namespace}/pods/{pod}/eviction?dryRun=All"
        lab.kubectl("create", "--raw", path, "-f", "-", stdin=eviction, check=False)
        return dry_runs()

    try:
        lab.shell(node, f"mkdir {folder}; cd {folder}; touch seen; cat > identity.pem", stdin=certificate + key)
        start = f"systemd-run --collect --same-dir --unit {unit} -p RuntimeMaxSec=600 python3 server.py {address}"
        lab.shell(node, f"cd {folder}; cat > server.py; {start}", stdin=SERVER)
        kind = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration"}
        lab.apply({**kind, "metadata": {"name": namespace}, "webhooks": [webhook]})
        eventually(is_asked)
        lab.shell(node, f": > {folder}/seen")
        yield dry_runs
    finally:
        lab.kubectl("delete", "validatingwebhookconfiguration", namespace, "--ignore-not-found")
        lab.shell(node, f"systemctl stop {unit} || true; rm -rf {folder}")
