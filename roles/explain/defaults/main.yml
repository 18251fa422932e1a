---
explain_pod: []
explain_since: 24h
explain_namespaces: []
explain_read_hosts: true
explain_all_nodes: false
explain_fail_on: unreadable
explain_report_dir: ""
explain_timeout: 5m
