"""A service of known size on a lab node, for a sizing to find."""

from contextlib import contextmanager

DAEMON = 120 * 2**20


@contextmanager
def known_daemon(node):
    holding = f"import time; held = b'x' * {DAEMON}; time.sleep(900)"
    node.shell(f'systemd-run --collect --unit=known-daemon -p MemoryMax={2 * DAEMON} python3 -c "{holding}"')
    try:
        yield
    finally:
        node.shell("systemctl stop known-daemon")
