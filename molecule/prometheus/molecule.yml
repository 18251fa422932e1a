---
# The alerts, the workloads at risk and the sizing, with the real Prometheus scraping real kubelets.
scenario:
  name: prometheus
  test_sequence: [create, verify, destroy]
