"""What the engine has to work with in one task: the cluster, the task's host, and the code behind the modules."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ansible.errors import AnsibleConnectionFailure

from .._action import as_failure, perform
from .._drain import drain
from .._drills import cleanup, runner
from .._k8s.task import Task
from .._koordlet import evictor, threshold
from .._kubelet import change, inspection
from .._node_action import Step
from .._taints import node_taints
from .._values.claims import Writer
from .._values.errors import EvictionError, Finding
from .model.run import Job, Options, Result


@dataclass
class Features:
    task: Task
    host: str
    #: Takes a step on the task's host, which is the node only if the task `is_remote`.
    step: Step
    is_remote: bool
    #: A module's options for the cluster, and the user's module_defaults for it.
    defaults: Callable[[str], Options]
    show: Callable[[str], None]
    #: Sees to it that the holder's holds are renewed from now on, also between tasks.
    keep_alive: Callable[[str], None]
    #: The results of the calls that count: the real ones, or in check mode the checks, and any that failed.
    results: list[Result] = field(default_factory=list)

    def call(
        self,
        module: str,
        options: Mapping[str, Any],
        job: Job,
        check: bool = False,
        warns: bool | None = None,
        writer: Writer | None = None,
        **more: Any,
    ) -> Options:
        """Return what the module would, a failure included. By default only a call that counts warns."""
        spec, role, work = self._feature(module)
        prefix = "verify_" if job["playbook"] in ("verify", "cleanup") else f"{role}_"
        counts = self.task.check_mode or not check
        warn = self.task.warn if (counts if warns is None else warns) else lambda _warning: None
        task = Task({}, check or self.task.check_mode, self.task.environ, warn, names_subject=False)
        task.prefix, task.accepted = prefix, job["options"]["accept"]
        task.writer = writer or Writer(job["by"])
        try:
            result = perform(task, {**self.defaults(module), **options}, spec, lambda: work(task, **more))
        except AnsibleConnectionFailure as error:
            result = as_failure(error).as_result()
        if counts or result.get("failed"):
            self.results.append(result)
        return result

    def advise(self, job: Job, finding: Finding, subject: str = "") -> None:
        replace(self.task, accepted=job["options"]["accept"]).advise(finding, subject)

    def _feature(self, module: str) -> tuple[Mapping[str, Any], str, Callable[..., Options]]:
        host = self.step, self.host
        features: dict[str, tuple[Mapping[str, Any], str, Callable[..., Options]]] = {
            "kubelet_eviction": (change.ARGUMENT_SPEC, "kubelet", lambda task: change.run(task, *host)),
            "kubelet_eviction_info": (inspection.ARGUMENT_SPEC, "kubelet", lambda task: inspection.run(task, *host)),
            "pod_evict": (drain.ARGUMENT_SPEC, "drain", lambda task: drain.Drain(task).run()),
            "node_taint": (node_taints.ARGUMENT_SPEC, "taints", node_taints.converge),
            "koordlet_evictor": (evictor.ARGUMENT_SPEC, "koordlet", evictor.configure),
            "koordlet_threshold": (threshold.ARGUMENT_SPEC, "koordlet", threshold.configure),
            "eviction_check": (runner.ARGUMENT_SPEC, "verify", runner.check),
            "eviction_cleanup": (cleanup.ARGUMENT_SPEC, "verify", cleanup.clean_up),
        }
        return features[module]


def must(result: Options) -> Options:
    """Return a module's result, or raise its failure."""
    if result.get("failed"):
        details = {key: value for key, value in result.items() if key not in ("failed", "code", "msg")}
        raise EvictionError(result["code"], result["msg"], **details)
    return result
