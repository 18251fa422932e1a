"""Runs the real engine on the simulated cluster, in virtual time. Runs take turns at every request and every sleep."""

import json
import random
import time
from contextlib import ExitStack, contextmanager, suppress
from types import SimpleNamespace
from unittest import mock

from ansible_collections.headroom.eviction.plugins.plugin_utils._drills import runner
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s import access, failures, parallel, task
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.api import Api
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet import change, inspection
from ansible_collections.headroom.eviction.plugins.plugin_utils._roles import jobs
from ansible_collections.headroom.eviction.plugins.plugin_utils._rollout import checks, engine, planning, records
from ansible_collections.headroom.eviction.plugins.plugin_utils._rollout.features import Features
from ansible_collections.headroom.eviction.plugins.plugin_utils._rollout.model.run import is_halted
from ansible_collections.headroom.eviction.plugins.plugin_utils._rollout.node_update import NodeUpdate
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from support.fleet_simulation.cluster import Cluster
from support.fleet_simulation.hosts import Hosts
from support.hosts import host
from support.simulation.clock import Clock, Program

REQUEST_SECONDS, RESTART_SECONDS, TASK_SECONDS = 0.05, 4, 20


class SimulatedApi(Api):
    def __init__(self, world):
        self.cluster, self._world = access.Cluster("https://simulated"), world

    def request(self, method, path, body=None, *, query=None, **_how):
        self._world.clock.spend(REQUEST_SECONDS)
        given = {key: value for key, value in (query or {}).items() if value is not None}
        status, answer = self._world.cluster.handle(method, path, given, json.loads(json.dumps(body)))
        if method != "GET":
            self._world.look()
        if status >= 300:
            raise failures.refusal(
                self.host, method, path, status, json.dumps(answer).encode(), signed=True, watch=False
            )
        return json.loads(json.dumps(answer))

    def watch(self, path, deadline, query=None):
        """An evicted pod is gone at once, so the first list tells all."""
        yield from (("ADDED", item) for item in self.items(path, query))
        yield "SYNCED", {}


class InlinePool:
    """Stands in for a pool of threads, so that a seed always gives the same run."""

    def __init__(self, _threads):
        self.map = map

    def shutdown(self, **_how):
        pass


class World:
    def __init__(self):
        self.clock, self.cluster = Clock(), Cluster(start_seconds=6, lease_seconds=10)
        self.hosts, self.runs = Hosts(self.cluster, pressure_seconds=12), []
        #: By node, the runs that are working on it, and whether each has drained it for that.
        self.in_use = {}
        #: Called after every write, and every second.
        self.look = lambda: None

    @classmethod
    @contextmanager
    def running(cls, seed=0):
        world, state = cls(), random.getstate()
        patches = [
            (time, "time", world.clock.time),
            (time, "monotonic", world.clock.time),
            (time, "sleep", world.clock.sleep),
        ]
        patches += [
            (parallel, "ThreadPoolExecutor", InlinePool),
            (task, "connect", lambda *_access: SimulatedApi(world)),
        ]
        patches += [
            (change, "run", world._on_node("kubelet_eviction")),
            (inspection, "run", world._on_node("kubelet_eviction_info")),
        ]
        patches.append((runner, "check", lambda own: world._on_node("eviction_check")(own, None, own.params["node"])))
        with ExitStack() as stack:
            for patch in patches:
                stack.enter_context(mock.patch.object(*patch))
            random.seed(seed)
            try:
                yield world
            finally:
                for run in world.runs:
                    run.cancel()
                random.setstate(state)

    def start(self, playbook, hosts=None, tasks=None, check=False, launch=None, **variables):
        """`hosts` is a list of names, or their own variables by name. `tasks` are those of role maintenance."""
        hosts = hosts if isinstance(hosts, dict) else {name: {} for name in hosts or self.cluster.nodes}
        run = SimulatedRun(
            self, playbook, {name: {**variables, **own} for name, own in hosts.items()}, tasks, check, launch
        )
        self.runs.append(run)
        return run

    def run(self, *arguments, **variables):
        return self.start(*arguments, **variables).wait()

    def until(self, condition, seconds=20_000):
        for _second in range(seconds):
            if condition():
                return
            self.clock.spend(1)
            self.cluster.settle()
            self.look()
        raise AssertionError("The simulation did not get there.")

    def pass_time(self, seconds):
        end = time.time() + seconds
        self.until(lambda: time.time() >= end)

    @contextmanager
    def using(self, node, is_drained):
        entry = SimpleNamespace(is_drained=is_drained)
        self.in_use.setdefault(node, []).append(entry)
        try:
            self.look()
            yield
        finally:
            self.in_use[node] = [each for each in self.in_use[node] if each is not entry]

    def _on_node(self, module):
        def call(own, _step, name):
            self.clock.spend(1)
            result = self.hosts.call(module, name, own.params, own.check_mode)
            if not own.check_mode and (result.get("restarted") or module == "eviction_check"):
                with self.using(name, is_drained=False):
                    self.clock.spend(RESTART_SECONDS)
            if result.get("failed"):
                details = {key: value for key, value in result.items() if key not in ("failed", "code", "msg")}
                raise EvictionError(result["code"], result["msg"], **details)
            return result

        return call


