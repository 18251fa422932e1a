"""The lab's API server over open connections. Tests poll, and a kubectl for each look costs 0.1 s of CPU."""

import json

import urllib3
from kubernetes import client, config

GROUPS = {
    "daemonsets": "apps",
    "leases": "coordination.k8s.io",
    "poddisruptionbudgets": "policy",
    "priorityclasses": "scheduling.k8s.io",
}


def path_of(resource, namespace=None):
    root = f"/apis/{GROUPS[resource]}/v1" if resource in GROUPS else "/api/v1"
    return f"{root}/namespaces/{namespace}/{resource}" if namespace else f"{root}/{resource}"


class Api:
    def __init__(self, kubeconfig):
        settings = client.Configuration()
        config.load_kube_config(str(kubeconfig), client_configuration=settings)
        self._pool = urllib3.connection_from_url(
            settings.host,
            ca_certs=settings.ssl_ca_cert,
            cert_file=settings.cert_file,
            key_file=settings.key_file,
            maxsize=4,
        )

    def read(self, path, **query):
        """The JSON at the path, or None if the object is missing. A resource that the server lacks is an error."""
        response = self._pool.request("GET", path, fields=query, timeout=60)
        if response.status == 404 and b'"name"' in response.data:  # Only a missing object's status names it.
            return None
        assert response.status == 200, f"GET {path}: {response.status} {response.data.decode()}"
        return json.loads(response.data)

    def write(self, method, path, body=None):
        response = self._pool.request(method, path, json=body, timeout=60)
        assert response.status < 300, f"{method} {path}: {response.status} {response.data.decode()}"

    def attempt(self, path):
        """The JSON at the path, or None if it does not come within a few seconds."""
        try:
            response = self._pool.request("GET", path, timeout=5, retries=1)
        except urllib3.exceptions.MaxRetryError:
            return None
        return json.loads(response.data) if response.status == 200 else None
