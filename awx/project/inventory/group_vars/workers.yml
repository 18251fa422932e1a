---
# The policy. It has to lie beside the inventory: Ansible reads no group_vars beside a playbook that only imports.
kubelet_hard:
  memory.available: 500Mi
