"""The option by which a module is given a Prometheus."""

from __future__ import annotations


class ModuleDocFragment:
    """Documents ``PROMETHEUS`` of ``plugin_utils/_prometheus/options.py``."""

    DOCUMENTATION = r"""
options:
  prometheus:
    description:
      - A Prometheus that scrapes the kubelets, whose history then counts. Give its URL alone, or a mapping with C(url).
      - The mapping may have C(token), or C(username) and C(password), and further C(headers). C(ca_cert),
        C(client_cert) and C(client_key) name files on the controller, and C(validate_certs) defaults to true.
      - Its C(labels) choose one cluster among several, and its C(timeout) bounds all queries together, by default to
        2 minutes.
    type: dict
    version_added: 0.4.0
"""
