"""What the kernel keeps for itself. The figures are cut from the /proc of a 2Gi lab machine on Linux 6.1."""

import pytest
from ansible_collections.headroom.eviction.plugins.module_utils._node import usage

KI, PAGE = 1024, 4096
MEMINFO = """\
MemTotal:        2027004 kB
MemFree:         1552784 kB
MemAvailable:    1709704 kB
Buffers:            5628 kB
Cached:           274832 kB
SwapCached:            0 kB
Active(file):     130332 kB
AnonPages:        111392 kB
SReclaimable:      17916 kB
SUnreclaim:        16248 kB
KernelStack:        2400 kB
PageTables:         2296 kB
HugePages_Total:       0
"""
ZONEINFO = """\
Node 0, zone      DMA
  pages free     3776
        min      85
        low      106
        managed  3840
        protection: (0, 1956, 1956, 1956, 1956)
    cpu: 0
              count: 0
    cpu: 1
              count: 0
Node 0, zone    DMA32
  pages free     384420
        min      11178
        low      13972
        managed  502911
        protection: (0, 0, 0, 0, 0)
    cpu: 0
              count: 1878
    cpu: 1
              count: 3857
Node 0, zone   Normal
  pages free     0
        min      0
        low      0
        managed  0
        protection: (0, 0, 0, 0, 0)
"""
MIN_FREE_KBYTES = 45056


def test_the_kernel_keeps_its_minimum_free_and_protects_the_lowest_zone():
    found = usage.kernel_memory(usage.sizes(MEMINFO), 0, ZONEINFO, PAGE)
    assert found["min_free"] == pytest.approx(MIN_FREE_KBYTES * KI + 1956 * PAGE, abs=PAGE)


def test_the_kernels_own_memory_is_at_least_what_it_lists_and_leaves_out_huge_pages():
    info, pages = usage.sizes(MEMINFO), 800 * KI * KI
    own = usage.kernel_memory(info, 0, ZONEINFO, PAGE)["unreclaimable"]
    listed = info["SUnreclaim"] + info["KernelStack"] + info["PageTables"]
    assert listed < own < 3 * listed
    with_pages = {**info, "MemFree": info["MemFree"] - pages}
    assert usage.kernel_memory(with_pages, pages, ZONEINFO, PAGE)["unreclaimable"] == own
