---
alerts_report_dir: eviction-alerts
alerts_namespace: monitoring
alerts_labels: {release: kube-prometheus-stack}
alerts_runbook_url: docs/runbook/alerts.md
alerts_pool_labels: []
alerts_audit_max_age: 13h
