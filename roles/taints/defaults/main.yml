---
taints_list:
taints_node_name: "{{ inventory_hostname }}"
taints_state: present
taints_exclusive: false
taints_max_evictions: ""
taints_wait: false
taints_timeout: ""
taints_allow: []
