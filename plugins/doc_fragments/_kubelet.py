"""The options that say where a node's kubelet is."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  node_name:
    description:
      - The host's name in the cluster.
      - By default the kubelet's C(--hostname-override) or the host name, and failing that the inventory name.
    type: str
  service:
    description: The systemd unit that runs the kubelet. By default those of the known distributions are tried.
    type: str
  config_file:
    description:
      - The config file on the host, where a kubelet in a container has another path in C(--config).
      - Any other place than the one that the kubelet reads is refused as V(source_not_read).
    type: str
  config_dir:
    description:
      - The drop-in folder on the host, where a kubelet in a container has another path in C(--config-dir).
      - Any other place than the one that the kubelet reads is refused as V(source_not_read).
    type: str
requirements:
  - On the node, root, systemd and Python 3.9 or newer. No Python packages.
notes:
  - Run the task on the node's host. Cluster access is read and used on the controller.
"""
