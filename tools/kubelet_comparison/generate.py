"""Seeded kubelet configurations: several sources at once, mostly valid, with odd and wrong values mixed in."""

from __future__ import annotations

import random
from typing import Any

from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.fields import FIELDS, render_flag
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.signals import SIGNALS

SLICE = "/comparison.slice"
_ODD_AMOUNTS = [
    *["1e8", "1E9", "1e+8", "5e-1", "+200Mi", "0200Mi", ".5Gi", "1.Gi", "0.1Gi", "1.0001Ki", "123456789n", "1500m"],
    *["300000k", "1", "0", "0Mi", "Mi", "-1Mi", "", "1 Gi", " 1Gi", "1GB", "1gi", "1K", "1e", "1e1.5", "0x10", "1_000"],
    *["1Gi1", "1.5.1", "1Ti", "9Ei", 1000, 1.5, True, None],
]
_ODD_PERCENTS = [
    *["0%", "100%", "0.0%", "00%", "-0%", "+5%", "5.%", ".5%", "1e1%", "1e-2%", "5%%", "0x1p2%", "33.333333%"],
    *["100.0%", "100.000001%", "100.01%", "-1%", "%", "5 %", "1_0%", "inf%", "1e40%"],
]
_ODD_TIMES = [
    "0",
    "0s",
    "-0s",
    "+5s",
    "1.5m",
    ".5h",
    "1h2m3s4ms",
    "100us",
    "1m1m",
    "90",
    "1d",
    "5 s",
    "1M",
    "-1s",
    "s",
    30,
]
_ENFORCEMENTS = [
    *[["pods"], ["none"], [], ["pods", "kube-reserved"], ["system-reserved"], ["pods", "system-reserved-compressible"]],
    *[["kube-reserved-compressible", "system-reserved"], ["pods", "pods"]],
]
_ODD_ENFORCEMENTS = [["Pods"], ["none", "none"], [""], "pods", ["kube-reserved", "kube-reserved-compressible"]]


