---
# The account `drainer`: playbook drain. No other account may evict a workload, but by optional/rollout-drain.yaml.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: drainer
      namespace: headroom-eviction
    automountServiceAccountToken: false

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: headroom-eviction-drain
    rules:
      # Cordoning, and a run's record.
      - apiGroups: [""]
        resources: [nodes]
        verbs: [patch]
      # Evicting, within the disruption budgets.
      - apiGroups: [""]
        resources: [pods/eviction]
        verbs: [create]
      # Waiting for the pods to go.
      - apiGroups: [""]
        resources: [pods]
        verbs: [watch]
      # Whether a pod's DaemonSet still exists.
      - apiGroups: [apps]
        resources: [daemonsets]
        verbs: [get]

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata:
      name: headroom-eviction-drain
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: headroom-eviction-drain}
    subjects:
      - {kind: ServiceAccount, name: drainer, namespace: headroom-eviction}
