---
duplicate_node:
  meaning: >-
    Two inventory sources have different Nodes of one name. In an audit, two hosts claim the same Node and only the
    first was taken for it, which is an error and leaves the other unread.
  remedy: >-
    Give each cluster an inventory of its own, and each Node one host.
several_clusters:
  meaning: >-
    The hosts of a run differ in `eviction_cluster`, so they belong to several clusters.
  remedy: >-
    Run once for each cluster, choosing its hosts with `eviction_hosts`.
