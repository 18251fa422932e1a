"""Stand-ins for the code that works on a node itself: a kubelet's change, its reading, and a drill."""

import time
from collections import defaultdict

from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.wanted import Wanted
from ansible_collections.headroom.eviction.plugins.plugin_utils._policy.model.document import OPTION_OF
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.quantity import whole_units

#: A valid policy that puts every node under pressure.
BAD = {"kubelet_soft": "memory.available<23Gi", "kubelet_soft_grace_period": "10s"}
UNREACHABLE = {"failed": True, "code": "host_unreachable", "msg": "Failed to connect: No route to host"}


class Hosts:
    """`answers` replaces part of a result, by host and `check` or `real`. `nodes` names the Nodes of aliases."""

    def __init__(self, cluster, pressure_seconds=0):
        self.cluster, self.pressure_seconds = cluster, pressure_seconds
        self.settings, self.answers, self.nodes, self.calls = defaultdict(dict), {}, {}, []

    @property
    def changes(self):
        return [call for call in self.calls if not call["check"] and call["module"] == "kubelet_eviction"]

    def with_bad_policy(self):
        return sorted(node for node, settings in self.settings.items() if "evictionSoft" in settings)

    def call(self, module, host, options, check):
        node = self.nodes.get(host, host)
        self.calls.append({"module": module, "host": host, "check": check, "options": options})
        answer = self.answers.get((host, "check" if check else "real"), {})
        if module == "kubelet_eviction_info":
            return {"owned": self.settings[node]}
        if module == "eviction_check":
            return {"passed": True, "verdict": "evicted", "msg": "Evicted.", **answer}
        if self.cluster.machines[node].died is not None:
            return UNREACHABLE
        if answer.get("failed") and not answer.get("changed"):
            return answer
        return {**self._change(node, options, check), **answer}

    def _change(self, node, options, check):
        before, machine = self.settings[node], self.cluster.machines[node]
        after = {} if options["state"] != "present" or options["exclusive"] else dict(before)
        for name, value in Wanted.of_options(options).settings.items() if options["state"] == "present" else ():
            after[name] = {**after.get(name, {}), **value} if isinstance(value, dict) else value
        reserved = whole_units(after.get("kubeReserved", {}).get("memory", 0))
        room, changed = machine.capacity - reserved, after != before
        if changed and self.cluster.requested(node) > room and not options["assume_drained"]:
            guard = {"code": "allocatable_below_requests", "message": "The pods would not fit."}
            return {
                "failed": True,
                "code": guard["code"],
                "msg": guard["message"],
                "cause": guard["message"],
                "guards": [guard],
            }
        if changed and not check:
            self.settings[node], machine.reserved = after, reserved
            machine.pressure_from = time.time() + self.pressure_seconds if "evictionSoft" in after else None
            self.cluster.settle()
        owned = {
            f"owned_{when}": {OPTION_OF[name]: value for name, value in side.items()}
            for when, side in (("before", before), ("after", after))
        }
        facts = {"node_name": node, "control_plane": node.startswith("cp"), "allocatable": {"memory": room}}
        return {"changed": changed, "restarted": changed, **facts, **(owned if changed else {})}
