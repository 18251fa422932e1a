---
recommend_period: ""
recommend_interval: 10s
recommend_since: 24h
recommend_surge_rate: ""
recommend_margin: 20
recommend_min_allocatable: 50
recommend_pool: ""
recommend_pool_labels: []
recommend_read_hosts: true
recommend_report_dir: ""