class _Generator:
    def __init__(self, seed: str) -> None:
        self.random = random.Random(seed)
        self.oddness = self.random.choice([0, 0.05, 0.1, 0.25])

    def pick(self, usual: Any, odd: list[Any]) -> Any:
        return self.random.choice(odd) if self.random.random() < self.oddness else usual

    def amount(self) -> Any:
        number = self.random.randint(1, 900)
        usual = [f"{number}Mi", f"{number}M", f"{number / 200}Gi", f"{number * 1001}Ki", str(number * 1000003)]
        return self.pick(self.random.choice(usual), _ODD_AMOUNTS)

    def threshold(self) -> Any:
        percent = self.pick(f"{round(self.random.uniform(1, 19), self.random.randint(0, 3)):g}%", _ODD_PERCENTS)
        return self.random.choice([percent, percent, self.amount(), self.amount(), "0%"])

    def time(self) -> Any:
        return self.pick(self.random.choice(["30s", "90s", "1m30s", "2m", "1h"]), _ODD_TIMES)

    def signals(self) -> list[str]:
        chosen = self.random.choices(SIGNALS, [8, 1, 8, 2, 3, 2, 1, 1, 2], k=self.random.randint(0, 3))
        return [self.pick(signal, [signal, signal, signal.upper(), "memory"]) for signal in chosen]

    def reservation(self) -> dict[str, Any]:
        cpu = self.pick(self.random.choice(["100m", "0.25", "750m", "1"]), ["0", "2", "2001m", "0.0004", "1500u", 1])
        usual = {"cpu": cpu, "memory": self.amount(), "ephemeral-storage": self.amount(), "pid": "1000"}
        chosen = dict(self.random.sample(sorted(usual.items()), self.random.randint(0, 4)))
        return {**chosen, **self.pick({}, [{"pid": "1e9"}, {"hugepages-2Mi": "2Mi"}, {"memory": "5%"}, {"pods": "1"}])}

    def topic(self) -> dict[str, Any]:
        """Return a few fields that belong together."""
        soft, low = self.signals(), self.random.randint(60, 90)
        size = self.random.randint(1, 8) * 256
        limits = self.pick({"memory": f"{size + 256}Mi"}, [{"memory": f"{(size + 256) / 1024}Gi"}, {"memory": "1Gi"}])
        topics: list[dict[str, Any]] = [
            *({"evictionHard": {signal: self.threshold() for signal in self.signals()}} for _turn in range(5)),
            *({name: self.reservation()} for name in ("kubeReserved", "systemReserved") * 2),
            {
                "evictionSoft": {signal: self.threshold() for signal in soft},
                "evictionSoftGracePeriod": {signal: self.time() for signal in self.pick(soft, [soft[1:]])},
            },
            {"evictionMinimumReclaim": {signal: self.pick("2%", ["200%", self.threshold()]) for signal in soft}},
            {"evictionMaxPodGracePeriod": self.pick(low, [0, -1, "30", 30.0, 1.5, 2**31])},
            {"evictionPressureTransitionPeriod": self.time()},
            {"mergeDefaultEvictionSettings": self.pick(True, [False, "true"]), "evictionHard": {"pid.available": "3%"}},
            {
                "imageGCLowThresholdPercent": self.pick(low, [0, -1]),
                "imageGCHighThresholdPercent": self.pick(95, [101, 0]),
            },
            {"kernelMemcgNotification": self.pick(True, ["yes", 1])},
            {
                "enforceNodeAllocatable": self.pick(self.random.choice(_ENFORCEMENTS), _ODD_ENFORCEMENTS),
                **{f"{owner}ReservedCgroup": self.pick(SLICE, [""]) for owner in ("kube", "system")},
                **{f"{owner}Reserved": self.pick({"memory": "1Gi"}, [{}]) for owner in ("kube", "system")},
            },
            {
                "reservedSystemCPUs": self.pick(
                    self.random.choice(["0", "1", "0-1"]), ["0,0", "1-0", "0, 1", "0-999", 0]
                )
            },
            {"cpuManagerPolicy": self.pick("static", ["Static", ""]), "kubeReserved": self.reservation()},
            {
                "memoryManagerPolicy": self.pick("Static", ["static", "None"]),
                "evictionHard": {"memory.available": "256Mi"},
                "systemReserved": {"memory": f"{size}Mi"},
                "reservedMemory": [{"numaNode": 0, "limits": limits}],
            },
        ]
        return self.random.choice(topics)

    def document(self, most: int) -> dict[str, Any]:
        return {name: value for _turn in range(self.random.randint(1, most)) for name, value in self.topic().items()}

    def dropin(self, config: dict[str, Any] | None) -> dict[str, Any]:
        dropin = self.document(2)
        if config and self.random.random() < 0.4:
            name = self.random.choice(sorted(config))
            keys = sorted(config[name]) if isinstance(config[name], dict) else []
            dropin[name] = self.random.choice([None, *({key: None} for key in keys)])
        return dropin

    def flags(self) -> list[str]:
        arguments = []
        for name, value in self.document(2).items():
            if FIELDS[name].flag:
                flag, _equals, written = render_flag(name, value).partition("=")
                spaced = self.random.random() < 0.3 and not isinstance(value, bool)
                arguments += [flag, written] if spaced else [f"{flag}={written}"]
        return arguments

    def case(self) -> dict[str, Any]:
        config = self.document(4) if self.random.random() < 0.95 else None
        dropins = [self.dropin(config) for _turn in range(self.random.choice([0, 0, 1, 1, 2]))]
        flags = self.flags() if config is None or self.random.random() < 0.35 else []
        if self.random.random() < 0.04:
            flags.append("--experimental-allocatable-ignore-eviction")
        return {"config": config, **({"dropins": dropins} if dropins else {}), **({"flags": flags} if flags else {})}


def generate(seed: int, count: int) -> list[dict[str, Any]]:
    """Return cases that depend only on the seed and their position."""
    return [_Generator(f"{seed}/{index}").case() for index in range(count)]
