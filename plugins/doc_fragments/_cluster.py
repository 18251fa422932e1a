# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The cluster access options that all modules share."""

from __future__ import annotations


class ModuleDocFragment:
    """Documents ``OPTIONS`` of ``plugin_utils/_k8s/options.py``."""

    DOCUMENTATION = r"""
options:
  kubeconfig:
    description:
      - Path of a kubeconfig on the controller, or its content as a mapping.
        Several paths, separated by colons, are merged as kubectl merges them.
      - When this option is set, the C(K8S_AUTH_*) variables are ignored, except those for the proxy and impersonation.
      - Defaults to E(K8S_AUTH_KUBECONFIG). Without O(host), then to E(KUBECONFIG), C(~/.kube/config)
        and the service account of the pod that Ansible runs in.
    type: raw
  context:
    description: The kubeconfig's context to use. Defaults to E(K8S_AUTH_CONTEXT), then to the current one.
    type: str
  host:
    description: URL of the API server. Defaults to E(K8S_AUTH_HOST).
    type: str
  api_key:
    description: A bearer token, which replaces the kubeconfig's identity. Defaults to E(K8S_AUTH_API_KEY).
    type: str
  ca_cert:
    description: Path of the CA bundle that signed the API server. Defaults to E(K8S_AUTH_SSL_CA_CERT).
    type: path
  client_cert:
    description: Path of a client certificate. Defaults to E(K8S_AUTH_CERT_FILE).
    type: path
  client_key:
    description: Path of the client certificate's key. Defaults to E(K8S_AUTH_KEY_FILE).
    type: path
  validate_certs:
    description:
      - Whether to verify the API server's certificate. Turning this off gives a warning.
      - Defaults to E(K8S_AUTH_VERIFY_SSL), then to the kubeconfig's setting, then to V(true).
    type: bool
  proxy:
    description: URL of a proxy. Defaults to E(K8S_AUTH_PROXY), then to the kubeconfig's, then to E(HTTPS_PROXY).
    type: str
  no_proxy:
    description: Comma-separated domains and networks to reach without the proxy. Defaults to E(K8S_AUTH_NO_PROXY).
    type: str
  impersonate_user:
    description:
      - The user to act as, like C(kubectl --as).
      - Defaults to E(K8S_AUTH_IMPERSONATE_USER), then to the kubeconfig's C(as).
    type: str
    version_added: 0.2.0
  impersonate_groups:
    description:
      - The groups to act as, like C(kubectl --as-group). They need a user to act as.
      - Defaults to the comma-separated E(K8S_AUTH_IMPERSONATE_GROUPS), then to the kubeconfig's C(as-groups).
    type: list
    elements: str
    version_added: 0.2.0
requirements:
  - kubernetes >= 31 on the controller
notes:
  - The Kubernetes API is always called from the controller, whichever host the task runs for.
  - A task that used a cluster names it in C(cluster), a mapping of C(server), C(context) and C(user).
"""
