---
drain_node_name: "{{ inventory_hostname }}"
drain_state: evicted
drain_only: all
drain_degradation_allowed: false
drain_pod_selectors: []
drain_namespaces: []
drain_max_evictions: ""
# kubespray reads these two as well, so they stay undefined.
# drain_grace_period: ""
# drain_timeout: ""
drain_allow: []
