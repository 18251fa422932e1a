---
argument_specs:
  main:
    short_description: Recommend each pool's thresholds and reservations from what its nodes really use
    version_added: 0.2.0
    description:
      - Read-only. Prints each pool's C(eviction_policy), with the reasons for its values and what it would cost.
      - The policy keeps the taints, koordlet's settings and all else of the hosts' present one that is not sized.
      - Registers the result of M(headroom.eviction.eviction_sizing_info) as C(recommend_report), and publishes the
        policies as C(eviction_recommend) with M(ansible.builtin.set_stats).
      - C(eviction_report_host) names a host that gets the files in place of the controller.
    options:
      recommend_period:
        description:
          - How long to sample. Empty for 10 minutes, and a shorter sample is not trusted.
          - With C(eviction_prometheus) it is the time before now, and empty for 14 days.
        type: str
      recommend_interval:
        description: The time between two readings of a kubelet.
        type: str
        default: 10s
      recommend_since:
        description: From when evictions and OOM kills count, as a length of time or a moment in UTC.
        type: str
        default: 24h
      recommend_surge_rate:
        description:
          - The growth of memory to withstand, as a quantity a second such as V(20Mi). Empty to take it from the sample.
          - It may differ from pool to pool. Within a pool, the highest counts.
        type: str
      recommend_margin:
        description: The percentage that is added to each measurement.
        type: str
        default: 20
      recommend_min_allocatable:
        description: The least percentage of each node's memory that must stay allocatable.
        type: str
        default: 50
      recommend_pool:
        description: The name of the host's pool. By default its first group C(pool_NAME), or else its Node's labels say.
        type: str
      recommend_pool_labels:
        description: Labels that hold the name of a Node's pool. Empty for those of the inventory plugin C(nodes).
        type: list
        elements: str
      recommend_read_hosts:
        description: Whether to log in to the hosts. Without that, the kernel's part is an estimate.
        type: bool
        default: true
      recommend_report_dir:
        description:
          - A directory on the controller for each pool's C(POOL.yml), C(recommend.html) and C(recommend.json).
          - A C(POOL.yml) that someone has edited stays as it is, and the new policy goes to C(POOL.yml.new).
        type: str
      eviction_prometheus: {type: raw, description: "A Prometheus whose history counts, as a URL or a mapping."}
      eviction_node_name: {type: raw, description: "The name of the host's Node, for every role."}
      eviction_cluster: {type: raw, description: "The options that choose the host's cluster."}
      eviction_report_host: {type: raw, description: "A host to copy the files to."}
