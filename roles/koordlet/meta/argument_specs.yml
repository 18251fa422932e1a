---
argument_specs:
  main:
    short_description: Set how and when Koordinator's koordlet evicts
    description:
      - The settings are for the whole cluster, so they are applied once. The hosts that give any must agree.
      - The flags are set before the thresholds, so that a lower threshold never meets the old mode.
      - Does nothing, and needs no cluster access, when nothing is asked for.
      - The result is left in C(koordlet_result), with that of each module under C(calls).
    options:
      koordlet_mode:
        description: V(api) evicts pods within their budgets; V(kill) stops their containers. Blank leaves it.
        type: str
      koordlet_feature_gates:
        description: Eviction gates to merge into koordlet's list, as a mapping or as text such as V(BEMemoryEvict=true).
        type: raw
        default: {}
      koordlet_intervals:
        description: Intervals and cool times, as for M(headroom.eviction.koordlet_evictor).
        type: dict
        default: {}
        options:
          memory_evict_interval:
            description: Time between memory checks.
            type: str
          cpu_evict_interval:
            description: Time between CPU checks.
            type: str
          memory_evict_cool_time:
            description: Pause after an eviction for memory.
            type: str
          cpu_evict_cool_time:
            description: Pause after an eviction for CPU.
            type: str
      koordlet_thresholds:
        description: The cluster's thresholds, as the C(settings) of M(headroom.eviction.koordlet_threshold).
        type: raw
        default: {}
      koordlet_node_strategies:
        description: Thresholds for some of the nodes.
        type: list
        elements: dict
        options:
          name:
            description: The strategy's name.
            type: str
            required: true
          node_selector:
            description: Its nodes, such as V(pool=batch). Needed to create it.
            type: raw
          settings:
            description: The fields in which it differs from the cluster's thresholds.
            type: raw
      koordlet_namespace:
        description: Koordinator's namespace.
        type: str
        default: koordinator-system
      koordlet_name:
        description: The name of the koordlet DaemonSet.
        type: str
        default: koordlet
      koordlet_version:
        description: The koordlet release, for an image whose tag does not give it.
        type: str
      koordlet_state:
        description: V(absent) restores every flag and threshold that this collection changed.
        type: str
        choices: [present, absent]
        default: present
      koordlet_timeout:
        description: How long the rollout may take.
        type: str
        default: 10m
      koordlet_allow:
        description: The codes of the guards to lift.
        type: list
        elements: str
      eviction_policy: {type: raw, description: "The host's policy."}
      eviction_cluster: {type: raw, description: "The options that choose the host's cluster."}
