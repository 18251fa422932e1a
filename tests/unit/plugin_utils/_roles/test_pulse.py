import queue

from ansible_collections.headroom.eviction.plugins.plugin_utils._roles import pulse


def test_a_silent_task_keeps_saying_that_it_is_alive_and_a_short_one_says_nothing(monkeypatch):
    said = queue.Queue()
    with pulse.Pulse(said.put, "a"):
        pass
    assert said.empty()
    monkeypatch.setattr(pulse, "FIRST_SECONDS", 0)
    monkeypatch.setattr(pulse, "LATER_SECONDS", 0.001)
    with pulse.Pulse(said.put, "a"):
        assert {said.get(timeout=60) for _ in range(2)} == {"Still working on a, after 0 min."}
