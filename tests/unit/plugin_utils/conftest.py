import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.connection import connect
from support.scripted_server import scripted_server


@pytest.fixture
def server(tmp_path):
    with scripted_server(tmp_path) as running:
        yield running


@pytest.fixture
def access(server):
    return {"host": server.url, "ca_cert": server.ca_cert, "api_key": "secret-token"}


@pytest.fixture
def api(access):
    return connect(access, {}, pytest.fail)


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The back-off is recorded instead of slept."""
    slept = []
    monkeypatch.setattr("time.sleep", slept.append)
    return slept
