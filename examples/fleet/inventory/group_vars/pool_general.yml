---
# Services: pods get time to stop before memory runs out.
eviction_policy:
  kubelet:
    hard: {memory.available: 500Mi}
    soft: {memory.available: 1Gi}
    soft_grace_period: {memory.available: 1m}
    max_pod_grace_period: 60
    kube_reserved: eks  # a formula, worked out from each node's own size
    system_reserved: {memory: 256Mi}
