"""A stand-in for time: one virtual clock, and background programs that run only while the foreground sleeps."""

import heapq
import itertools
import threading

from support.simulation.faults import Killed

BOOTED = 1_780_000_000.0


class Clock:
    def __init__(self):
        self.uptime = 1000.0
        #: The least that a sleep lasts, as on a busy machine, and twice that in the background. It spares polling.
        self.shortest_sleep = 0.5
        self._timers, self._order = [], itertools.count()
        self._advancing = threading.RLock()

    def time(self):
        return BOOTED + self.uptime

    def after(self, seconds, action):
        heapq.heappush(self._timers, (self.uptime + seconds, next(self._order), action))

    def sleep(self, seconds):
        """What `time.sleep` does."""
        in_background = isinstance(threading.current_thread(), Program)
        self.spend(max(seconds, self.shortest_sleep * (2 if in_background else 1)))

    def spend(self, seconds):
        """Let exactly this much time pass for the caller."""
        if isinstance(program := threading.current_thread(), Program):
            self.after(seconds, program.resume)
            program.pause()
            return
        with self._advancing:
            until = self.uptime + seconds
            while self._timers and self._timers[0][0] <= until:
                due, _order, action = heapq.heappop(self._timers)
                self.uptime = max(self.uptime, due)
                action()
            self.uptime = max(self.uptime, until)


class Program(threading.Thread):
    """A background process. It and its caller take turns, so a run is the same every time."""

    def __init__(self, work):
        super().__init__(daemon=True)
        self._work, self._failure = work, None
        self._my_turn, self._their_turn = threading.Lock(), threading.Lock()
        self._my_turn.acquire()
        self._their_turn.acquire()
        self.killed = self.finished = False
        self.start()

    def run(self):
        self._my_turn.acquire()
        try:
            if not self.killed:
                self._work()
        except Killed:
            pass
        except BaseException as error:  # a fault of the simulation, raised again in the test's own thread
            self._failure = error
        self.finished = True
        self._their_turn.release()

    def resume(self):
        if not self.finished:
            self._my_turn.release()
            self._their_turn.acquire()
            if self._failure:
                raise self._failure

    def pause(self):
        if not self.killed:
            self._their_turn.release()
            self._my_turn.acquire()
        if self.killed:
            raise Killed

    def kill(self):
        self.killed = True
        if self is threading.current_thread():
            raise Killed
        self.resume()
