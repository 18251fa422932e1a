"""The options by which modules choose nodes."""

from __future__ import annotations


class ModuleDocFragment:
    """Documents ``SELECTION`` of ``plugin_utils/_k8s/selection.py``."""

    DOCUMENTATION = r"""
options:
  nodes:
    description:
      - Names of nodes, as a list or as text with one per line or comma. An unknown name is an error.
      - Give either this or O(label_selectors).
    type: list
    elements: str
  label_selectors:
    description:
      - Label selectors that a node must all match, such as V(pool=batch), or a mapping of labels.
      - Matching no node is an error. For every node, use V(kubernetes.io/hostname).
    type: list
    elements: str
"""
