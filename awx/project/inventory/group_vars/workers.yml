---
# The policy. It has to lie beside the inventory: Ansible reads no group_vars beside a playbook that only imports.
eviction_policy:
  kubelet:
    hard: {memory.available: 500Mi}
  taints: [pool=general:PreferNoSchedule]

# For the template Eviction check.
eviction_capacity: {cpu: 8, memory: 32Gi}
eviction_kubelet_version: v1.34.3
