---
no_policy_fits:
  meaning: >-
    No policy withstands the rate and leaves pods their share, or none suits all the pool's nodes. The playbook fails
    with it after it has written the rest, and the module only reports it.
  remedy: >-
    Give the rate that the message names as `recommend_surge_rate`, lower `recommend_min_allocatable`, or divide the
    pool.
not_measurable:
  meaning: >-
    A node cannot be measured, like one that does not run Linux, and is left out.
  remedy: >-
    Leave it out of the chosen hosts.
sample_too_short:
  meaning: >-
    The sample has under ten minutes or ten different readings, so it is not `trusted` and lowers nothing.
  remedy: >-
    Raise `recommend_period`.
pool_idle:
  meaning: >-
    Pods use or request a fifth of the memory on no node, or on only one of three or more. The daemons grow with the
    pods, so the sample is not `trusted`.
  remedy: >-
    Measure again in the pool's busiest hour.
sample_incomplete:
  meaning: >-
    Half of the pool or more gave no sample, the history could not be read, or Prometheus has long gaps, so the sample
    is not `trusted`.
  remedy: >-
    Repair the nodes or the permission, and measure again.
too_few_nodes:
  meaning: >-
    A pool of one or two nodes has an outlier in a measurement, or a single node's daemons hold over 3Gi, so the sample
    is not `trusted`.
  remedy: >-
    Look at that node's daemons, or measure more nodes.
hosts_not_read:
  meaning: >-
    Some hosts were not read, so the kernel's part is an estimate. This only informs.
  remedy: >-
    Let the playbook log in as root for a closer fit.
pods_not_read:
  meaning: >-
    The pods could not be listed, so it is unknown which would no longer fit. This only informs.
  remedy: >-
    Grant `list` on `pods`.
history_not_read:
  meaning: >-
    Earlier evictions and OOM kills could not be read, so they do not count.
  remedy: >-
    Grant `list` on `pods` and `events`.
node_outlier:
  meaning: >-
    A node stands far above the rest of its pool, and is left out of one value. This only informs.
  remedy: >-
    Find out why, or give it a pool of its own.
file_kept:
  meaning: >-
    `POOL.yml` was edited or written by someone else, so the new policy is in `POOL.yml.new`.
  remedy: >-
    Compare the two, and keep one.
allocatable_below_minimum:
  meaning: >-
    Pods keep less than `recommend_min_allocatable`, because present values are not lowered. This only informs.
  remedy: >-
    Measure a busy pool for long enough that the sample is trusted.
mixed_sizes:
  meaning: >-
    The largest node has over twice the memory of the smallest. This only informs.
  remedy: >-
    Divide the pool by size for a closer fit.
margin_reduced:
  meaning: >-
    The margin gave way so that pods keep their share. This only informs.
  remedy: >-
    Use larger nodes, or lower `recommend_min_allocatable`.
cache_not_reserved:
  meaning: >-
    The room for the daemons' page cache gave way so that pods keep their share. This only informs.
  remedy: >-
    Use larger nodes, or lower `recommend_min_allocatable`.
faster_than_asked:
  meaning: >-
    Memory grew faster during the sample than the rate that you gave. This only informs.
  remedy: >-
    Raise `recommend_surge_rate`, or give that workload a memory limit.
oom_in_history:
  meaning: >-
    The kernel has acted before the kubelet in this pool. This only informs.
  remedy: >-
    Apply the policy, and prove it with the drill `surge`.
image_gc_starts:
  meaning: >-
    Unused images would be deleted as soon as the policy is applied. This only informs.
  remedy: >-
    Expect them to be pulled again when they are next needed.
history_has_gaps:
  meaning: >-
    Prometheus has no data of some nodes for a part of the period, so a peak may be unseen. This only informs.
  remedy: >-
    Choose a `recommend_period` that begins after the gap, or accept that the other nodes speak for that time.
prometheus_unreachable:
  meaning: >-
    No connection to Prometheus could be made, or its certificate is not trusted.
  remedy: >-
    Check `url` and `ca_cert` of [`eviction_prometheus`](sizing.md#from-prometheus), and that the controller can reach it.
prometheus_forbidden:
  meaning: >-
    Prometheus, or a proxy in front of it, refused the credentials.
  remedy: >-
    Give `eviction_prometheus` a `token`, or a `username` and a `password`, that may run queries.
prometheus_timeout:
  meaning: >-
    The queries were not all answered in time.
  remedy: >-
    Ask for a shorter period or fewer nodes or namespaces, or raise `timeout` of `eviction_prometheus`.
prometheus_error:
  meaning: >-
    The answer was an error, a web page, or only a part of the data, or several clusters have nodes of these names.
  remedy: >-
    Read what the message quotes. The `url` is the one before `/api/v1`, and must lead to no login page. `labels` choose a cluster.
prometheus_empty:
  meaning: >-
    Prometheus has none of the series that are needed, for any of the nodes or pods.
  remedy: >-
    Change the setting that the message names, and check the `labels` of `eviction_prometheus`.
