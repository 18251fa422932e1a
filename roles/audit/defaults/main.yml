---
audit_node_name: "{{ kubelet_node_name | default('') }}"
audit_read_hosts: true
audit_policy: {}
audit_fail_on: error
audit_report_dir: ""
audit_compare_to: ""
audit_koordlet_namespace: koordinator-system
audit_timeout: 30m
