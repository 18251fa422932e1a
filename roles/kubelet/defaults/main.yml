---
# An empty value leaves the setting as it is.
# Those that are commented out stay undefined, as kubespray would take a default of ours for a value of its own.
kubelet_hard: ""
kubelet_soft: ""
kubelet_soft_grace_period: ""
kubelet_minimum_reclaim: ""
kubelet_max_pod_grace_period: ""
kubelet_pressure_transition_period: ""
kubelet_kernel_memcg_notification: ""
# kubelet_enforce_node_allocatable: ""
kubelet_kube_reserved: ""
kubelet_system_reserved: ""
kubelet_kube_reserved_cgroup: ""
kubelet_system_reserved_cgroup: ""
kubelet_reserved_memory: ""
# kubelet_image_gc_high_threshold: ""
# kubelet_image_gc_low_threshold: ""
kubelet_revert_after: ""
kubelet_allow: ""
kubelet_node_name: ""
kubelet_service: ""
kubelet_config_file: ""
# kubelet_config_dir: ""
kubelet_state: present
kubelet_exclusive: false
kubelet_write_to: auto
kubelet_timeout: 90
kubelet_max_concurrent_restarts: 5
kubelet_queue_timeout: 600
kubelet_lease_namespace: default
