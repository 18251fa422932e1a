pytest_plugins = ["ansible_collections.headroom.eviction.plugins.plugin_utils.pytest_plugin", "support.fixtures"]
