---
requires_ansible: ">=2.16.0"

action_groups:
  all:
    - descheduler_policy
    - eviction_check
    - eviction_cleanup
    - eviction_forecast_info
    - eviction_history_info
    - eviction_report
    - eviction_risk_info
    - eviction_sizing_info
    - karmada_cluster_taint
    - koordlet_evictor
    - koordlet_info
    - koordlet_threshold
    - kubelet_eviction
    - kubelet_eviction_info
    - node_taint
    - pod_evict
    - taint_eviction_controller
    - taint_eviction_controller_info
