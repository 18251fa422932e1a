"""The names of pods and workloads: as Kubernetes generates them, and as people type them."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..._values import lenient

#: The letters of which Kubernetes makes the hash of a template and the end of a generated name.
_LETTER = "[bcdfghjklmnpqrstvwxz2456789]"
_HASH = re.compile(rf"-({_LETTER}{{6,10}})$")
_GENERATED = re.compile(rf"(-{_LETTER}{{6,10}}|-\d{{8}})?-{_LETTER}{{5}}$")
_CUT_SHORT = re.compile(rf".{{58}}{_LETTER}{{5}}")
_OF_A_WORKLOAD = re.compile(rf"(-{_LETTER}{{6,10}}|-\d{{8}})?(-\d+)?-{_LETTER}{{5}}|-\d+")
_CRON_JOB_RUN = re.compile(r"(?<=^Job/)(.+)-\d{8}$")
_NAME = re.compile(r"[a-z0-9][a-z0-9.-]*\*?")
_NAMESPACE_FLAG = re.compile(r"(?:^|\s)(?:-n|--namespace)[=\s]\s*(\S+)")
#: By kubectl's names for them, the kinds of owner whose pods each stands for.
_KINDS = {
    word: kinds
    for words, kinds in {
        "po pod pods": ("Pod",),
        "deploy deployment deployments rs replicaset replicasets": ("Deployment", "ReplicaSet"),
        "sts statefulset statefulsets": ("StatefulSet",),
        "ds daemonset daemonsets": ("DaemonSet",),
        "job jobs cj cronjob cronjobs": ("Job",),
    }.items()
    for word in words.split()
}


def stem_of(pod: str) -> str:
    """The name of a pod's controller: its own without the random end or the ordinal. Empty if it has neither."""
    if is_generated(pod):
        return pod[:-5].removesuffix("-")
    stem, _, ordinal = pod.rpartition("-")
    return stem if ordinal.isdecimal() else ""


def is_generated(pod: str) -> bool:
    """Whether no other pod has had this name. A long one is cut short before it gets its random end."""
    return bool(_GENERATED.search(pod) or _CUT_SHORT.fullmatch(pod))


def template_hash(replica_set: str) -> str | None:
    return found[1] if (found := _HASH.search(replica_set)) else None


def deployment_of(replica_set: str) -> str:
    return _HASH.sub("", replica_set)


def workload_of(namespace: str | None, pod: str | None, owner: str | None) -> str:
    """``namespace/Kind/name``. Pods whose owner is not known are grouped by their names, without the random end."""
    if owner:
        return f"{namespace}/" + _CRON_JOB_RUN.sub(r"\1-*", owner)
    return f"{namespace}/{_GENERATED.sub('-*', pod)}" if pod else "unnamed pods"


class PodName(NamedTuple):
    """What a user has asked about. A `name` that ends in ``*`` stands for all that begin so."""

    typed: str
    namespace: str | None
    name: str
    kinds: tuple[str, ...] = ()

    @property
    def may_be_pod(self) -> bool:
        return self.kinds in ((), ("Pod",)) and not self.name.endswith("*")

    @property
    def may_be_workload(self) -> bool:
        is_replica = is_generated(self.name) and template_hash(stem_of(self.name))
        return self.name.endswith("*") or not (self.kinds == ("Pod",) or is_replica)

    def may_mean(self, namespace: str | None, pod: str | None) -> bool:
        """Judge by the pod's name alone, in which a long one of its workload is cut short."""
        if not (pod and pod.startswith(self.name.removesuffix("*")[:57])):
            return False
        is_whole = self.name.endswith("*") or f"{pod}-".startswith(f"{self.name}-"[:58])
        return (is_whole or self._is_cut_from(pod)) and (namespace is None or self.namespace in (None, namespace))

    def is_start_of(self, namespace: str | None, pod: str | None, node: str | None) -> bool:
        """Whether this is the pod's name, cut off within its random end or before the node of a static pod."""
        return self.is_pod(namespace, self.name) and (pod == f"{self.name}-{node}" or self._is_cut_from(pod or ""))

    def _is_cut_from(self, pod: str) -> bool:
        return pod.startswith(self.name) and len(self.name) > len(_GENERATED.sub("", pod))

    def is_pod(self, namespace: str | None, pod: str | None) -> bool:
        return pod == self.name and self.namespace in (None, namespace) and self._seen_from(namespace).may_be_pod

    def is_workload_of(self, namespace: str | None, pod: str | None, owner: str | None) -> bool:
        if not pod or self.namespace not in (None, namespace) or not self.may_be_workload:
            return False
        if self.name.endswith("*"):
            return pod.startswith(self.name[:-1])
        kind, _, name = (owner or "").partition("/")
        if kind and (kinds := self._seen_from(namespace).kinds) and kind not in kinds:
            return False
        if kind:
            return self.name in (name, stem_of(pod)) or _CRON_JOB_RUN.sub(r"\1", f"{kind}/{name}") == f"Job/{self.name}"
        return pod.startswith(self.name) and bool(_OF_A_WORKLOAD.fullmatch(pod, len(self.name)))

    def _seen_from(self, namespace: str | None) -> PodName:
        """In ``jobs/web``, the first word may as well be a namespace."""
        return self._replace(kinds=()) if self.typed == f"{namespace}/{self.name}" else self


def read_names(given: object, option: str) -> list[PodName]:
    """Read ``web-0``, ``shop/web``, ``deploy/web``, ``shop/Deployment/web`` or ``web -n shop``, or several."""
    names = []
    for typed in lenient.string_list(given, option):
        flag = _NAMESPACE_FLAG.search(typed.lower())
        words = _NAMESPACE_FLAG.sub("", typed.lower()).split()
        words = ["/".join(words)] if len(words) == 2 and words[0] in _KINDS else words
        names += [_read_name(word, flag[1] if flag else None, option) for word in words or [typed]]
    return list(dict.fromkeys(names))


def _read_name(typed: str, namespace: str | None, option: str) -> PodName:
    *parts, name = typed.strip("/").split("/")
    kinds = _KINDS.get(parts[-1].partition(".")[0], ()) if parts else ()
    if kinds or len(parts) == 2:  # The owner may be of any operator's kind.
        parts.pop()
    namespace = parts.pop() if parts else namespace
    if parts or not _NAME.fullmatch(name) or not _NAME.fullmatch(namespace or "default") or "*" in (namespace or ""):
        raise lenient.invalid(option, typed, "is no name of a pod or a workload; write web-0, shop/web or deploy/web")
    return PodName(typed, namespace, name, kinds)