class SimulatedRun:
    """Stands in for ansible-playbook, and takes the engine's steps as the playbooks and role maintenance do."""

    def __init__(self, world, playbook, variables, tasks, check, launch):
        self.world, self.playbook, self.variables, self._tasks, self._check = world, playbook, variables, tasks, check
        self.holder = f"run{len(world.runs)}"
        self.launch, self.began = launch or self.holder, time.time()
        self.outcomes, self.plan, self.warnings, self.shown, self.cancelled = None, None, [], [], False
        self._programs, self._beats = [], False
        self._main = self._spawn(self._work)

    @property
    def is_over(self):
        return self._main.finished

    @property
    def ok(self):
        return self.outcomes is not None and not self.codes and not self.plan["failure"]

    @property
    def codes(self):
        return {name: outcome["code"] for name, outcome in self.outcomes.items() if "code" in outcome}

    @property
    def states(self):
        return {name: outcome["state"] for name, outcome in self.outcomes.items()}

    def wait(self):
        self.world.until(lambda: self.is_over)
        return self

    def cancel(self):
        self.cancelled = not self.is_over
        for program in self._programs:
            program.kill()

    def _spawn(self, work):
        self._programs.append(program := Program(work))
        self.world.clock.after(0, program.resume)
        return program

    def _features(self, name):
        own = task.Task({}, self._check, {}, self.warnings.append)
        return Features(own, name, None, True, lambda _module: {}, self.shown.append, self._keep_alive)

    def _keep_alive(self, holder):
        def beat():
            while not self.is_over:
                time.sleep(records.RENEW_SECONDS)
                with suppress(EvictionError):
                    records.Records(SimulatedApi(self.world), holder).renew()

        if not self._beats:
            self._beats = True
            self._spawn(beat)

    def _together(self, work, names):
        done = {}
        programs = [self._spawn(lambda name=name: done.update({name: work(name)})) for name in names]
        while not all(program.finished for program in programs):
            time.sleep(1)
        return {name: done[name] for name in names}

    def _work(self):
        shared = {"maintenance_owner": "maintenance", "groups": {"all": list(self.variables)}}
        hosts = [host(name, **{**shared, **own}) for name, own in self.variables.items()]
        run = jobs.new_run(self.playbook, hosts[0], list(self.variables))
        size = hosts[0].get("eviction_batch_size", "")
        run.update(holder=self.holder, launch=self.launch, batch_size=str(size))
        jobs.add_jobs(run, self._features("").task, hosts)
        checked = {name: checks.check_host(self._features(name), run["jobs"][name]) for name in run["visit"]}
        if self.playbook == "maintenance":
            self._maintain(run, checked)
        else:
            self.plan, self.outcomes = engine.drive(self._features, run, checked, self._together)

    def _maintain(self, run, checked):
        self.plan = planning.make_plan(self._features(""), run, checked)
        outcomes = engine.merged(self.plan)

        def maintain(name):
            turn = self.plan["turns"][name]
            if "code" in (outcome := NodeUpdate(self._features(name), turn).begin()):
                return outcome
            with self.world.using(name, is_drained=True):
                time.sleep(TASK_SECONDS)
                if self._tasks and self._tasks(name) is False:
                    return {"state": "failed", "code": "tasks_failed", "msg": ""}
            return NodeUpdate(self._features(name), turn).end()

        for batch in self.plan["batches"]:  # Ansible goes on with the other hosts, whatever has failed.
            outcomes |= self._together(maintain, batch["hosts"])
        self.outcomes = outcomes
        assert is_halted(run, outcomes) or all(each["state"] != "pending" for each in outcomes.values())
