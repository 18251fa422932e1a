import pytest
from support.simulation.simulated_node import SimulatedNode


@pytest.fixture
def node(request):
    """A simulated worker with one pod. An indirect parameter names its image."""
    with SimulatedNode.booted(getattr(request, "param", "kind")) as booted:
        booted.create_pod("web", {"requests": {"memory": "1Gi"}})
        yield booted
