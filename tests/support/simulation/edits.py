"""What other people do to a kubelet's files. Each edit can be made and taken back, and touches no setting of ours."""

from typing import NamedTuple

CONFIG, FLAGS, EXTRA = "/var/lib/kubelet/config.yaml", "/var/lib/kubelet/kubeadm-flags.env", "/etc/default/kubelet"
UNIT_FILE = "/etc/systemd/system/kubelet.service.d/50-operator.conf"


class Edit(NamedTuple):
    """`effect` on a kubelet that restarts: `harmless` has none, `unread` changes a value, `fatal` does damage.

    `old` becomes `new`. Where `old` is empty, `new` is appended; where it is None, `new` is a whole new file.
    """

    effect: str
    path: str
    old: "str | None"
    new: str

    def make(self, text):
        """The edited text, or the same if it has no place for this edit."""
        if self.old is None or text is None:
            return self.new if text is None and self.old is None else text
        return text.replace(self.old, self.new, 1) if self.old else text + self.new

    def take_back(self, text):
        if self.old is None:
            return None if text == self.new else text
        if self.old in self.new:
            return text.replace(self.new.replace(self.old, "", 1), "", 1)
        return text.replace(self.new, self.old, 1)


def _line(effect, line):
    kind = "kind: KubeletConfiguration\n"
    return Edit(effect, CONFIG, kind, f"{kind}{line}\n")


def _flag(effect, flag):
    return Edit(effect, FLAGS, 'ARGS="', f'ARGS="{flag} ')


EDITS = {
    "comment at the top": Edit("harmless", CONFIG, "apiVersion:", "# Ask the platform team.\napiVersion:"),
    "comment at the end": Edit("harmless", CONFIG, "", "# Reviewed in March.\n"),
    "comment on a line": Edit("harmless", CONFIG, "healthzPort: 10248\n", "healthzPort: 10248  # monitored\n"),
    "comment in the flags": Edit("harmless", FLAGS, "", "# Written by kubeadm.\n"),
    "default spelt out": _line("harmless", "registryBurst: 10"),
    "key added": _line("unread", "containerLogMaxFiles: 7"),
    "key appended": Edit("unread", CONFIG, "", "kubeAPIBurst: 120\n"),
    "key removed": Edit("unread", CONFIG, "rotateCertificates: true\n", "#rotateCertificates\n"),
    "value changed": Edit("unread", CONFIG, "\nsyncFrequency: 0s\n", "\nsyncFrequency: 45s\n"),
    "eviction key added": _line("unread", "imageGCLowThresholdPercent: 70"),
    "threshold changed": Edit("unread", CONFIG, "  nodefs.inodesFree: 0%\n", "  nodefs.inodesFree: 1%\n"),
    "threshold added": Edit("unread", CONFIG, "  nodefs.available:", "  imagefs.inodesFree: 1%\n  nodefs.available:"),
    "threshold removed": Edit("unread", CONFIG, "  imagefs.available: 0%\n", "  #imagefs\n"),
    "comment among the thresholds": Edit("harmless", CONFIG, "evictionHard:\n", "evictionHard:\n  # All are off.\n"),
    "flag added": _flag("unread", "--max-pods 90"),
    "flag's value changed": Edit("unread", FLAGS, "--max-pods 90", "--max-pods 80"),
    "environment file added": Edit("unread", EXTRA, None, "KUBELET_EXTRA_ARGS=--event-qps=20\n"),
    "unit drop-in added": Edit("unread", UNIT_FILE, None, "[Service]\nEnvironment=GOMAXPROCS=2\n"),
    "unknown flag": _flag("fatal", "--no-such-flag=1"),
    "broken YAML": Edit("fatal", CONFIG, "", "broken: [\n"),
    "wrong type": _line("fatal", "maxOpenFiles: many"),
    "CPU manager switched": _line("fatal", "cpuManagerPolicy: static"),
    "server switched off": _line("fatal", "enableServer: false"),
    "cgroup driver removed": Edit("fatal", CONFIG, "cgroupDriver: systemd\n", "#cgroupDriver\n"),
}


class Operator:
    """Makes each edit on the node, and on a copy of its files as they were before the collection touched any."""

    def __init__(self, driver):
        self._driver, self.files = driver, dict(driver.files())
        self._made, self._read, self._history = set(), set(), []

    @property
    def unread(self):
        """The edits, made or taken back, that a restart would bring in."""
        return {name for name in self._made ^ self._read if EDITS[name].effect != "harmless"}

    def toggle(self, name):
        """Make the edit, or take it back if it is there. Returns whether the files had a place for that."""
        edit = EDITS[name]
        change = edit.take_back if name in self._made else edit.make
        (mode, copy), live = self.files.get(edit.path, (None, None)), self._driver.read(edit.path)
        if change(copy) == copy or change(live) == live:
            return False
        self._driver.write(edit.path, change(live))
        if change(copy) is None:
            del self.files[edit.path]
        else:
            self.files[edit.path] = mode or self._driver.files()[edit.path][0], change(copy)
        self._made ^= {name}
        self._history.append(name)
        return True

    def take_back(self, effects):
        for name in dict.fromkeys(reversed(self._history)):
            if name in self.unread and EDITS[name].effect in effects:
                self.toggle(name)

    def restart_kubelet(self):
        self._driver.restart_kubelet()
        self._read = set(self._made)
