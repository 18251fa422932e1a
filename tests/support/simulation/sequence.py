"""Takes steps on a node, keeps an account of what was asked, and holds the node to the invariants after each."""

import math
from collections import Counter
from typing import NamedTuple

from support.simulation import invariants
from support.simulation.edits import EDITS, Operator
from support.simulation.invariants import State, Trial, Violation, asked
from support.simulation.steps import SETTINGS, Step

MI = 2**20
LONG_TRIAL = 36000
MOST_PODS = 4
#: Beyond `timeout`, how long a node waits for a lost controller.
CONFIRM_MARGIN = 10
_MEDDLING = ("edit", "label", "pod", "pod_gone")


class Pod(NamedTuple):
    identity: tuple
    memory: int
    needs: dict


class Sequence:
    def __init__(self, driver):
        self.driver, self.operator, self.counts = driver, Operator(driver), Counter()
        self.kubelet, self.state = driver.kubelet(), State({}, {})
        self.own = invariants.in_force(self.kubelet)
        self.pods, self.labels, self.taken = {}, {}, []
        self._trial_disturbed = False
        #: A module that was killed cannot clear up, and a held restart leaves a note. The next `absent` must.
        self._untidy = False

    def run(self, steps):
        """Take the steps, then remove all that is ours. Returns the counts by kind of step and outcome."""
        for step in steps:
            self.take(step)
        if self.take(Step("absent", {})) not in ("restarted", "written", "unchanged"):
            while self.pods:
                self.take(Step("pod_gone", {"which": 0}))
            for kind in ("take_back", "operator_restart", "absent"):
                self.take(Step(kind, {}))
        invariants.same_files("absent leaves only the foreign edits", self.operator.files, self.driver.files())
        return self.counts

    def take(self, step):
        needed = self.driver.step_seconds if step.kind in _MEDDLING else LONG_TRIAL / 10
        if step.kind != "expiry" and self._trial_left() < needed:
            self.take(Step("expiry", {}))
        self.taken.append(step)
        outcome = getattr(self, f"_{step.kind}")(**step.given)
        self.counts[step.kind, outcome] += 1
        return outcome

    def _trial_left(self):
        return self.state.trial.ends - self.driver.now() if self.state.trial else math.inf

    def _look(self, *allowed, patience=0, may_restart=True):
        """Hold the node to the invariants, and note which of the allowed states it is in. True if it restarted."""
        deadline = self.driver.now() + patience
        while True:
            undo_is_active, kubelet = self.driver.undo_is_active(), self.driver.kubelet()
            if kubelet is None:
                raise Violation("the kubelet runs", "it does not come up, or does not answer")
            invariants.no_pod_is_lost({name: pod.identity for name, pod in self.pods.items()}, self.driver.pods())
            try:
                state = invariants.only_what_was_asked(self.own, kubelet, undo_is_active, allowed)
                break
            except Violation:
                if self.driver.now() >= deadline:
                    raise
                self.driver.sleep(1)
        restarted = kubelet.pid != self.kubelet.pid
        if restarted and not may_restart:
            raise Violation("nothing restarts the kubelet without cause", "it has a new process")
        self._untidy |= state.held
        if state == State({}, {}):
            self._same_files("without settings of ours, no trace is left", self.operator.files)
        self.state, self.kubelet = state, kubelet
        return restarted

    def _same_files(self, invariant, expected):
        invariants.same_files(invariant, expected, self.driver.files(), but_for_bookkeeping=self._untidy)

    def _await_undo(self, seconds):
        deadline = self.driver.now() + seconds
        while self.driver.undo_is_active() and self.driver.now() < deadline:
            self.driver.sleep(1)

    def _mismatched(self):
        return [name for name, pod in self.pods.items() if not pod.needs.items() <= self.labels.items()]

    def _fits(self, ours, more=0):
        """With a margin for the hard threshold. No size in the steps comes near it."""
        reserved = sum(int(ours.get((field, "memory"), "0Mi")[:-2]) for field in ("kubeReserved", "systemReserved"))
        return more + sum(pod.memory for pod in self.pods.values()) + (reserved + 310) * MI <= self.driver.memory

    # Tasks.

    def _apply(self, options, fault=None, check=False):
        options, old, files = self._in_amounts(options), self.state, self.driver.files()
        timeout = self.driver.short_timeout if fault and fault.kind in ("killed", "hangup") else self.driver.timeout
        result = self.driver.run("kubelet_eviction", {**options, "timeout": timeout}, check, fault)
        new = self._outcomes(options, result["last_step_began"] if result else self.driver.now())
        self._untidy |= result is None and fault.kind == "hangup"
        if result is None or (fault and result["failed"]):
            self._await_undo(0 if result else timeout + CONFIRM_MARGIN + self.driver.step_seconds)
            # A node that undoes a change restarts on its files, so a restart that it had held back happens then.
            undone = [old, old._replace(running=old.written)]
            if old.trial and result is None:  # Left alone in the middle of a trial, the node may end that too.
                undone += [State(old.trial.before, old.trial.before), State(old.trial.before, old.running)]
            done = new if result is None or result["changed"] else []
            allowed = [*undone, *done] if self.driver.files() == files else [*done, *undone]
            self._look(*allowed, patience=self.driver.timeout)
            if self.state == old and not old.held:
                self._same_files("a failed change leaves nothing behind", files)
            return result["code"] if result else "undone" if self.state in undone else "completed"
        if result["failed"] or check:
            self._look(old, may_restart=False)
            invariants.same_files("check mode and a refusal change nothing", files, self.driver.files())
            if result["failed"] and self._is_harmless(options, new[0]):
                raise Violation("a harmless change goes through", f"{result['code']}: {result['msg']}")
            return f"refused, {result['code']}" if result["failed"] else "passed"
        self._untidy &= options.get("state") != "absent"
        try:
            restarted = self._look(*new, patience=0 if new[0].trial else self.driver.step_seconds)
        except Violation:
            if not new[0].trial or self.driver.now() < new[0].trial.ends:
                raise
            # The trial may have ended by right. Whatever else is wrong is still wrong after its expiry.
            self.state, self._trial_disturbed = new[0], old.held
            self.take(Step("expiry", {}))
            return "over before it was seen"
        touched = restarted or self.driver.files() != files or self.state.trial != old.trial
        if (result["changed"], result["restarted"]) != (touched, restarted):
            raise Violation("the result is true", f"changed: {result['changed']}, restarted: {result['restarted']}")
        if self.state.trial != old.trial:
            self._trial_disturbed = old.held
        return "restarted" if restarted else "written" if touched else "unchanged"

    def _in_amounts(self, value):
        if isinstance(value, dict):
            return {key: self._in_amounts(each) for key, each in value.items()}
        return f"{int(value * self.driver.memory / MI) | 1}Mi" if isinstance(value, float) else value

    def _outcomes(self, options, confirmed):
        """The states in which a successful task may leave the node."""
        old, wanted, wish = self.state, asked(options), options.get("state", "present")
        if wish != "present":
            target = {} if wish == "absent" else old.trial.before if old.trial else old.written
            return [State(target, target)]
        target = wanted if options.get("exclusive") else {**old.written, **wanted}
        if old.trial:
            keeps = "revert_after" not in options and asked(old.trial.options).items() <= wanted.items()
            return [State(target, target, None if keeps else old.trial)]
        trial = None
        if "revert_after" in options and target != old.written:
            trial = Trial(old.written, options, confirmed + options["revert_after"])
        states = [State(target, target, trial)]
        if old.held and not options.get("exclusive") and wanted.items() <= old.running.items():
            states.append(State(target, old.running, trial))
        return states

    def _is_harmless(self, options, new):
        if self.operator.unread or self._mismatched() or not self._fits(new.running):
            return False
        if options.get("write_to") == "drop_in" and not self.driver.has_drop_ins:
            return False
        return "state" in options or not (self.state.held or (self.state.trial and new.written != self.state.written))

    _exclusive = _failed_write = _killed = _apply

    def _check(self, options):
        return self._apply(options, check=True)

    def _absent(self):
        return self._apply({"state": "absent"})

    def _no_trial(self):
        return self._apply({"state": "no_trial"})

    def _trial(self, options, lasts=None):
        """A trial that `lasts` for so many steps is left to expire."""
        seconds = LONG_TRIAL if lasts is None else (lasts + 1) * self.driver.step_seconds
        return self._apply({**options, "revert_after": seconds})

    def _keep(self):
        if not self.state.trial:
            return "nothing to do"
        return self._apply({name: each for name, each in self.state.trial.options.items() if name != "revert_after"})

    def _read(self):
        files = self.driver.files()
        result = self.driver.run("kubelet_eviction_info", {"timeout": self.driver.timeout})
        self._look(self.state, may_restart=False)
        invariants.same_files("reading changes nothing", files, self.driver.files())
        if result["failed"] and not self.operator.unread:
            raise Violation("a sound node can be read", result["msg"])
        if self.state.held and not result["failed"] and not (result["pending_restart"] and result["findings"]):
            raise Violation("a restart that was held back is reported", f"the findings are {result['findings']}")
        return result["code"] if result["failed"] else "passed"

    def _expiry(self):
        """The node is alone. It may hold back the restart only if something has happened since the trial began."""
        if self._trial_left() > LONG_TRIAL / 10:
            return "nothing to do"
        self._await_undo(max(self._trial_left(), 0) + self.driver.timeout)
        before = self.state.trial.before
        has_cause = self._trial_disturbed or self.operator.unread or self._mismatched()
        held = [State(before, self.state.running)] if has_cause else []
        restarted = self._look(State(before, before), *held, patience=self.driver.step_seconds)
        return "restarted" if restarted else "restart held back"

    # What others do.

    def _meddled(self, outcome):
        try:
            self._look(self.state, may_restart=False)
        except Violation:
            if self._trial_left() > 0:
                raise
            self.take(Step("expiry", {}))
        return outcome

    def _edit(self, name):
        if not self.operator.toggle(name):
            return "nothing to do"
        self._trial_disturbed |= not name.startswith("comment at")
        return self._meddled(EDITS[name].effect)

    def _take_back(self):
        had_any = bool(self.operator.unread)
        self.operator.take_back(("unread", "fatal"))
        return self._meddled("done" if had_any else "nothing to do")

    def _operator_restart(self):
        """A careful operator, who first mends what is fatal and moves the pods that would not survive."""
        self.operator.take_back(("fatal",))
        self._delete(self._mismatched() if self._fits(self.state.written) else self.pods)
        self.operator.restart_kubelet()
        self._trial_disturbed = True
        if kubelet := self.driver.kubelet():
            # Their edits are now the node's own values. Ours cannot become that.
            settable = {key for name, (_field, values) in SETTINGS.items() for x in values for key in asked({name: x})}
            settable |= {("evictionSoftGracePeriod", key[1]) for key in settable if key[0] == "evictionSoft"}
            theirs = {key: value for key, value in invariants.in_force(kubelet).items() if key not in settable}
            self.own = {**theirs, **{key: value for key, value in self.own.items() if key in settable}}
        self._look(self.state._replace(running=self.state.written))
        return "done"

    def _label(self, key, value):
        self.driver.label(key, value)
        self.labels[key] = value
        return self._meddled("a pod no longer matches" if self._mismatched() else "done")

    def _pod(self, share, needs, by):
        """As the scheduler would, bind only what fits and matches."""
        memory, name = int(share * self.driver.memory), f"pod-{len(self.taken)}"
        needs = {needs: self.labels[needs]} if self.labels.get(needs) else {}
        if len(self.pods) >= MOST_PODS:
            self._delete([next(iter(self.pods))])
        if not self._fits(self.state.running, memory):
            return "nothing to do"
        terms = [{"matchExpressions": [{"key": x, "operator": "In", "values": [y]}]} for x, y in needs.items()]
        affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}
        spec = {} if not needs else {"nodeSelector": needs} if by == "selector" else {"affinity": affinity}
        self.driver.create_pod(name, {"requests": {"memory": str(memory)}} if memory else None, **spec)
        (pod,) = (each for each in self.driver.pods() if each["metadata"]["name"] == name)
        assert pod["status"]["phase"] == "Running", pod["status"]
        self.pods[name], self._trial_disturbed = Pod(invariants.identity(pod), memory, needs), True
        return self._meddled("done")

    def _pod_gone(self, which):
        if not self.pods:
            return "nothing to do"
        self._delete([list(self.pods)[which % len(self.pods)]])
        return self._meddled("done")

    def _delete(self, names):
        for name in list(names):
            self.driver.delete_pod(name)
            del self.pods[name]
