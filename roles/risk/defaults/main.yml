---
risk_namespaces: []
risk_period: ""
risk_timeout: 5m
risk_report_dir: eviction-reports
