---
verify_kinds: [api, memory]
verify_node_name: "{{ inventory_hostname }}"
verify_expect: evicted
verify_staging: auto
verify_scope: canary
verify_control_plane: false
verify_image: ""
verify_namespace: ""
verify_timeout: ""
verify_start_timeout: 150
verify_rate: 20Mi
verify_max_memory: 1Gi
verify_max_disk: 4Gi
verify_max_inodes: 50000
verify_max_pids: 1000
verify_report_dir: ""
verify_allow: []
verify_options: {}
