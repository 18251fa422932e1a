"""What counts as the daemons' memory, and as growth, beside slab, page cache and tmpfs."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._history.model.nodes import node_now
from ansible_collections.headroom.eviction.plugins.plugin_utils._sizing.model.sample import reading_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._sizing.model.usage import NEEDED_CACHE, usage_of
from support.sized_node import GI, MI, SizedNode, memory_of, sized

BY_API_AND_HOST = pytest.mark.parametrize("kernel", [None, 100 * MI])


def daemons(sample):
    usage = usage_of(sample)
    return usage["kube_memory"], usage["system_memory"]


@BY_API_AND_HOST
@pytest.mark.parametrize("slab", [0, 113 * MI, 400 * MI, 3 * GI])
def test_the_pods_slab_takes_nothing_from_the_daemons(kernel, slab):
    assert daemons(SizedNode(kernel=kernel, slab=slab).sample()) == (150 * MI, 250 * MI)


@pytest.mark.parametrize("other", [{"slab": 3 * GI}, {"cache": 3 * GI}])
def test_the_history_advises_by_what_the_daemons_hold(other):
    node = SizedNode(**other)
    assert node_now(node.configz(), node.summary()).daemons == 400 * MI


def test_the_daemons_own_cgroups_count_where_the_kubelet_reports_less():
    sample = SizedNode(kernel=100 * MI, slab=GI).sample()
    sample.daemons = [{**each, "used": 600 * MI, "cache": 100 * MI, "peak": 600 * MI} for each in sample.daemons]
    assert daemons(sample) == (600 * MI, 600 * MI)


@BY_API_AND_HOST
@pytest.mark.parametrize("where", ["cache", "own_cache"])
@pytest.mark.parametrize(("cache", "counted"), [(60 * MI, 60 * MI), (10 * GI, NEEDED_CACHE)])
def test_page_cache_counts_only_as_far_as_daemons_need_it(kernel, where, cache, counted):
    assert daemons(SizedNode(memory=64 * GI, kernel=kernel, **{where: cache}).sample())[1] == 250 * MI + counted


def test_page_cache_that_fills_is_neither_growth_nor_a_peak():
    sample = SizedNode().sample()
    sample.readings[30] = reading_of(SizedNode(cache=4 * GI).summary(30), sample.settings)
    assert (usage_of(sample)["growth"], daemons(sample)) == (0, (150 * MI, 250 * MI))


@BY_API_AND_HOST
def test_files_in_tmpfs_do_not_lose_their_reservation_as_page_cache(kernel):
    node = SizedNode(kernel=kernel, shared=2 * GI, config={"systemReserved": {"memory": "2500Mi"}})
    assert memory_of(sized(node))[2] >= 2500 * MI


def test_a_root_cgroup_without_statistics_is_measured_by_its_working_set():
    node = SizedNode(pods=(GI,))
    sample, summary = node.sample(), node.summary()
    summary["node"]["memory"]["rssBytes"] = 0
    sample.readings = [reading_of(summary, sample.settings)]
    assert daemons(sample) == (150 * MI, 250 * MI)
