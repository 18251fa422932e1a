---
# Lets the account `configurer` evict workloads. Apply it only where you set eviction_drain, and after drain.yaml.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: headroom-eviction-rollout-drain
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: headroom-eviction-drain}
subjects:
  - {kind: ServiceAccount, name: configurer, namespace: headroom-eviction}
