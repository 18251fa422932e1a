"""A host's variables, as the actions get them."""

from ansible.parsing.dataloader import DataLoader
from ansible.template import Templar
from ansible_collections.headroom.eviction.plugins.plugin_utils._policy.variables import HostVariables


def host(name="web", **variables):
    return HostVariables(name, variables, Templar(loader=DataLoader()))
