"""The seeded generator of steps. A step is plain data that means something in any state, so any can be left out."""

import random
from typing import NamedTuple

from support.simulation.edits import EDITS
from support.simulation.faults import Fault

LABELS = ("sequences.test/disk", "sequences.test/zone")
KINDS = (
    *("apply", "exclusive", "trial", "keep", "expiry", "absent", "no_trial", "check", "read"),
    *("failed_write", "killed", "edit", "take_back", "operator_restart", "label", "pod", "pod_gone"),
)
#: By option, its field and values. None is a node's own value, so what is ours shows in /configz. A float is a
#: share of the node's memory.
SETTINGS = {
    "hard": ("evictionHard", [{"memory.available": "200Mi"}, {"memory.available": "300Mi"}, {"pid.available": "100"}]),
    "soft": ("evictionSoft", [{"memory.available": "400Mi"}, {"nodefs.available": "1%"}]),
    "minimum_reclaim": ("evictionMinimumReclaim", [{"memory.available": "50Mi"}, {"nodefs.available": "1Gi"}]),
    "max_pod_grace_period": ("evictionMaxPodGracePeriod", [20, 45, 60]),
    "pressure_transition_period": ("evictionPressureTransitionPeriod", ["30s", "2m0s"]),
    "image_gc_high_threshold": ("imageGCHighThresholdPercent", [95, 98]),
    "kube_reserved": ("kubeReserved", [{"cpu": "100m"}, {"memory": 0.02}]),
    "system_reserved": ("systemReserved", [{"memory": 0.04}, {"memory": 0.4}, {"memory": 0.75}]),
}


class Step(NamedTuple):
    kind: str
    given: dict

    def __repr__(self):
        return f"Step({self.kind!r}, {self.given})"


def generate(seed, count):
    generator, steps = _Generator(random.Random(seed)), []
    while len(steps) < count:
        steps += generator.episode()
    return steps[:count]


class _Generator:
    def __init__(self, chance):
        self.chance, self._deck = chance, []

    def episode(self):
        """Dealt from a deck, so that a short run also meets every kind."""
        if not self._deck:
            self._deck = [
                *(self.apply, self.apply, self.exclusive, self.short_trial, self.long_trial, self.revert),
                *(self.look, self.failed_write, self.killed, self.foreign_edit, self.foreign_edit),
                *(self.lost_label, self.pods, self.pods, self.crowded_trial, self.second_thoughts, self.short_trial),
            ]
            self.chance.shuffle(self._deck)
        return self._deck.pop()()

    def options(self, **more):
        names = self.chance.sample(sorted(SETTINGS), self.chance.choice((1, 1, 2, 3)))
        options = {name: self.chance.choice(SETTINGS[name][1]) for name in names}
        if "soft" in options:
            options["soft_grace_period"] = dict.fromkeys(options["soft"], "1m30s")
        return {
            **options,
            "write_to": self.chance.choice(("auto", "auto", "drop_in", "config_file", "config_file")),
            **more,
        }

    def any_change(self):
        """The options of a task that may restart the kubelet."""
        reverts = ({"state": "absent"}, {"state": "no_trial"})
        return self.chance.choice((self.options(), self.options(), self.options(exclusive=True), *reverts))

    def apply(self):
        return [Step("apply", {"options": self.options()})]

    def exclusive(self):
        return [Step("exclusive", {"options": self.options(exclusive=True)})]

    def revert(self):
        return [Step(self.chance.choice(("absent", "absent", "no_trial")), {})]

    def look(self):
        return [Step("check", {"options": self.any_change()}), Step("read", {})]

    def faulty(self, kind, last):
        fault = Fault(kind, self.chance.randint(1, last))
        name = "failed_write" if kind in ("disk_full", "io_error") else "killed"
        return [Step(name, {"options": self.chance.choice((self.options(), self.any_change())), "fault": fault})]

    def failed_write(self):
        return self.faulty(*self.chance.choice((("disk_full", 10), ("io_error", 16))))

    def killed(self):
        return self.faulty(*self.chance.choice((("killed", 5), ("hangup", 45))))

    def edit(self):
        return Step("edit", {"name": self.chance.choice(sorted(EDITS))})

    def tidy(self):
        """The operator deals with the edits, sooner or later."""
        return [Step(kind, {}) for kind in self.chance.choice((["take_back"], ["take_back"], ["operator_restart"], []))]

    def foreign_edit(self):
        then = self.chance.choice((self.apply, self.apply, self.exclusive, self.revert, self.look, list))
        return [self.edit(), *then(), *self.tidy()]

    def second_thoughts(self):
        """Files that were edited and put back have new dates, which must stop no later change."""
        return [self.edit(), self.edit(), Step("take_back", {})]

    def label(self, key=None, value="any"):
        value = self.chance.choice(("a", "b", None)) if value == "any" else value
        return Step("label", {"key": key or self.chance.choice(LABELS), "value": value})

    def pod(self, share=None, needs=None):
        share = share or self.chance.choice((0, 0.01, 0.15, 0.3))
        return Step("pod", {"share": share, "needs": needs, "by": self.chance.choice(("selector", "affinity"))})

    def pod_gone(self):
        return Step("pod_gone", {"which": self.chance.randrange(4)})

    def pods(self):
        return [self.pod_gone(), self.pod(needs=self.chance.choice((None, *LABELS)))]

    def lost_label(self):
        key = self.chance.choice(LABELS)
        then = self.chance.choice((self.apply, self.revert, self.short_trial))
        lost = self.label(key, self.chance.choice(("b", None)))
        return [self.label(key, "a"), self.pod(0.01, key), lost, *then(), self.label(key, "a")]

    def meddling(self):
        choices = (self.edit(), self.edit(), self.edit(), self.label(), self.pod(), self.pod_gone())
        return self.chance.sample(choices, self.chance.choice((0, 1, 1, 2)))

    def short_trial(self):
        during = self.meddling()
        afterwards = self.chance.choice((self.look, self.revert, list))()
        trial = Step("trial", {"options": self.options(), "lasts": len(during)})
        return [trial, *during, Step("expiry", {}), *afterwards, *self.tidy()]

    def long_trial(self):
        during = [
            *self.meddling(),
            *self.chance.choice((self.apply, self.look, self.killed, self.failed_write, self.tidy, list))(),
        ]
        end = Step(self.chance.choice(("keep", "no_trial", "no_trial", "absent")), {})
        return [Step("trial", {"options": self.options()}), *during, end, *self.tidy()]

    def crowded_trial(self):
        """A trial frees memory, and a pod takes it."""
        end = self.chance.choice(("absent", "no_trial", "expiry"))
        much, little = ({"system_reserved": {"memory": share}} for share in (0.75, 0.04))
        trial = Step("trial", {"options": little, **({"lasts": 1} if end == "expiry" else {})})
        return [Step("apply", {"options": much}), trial, self.pod(0.3), Step(end, {}), Step("pod_gone", {"which": -1})]
