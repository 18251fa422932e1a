"""Settings for all unit tests."""


def pytest_collection_modifyitems(items):
    """The long simulation goes first, so that no core waits for it at the end."""
    items.sort(key=lambda item: not item.get_closest_marker("no_cover"))
