---
# Jobs: they grow fast and can be run again, so they are evicted early and at once.
eviction_policy:
  kubelet:
    hard: {memory.available: 1Gi}
    minimum_reclaim: {memory.available: 500Mi}
    kube_reserved: eks
    system_reserved: {memory: 256Mi}
  taints: [pool=batch:NoSchedule]
