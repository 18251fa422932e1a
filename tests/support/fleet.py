"""A throwaway API server for thousands of objects.

It is the lab's own kube-apiserver and etcd, run once more in a pod. No controller or kubelet knows of it,
so its Nodes and Pods stay as they are written, and deleting the pod drops them all at once.
"""

import base64
import datetime
import ipaddress
import json
import secrets
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import urllib3
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from support.lab import eventually

PORT = 16443
REPLICAS = 30


def self_signed(address):
    """A certificate for an IP address, and its key, as PEM text."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "test")])
    now = datetime.datetime.now(datetime.timezone.utc)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - datetime.timedelta(hours=1))
        .not_valid_after(now + datetime.timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))]), critical=False)
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())
    return certificate.public_bytes(pem).decode(), secret.decode()


def kubeconfig(server, certificate, user):
    authority = base64.b64encode(certificate.encode()).decode()
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "clusters": [{"name": "test", "cluster": {"server": server, "certificate-authority-data": authority}}],
        "users": [{"name": "test", "user": user}],
    }


class Fleet:
    def __init__(self, server, certificate, token, path):
        self.kubeconfig, self._server = str(path), server
        path.write_text(json.dumps(kubeconfig(server, certificate, {"token": token})))
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        trust = ssl.create_default_context(cadata=certificate)
        trust.verify_flags &= ~ssl.VERIFY_X509_STRICT
        self._http = urllib3.PoolManager(maxsize=16, ssl_context=trust, headers=headers, retries=False, timeout=120)

    def call(self, method, path, body=None):
        response = self._http.request(method, self._server + path, body=body and json.dumps(body))
        assert response.status < 300, response.data
        return json.loads(response.data)

    def is_up(self):
        try:
            return self._http.request("GET", f"{self._server}/api/v1/namespaces/default", timeout=3).status == 200
        except urllib3.exceptions.HTTPError:
            return False

    def nodes(self):
        return self.call("GET", "/api/v1/nodes")["items"]

    def add_nodes(self, numbers):
        self._each(lambda number: self.call("POST", "/api/v1/nodes", _node(number)), numbers)

    def pod_bytes(self):
        """The size of a pod as JSON."""
        return len(json.dumps(self.call("GET", "/api/v1/pods?limit=1")["items"][0], separators=(",", ":")))

    def add_pods(self, numbers, nodes, realistic=False):
        """Ready replicas, spread over the first `nodes` nodes, with a budget for each set of them."""
        path = "/api/v1/namespaces/default/pods"

        def add(number):
            app = f"app-{number // REPLICAS}"
            manifest = _pod(number, app, f"node-{number % nodes:04}")
            pod = self.call("POST", path, _filled_out(manifest) if realistic else manifest)
            pod["status"] |= {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
            self.call("PUT", f"{path}/{pod['metadata']['name']}/status", pod)
            if number % REPLICAS == 0:
                spec = {"selector": {"matchLabels": {"app": app}}, "maxUnavailable": 1}
                budgets = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"
                self.call("POST", budgets, {"metadata": {"name": app}, "spec": spec})

        self._each(add, numbers)

    def _each(self, work, numbers):
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(work, numbers))


@contextmanager
def fleet(lab, folder):
    """An empty API server, on the first worker's address."""
    node = lab.workers[0]
    address = lab.address(node)
    (certificate, key), token = self_signed(address), secrets.token_hex(16)
    files = {"tls.crt": certificate, "tls.key": key, "tokens": f"{token},admin,admin,system:masters\n"}
    with _images(lab, node), lab.namespace() as namespace:
        metadata = {"name": "fleet", "namespace": namespace}
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": files}
        lab.apply(secret, {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": _server(lab, node)})
        server = Fleet(f"https://{address}:{PORT}", certificate, token, folder / "fleet.kubeconfig")
        eventually(server.is_up, 180, f"an API server on {address}:{PORT}")
        yield server


@contextmanager
def _images(lab, node):
    """A node image built from packages has the two images as archives, which only a control plane loads."""
    ctr = "ctr -n k8s.io images"
    before = set(lab.shell(node, f"{ctr} ls -q").split())
    lab.shell(node, f"for tar in /kind/images/{{etcd,kube-apiserver}}.tar; do [ ! -f $tar ] || {ctr} import $tar; done")
    try:
        yield
    finally:
        for image in set(lab.shell(node, f"{ctr} ls -q").split()) - before:
            lab.shell(node, f"{ctr} rm {image}")


def _server(lab, node):
    def container(program, *arguments):
        image = lab.get("pods", f"{program}-{lab.control_plane}", "kube-system")["spec"]["containers"][0]["image"]
        mounts = [{"name": "secret", "mountPath": "/secret"}, {"name": "data", "mountPath": "/data"}]
        return {"name": program, "image": image, "command": [program, *arguments], "volumeMounts": mounts}

    store = "http://127.0.0.1:12379"
    etcd = container(
        "etcd",
        "--data-dir=/data/etcd",
        f"--listen-client-urls={store}",
        f"--advertise-client-urls={store}",
        "--listen-peer-urls=http://127.0.0.1:12380",
    )
    api = container(
        "kube-apiserver",
        f"--etcd-servers={store}",
        f"--secure-port={PORT}",
        "--advertise-address=$(ADDRESS)",
        "--tls-cert-file=/secret/tls.crt",
        "--tls-private-key-file=/secret/tls.key",
        "--token-auth-file=/secret/tokens",
        "--authorization-mode=RBAC",
        "--service-account-issuer=https://fleet.invalid",
        "--service-account-key-file=/secret/tls.key",
        "--service-account-signing-key-file=/secret/tls.key",
        "--service-cluster-ip-range=10.200.0.0/24",
        "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
    )
    api["env"] = [{"name": "ADDRESS", "valueFrom": {"fieldRef": {"fieldPath": "status.hostIP"}}}]
    return {
        "nodeName": node,
        "hostNetwork": True,
        "terminationGracePeriodSeconds": 1,
        "containers": [etcd, api],
        "volumes": [{"name": "secret", "secret": {"secretName": "fleet"}}, {"name": "data", "emptyDir": {}}],
    }


def ready_status():
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    return {"conditions": [{"type": "Ready", "status": "True", "lastHeartbeatTime": now, "lastTransitionTime": now}]}


def _node(number):
    name, size = f"node-{number:04}", {"cpu": "16", "memory": "64Gi", "pods": "110"}
    labels = {"fleet": "yes", "kubernetes.io/hostname": name}
    return {"metadata": {"name": name, "labels": labels}, "status": {"capacity": size, **ready_status()}}


def _filled_out(pod):
    """The pod with the settings, probes and volumes that a chart typically adds."""
    volumes = [f"config-{number}" for number in range(4)]
    probe = {"httpGet": {"path": "/healthz", "port": 8080}}
    pod["metadata"]["annotations"] = {f"example.com/checksum-{name}": "0123456789abcdef" * 4 for name in volumes}
    pod["spec"]["volumes"] = [{"name": name, "configMap": {"name": name}} for name in volumes]
    pod["spec"]["containers"][0] |= {
        "env": [{"name": f"SETTING_{number}", "value": f"value-of-setting-{number}"} for number in range(20)],
        "volumeMounts": [{"name": name, "mountPath": f"/etc/{name}"} for name in volumes],
        "livenessProbe": probe,
        "readinessProbe": probe,
    }
    return pod


def _pod(number, app, node):
    variant = number // REPLICAS % 3
    toleration = {"key": "maintenance", "operator": "Exists", "effect": "NoExecute"}
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": app, "uid": app, "controller": True}
    container = {
        "name": "main",
        "image": f"registry.invalid/{app}:1",
        "resources": {"requests": {"cpu": f"{100 + number // REPLICAS % 50}m", "memory": "256Mi"}},
    }
    return {
        "metadata": {"name": f"{app}-{number}", "labels": {"app": app}, "ownerReferences": [owner]},
        "spec": {
            "nodeName": node,
            "containers": [container],
            "tolerations": [[], [{**toleration, "tolerationSeconds": 60}], [toleration]][variant],
        },
    }
