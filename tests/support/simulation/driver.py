"""What a sequence needs of a node. Only `run` involves the collection; all else looks and acts directly."""

from abc import ABC, abstractmethod
from typing import NamedTuple


class Running(NamedTuple):
    pid: int
    arguments: list
    configz: dict


class Driver(ABC):
    memory: int  # the node's capacity
    has_drop_ins: bool
    timeout: int  # ample for a restart
    short_timeout: int  # for a task that will be killed, as the node waits that long before it undoes the change
    step_seconds: int  # ample for an edit, a label or a pod

    @abstractmethod
    def run(self, module, options, check=False, fault=None):
        """The task's result, or None if the fault killed the controller."""

    @abstractmethod
    def now(self):
        """Seconds on the clock of `time.monotonic`."""

    @abstractmethod
    def sleep(self, seconds): ...

    @abstractmethod
    def read(self, path):
        """The file's text, or None."""

    @abstractmethod
    def write(self, path, text):
        """Write in place, or with None delete."""

    @abstractmethod
    def files(self):
        """Mode and text by path, wherever a change could write. A folder has None for both."""

    @abstractmethod
    def undo_is_active(self):
        """Whether systemd has an undo service that runs, is about to, or has failed."""

    @abstractmethod
    def kubelet(self):
        """The `Running` kubelet, once it has dealt with its pods; None if none comes up."""

    @abstractmethod
    def restart_kubelet(self):
        """As an operator does, with a reload of systemd."""

    @abstractmethod
    def pods(self):
        """The pods on the node, as the API has them."""

    @abstractmethod
    def create_pod(self, name, resources=None, **spec):
        """Bind a pod to the node, and return when it runs or was rejected."""

    @abstractmethod
    def delete_pod(self, name): ...

    @abstractmethod
    def label(self, key, value):
        """Set a label of the Node, or with None remove it."""
