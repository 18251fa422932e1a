"""The history on a terminal and as a page."""

import random
import re

from ansible_collections.headroom.eviction.plugins.plugin_utils._document.page import render_page
from ansible_collections.headroom.eviction.plugins.plugin_utils._document.terminal import render_terminal
from ansible_collections.headroom.eviction.plugins.plugin_utils._history.model.document import document_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._history.model.timeline import timeline_of
from support.stopped_pods import at, event, failed, history, killing, low


def text(result):
    return render_terminal(document_of(result, {}))


def storm():
    chance = random.Random(1)
    for number in range(5000):
        name = f"app{number % 40}-6d4cf56db6-{''.join(chance.choices('bcdfghjk2456789', k=5))}"
        yield event(name, "Evicted", low("900Mi"), 100 + number // 2, node=f"node-{number % 200}", uid=str(number))


def test_a_storm_reads_as_a_few_lines_and_a_small_page():
    result = history(*storm())
    assert [result["summary"][key] for key in ("total", "workloads", "nodes")] == [5000, 40, 200]
    assert result["workloads"][0]["name"] == "shop/app0-*"
    assert len(text(result).splitlines()) <= 14
    assert len(render_page(document_of(result, {}))) < 600_000
    lanes = [row.cells for row in timeline_of(result["evictions"]).rows]
    assert (len(lanes), lanes[-1][0], sum(int(cells[2]) for cells in lanes)) == (31, "170 other nodes", 5000)
    assert all(0 <= span.start < 1 for cells in lanes for span in cells[3].spans)


def test_the_culprit_is_not_lost_among_its_victims():
    victims = [failed(f"app{number}", low("20Mi")) for number in range(9)]
    assert "shop/hog (1): Container main used" in text(history(*victims, failed("hog", low("900Mi"))))


def test_drills_are_counted_and_our_own_drain_takes_one_row():
    drained = [
        event(f"app{number}", "EvictedByDrain", source={"component": "headroom.eviction"}) for number in range(9)
    ]
    lines = text(history(*drained, event("drill-0a1b2c3d-hog", "Evicted", low("900Mi")))).splitlines()
    assert len(lines) == 5
    assert "and 8 more" in lines[1]
    assert "1 of the listed were probes of drills" in lines[3]


def test_one_pod_that_stops_twice_is_not_two_pods():
    assert "shop/p (2 times)" in text(history(killing("p", uid="1"), killing("p", 900, uid="2")))


def test_advice_with_nothing_to_change_comes_last():
    drained = [event(name, "EvictedByDrain", by="headroom.eviction") for name in "ab"]
    said = text(history(*drained, killing("p", message="Container main failed liveness probe")))
    assert said.index("failed its probe") < said.index("Nothing needs to change")


def test_one_pod_takes_a_few_lines_however_much_is_known():
    noise = [event("p", f"Reason{number}", by="acme") for number in range(30)]
    lines = text(history(killing("p"), *noise, asked="p")).splitlines()
    assert len(lines) <= 7
    assert lines[-1] == "Summary of explain: shop/p: stopped, last termination unknown."


def test_hostile_words_stay_text():
    hostile = '"><img src=x onerror=alert(1)>{{ 7*7 }}\x1b[2J'
    result = history(event(hostile, "Evicted", hostile, node=hostile))
    page = render_page(document_of(result, {}))
    assert not re.search("<img|\x1b", page)
    assert "\x1b" not in text(result)
    assert "&gt;&lt;img src=x onerror=alert(1)&gt;{{ 7*7 }}" in page


def test_a_quiet_history_says_what_it_could_not_see():
    assert f"Events go back to {at(3600)}, and no journal was read." in text(history())
