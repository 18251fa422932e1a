---
argument_specs:
  main:
    short_description: Set kubelet eviction thresholds, reservations and enforcement
    description:
      - Each variable is the option of M(headroom.eviction.kubelet_eviction) with the same name after C(kubelet_).
      - An empty value leaves the setting as it is. The module's result is left in C(kubelet_result).
    options:
      kubelet_hard:
        description: The thresholds at which pods are evicted at once, by signal.
        type: raw
      kubelet_soft:
        description: The thresholds at which pods are evicted after a grace period, by signal.
        type: raw
      kubelet_soft_grace_period:
        description: How long a soft threshold must be crossed, by signal or as one time for all.
        type: raw
      kubelet_minimum_reclaim:
        description: How far beyond its threshold an eviction frees each signal.
        type: raw
      kubelet_max_pod_grace_period:
        description: The most seconds a pod gets in a soft eviction.
        type: str
      kubelet_pressure_transition_period:
        description: How long a pressure condition outlasts the pressure.
        type: str
      kubelet_kernel_memcg_notification:
        description: Whether the kernel reports a crossed memory threshold.
        type: raw
      kubelet_enforce_node_allocatable:
        description: Which of the pods, Kubernetes' daemons and the system's daemons the kubelet limits to their share.
        type: list
        elements: str
      kubelet_kube_reserved:
        description: The resources that are reserved for Kubernetes' daemons.
        type: raw
      kubelet_system_reserved:
        description: The resources that are reserved for the system's daemons.
        type: raw
      kubelet_kube_reserved_cgroup:
        description: The cgroup of Kubernetes' daemons.
        type: str
      kubelet_system_reserved_cgroup:
        description: The cgroup of the system's daemons.
        type: str
      kubelet_reserved_memory:
        description: Reserved memory by NUMA node.
        type: raw
      kubelet_image_gc_high_threshold:
        description: Disk use at which image garbage collection starts.
        type: str
      kubelet_image_gc_low_threshold:
        description: Disk use at which image garbage collection stops.
        type: str
      kubelet_revert_after:
        description: Makes the change a trial of this length.
        type: str
      kubelet_allow:
        description: The guards to lift, by code.
        type: list
        elements: str
      kubelet_node_name:
        description: The host's name in the cluster.
        type: str
      kubelet_service:
        description: The unit that runs the kubelet.
        type: str
      kubelet_config_file:
        description: The kubelet's config file on the host.
        type: str
      kubelet_config_dir:
        description: The kubelet's drop-in folder on the host.
        type: str
      kubelet_state:
        description: V(absent) restores what the node had; V(no_trial) ends a trial.
        type: str
        choices: [present, absent, no_trial]
        default: present
      kubelet_exclusive:
        description: Also remove earlier settings that are no longer listed.
        type: bool
        default: false
      kubelet_write_to:
        description: Where to write the settings.
        type: str
        choices: [auto, drop_in, config_file]
        default: auto
      kubelet_timeout:
        description: How long the kubelet may take to come up.
        type: str
        default: 90
      kubelet_max_concurrent_restarts:
        description: The most kubelets that restart at once, over all runs.
        type: str
        default: 5
      kubelet_queue_timeout:
        description: How long to wait for a turn to restart.
        type: str
        default: 600
      kubelet_lease_namespace:
        description: Where the restart Leases are kept.
        type: str
        default: default
      eviction_policy: {type: raw, description: "The host's policy."}
      eviction_node_name: {type: str, description: "The name of the host's Node, for every role."}
      eviction_cluster: {type: raw, description: "The options that choose the host's cluster."}
      eviction_accept: {type: list, elements: str, description: "The codes of the warnings that you accept."}
