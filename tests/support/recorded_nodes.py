"""A stand-in for the series that Prometheus has scraped from the kubelet of a `SizedNode`."""

from support.sized_node import MI

HOUR, DAY = 3600, 24 * 3600
KUBELET, PODS = "/system.slice/kubelet.service", "/kubepods.slice"


def series_of(node, times, labels="", **more):
    """`more` gives `system`, `kube`, `pods` or `millicores` as a function of the time, on top of the node's own."""

    def over_time(name, usual):
        return [usual + more[name](time) for time in times] if name in more else [usual] * len(times)

    pods, kube = over_time("pods", node.pods[0]), over_time("kube", node.kube)
    root = list(map(sum, zip(pods, kube, over_time("system", node.system))))
    own, seconds = f'node="{node.name}"{labels}', [0.0]
    for earlier, later, millicores in zip(times, times[1:], over_time("millicores", node.millicores)):
        seconds.append(seconds[-1] + (later - earlier) * (500 + millicores) / 1000)
    yield f"machine_memory_bytes{{{own}}}", [(time, node.memory) for time in times]
    for cgroup, values, cache in (("/", root, node.cache), (PODS, pods, 0), (KUBELET, kube, 0)):
        yield f'container_memory_rss{{id="{cgroup}",{own}}}', zip(times, values)
        working_set = [value + cache for value in values] if cache else values
        yield f'container_memory_working_set_bytes{{id="{cgroup}",{own}}}', zip(times, working_set)
    for cgroup, values in (("/", seconds), (PODS, [(time - times[0]) / 2 for time in times])):
        yield f'container_cpu_usage_seconds_total{{cpu="total",id="{cgroup}",{own}}}', zip(times, values)


def during(start, seconds, mebibytes):
    return lambda time: mebibytes * MI if start <= time < start + seconds else 0
