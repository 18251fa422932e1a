"""Looking at the cluster again and again while something else runs."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager


@contextmanager
def sampled(look, interval=0.2):
    """A list that gains the result of each look until the block ends. A look that fails fails the block."""
    samples, done = [], threading.Event()

    def keep_looking():
        while not done.wait(interval):
            samples.append(look())

    with ThreadPoolExecutor(1) as pool:
        looking = pool.submit(keep_looking)
        try:
            yield samples
        finally:
            done.set()
    looking.result()
