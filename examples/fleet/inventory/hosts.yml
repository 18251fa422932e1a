---
# Your nodes, by pool. `check` never connects to them, so each pool states its size and version.
pool_general:
  hosts:
    general-[1:3].example.com:
  vars:
    eviction_capacity: {cpu: 4, memory: 16Gi, ephemeral-storage: 100Gi, pods: 110}
    eviction_kubelet_version: 1.34.3

pool_batch:
  hosts:
    batch-[1:2].example.com:
  vars:
    eviction_capacity: {cpu: 16, memory: 64Gi, ephemeral-storage: 400Gi, pods: 110}
    eviction_kubelet_version: 1.34.3
