---
# The account `drainer`: playbook drain. `driller` gets the same, for verify with eviction_drain.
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
      # Saying on each pod who removed it, and why.
      - apiGroups: [""]
        resources: [events]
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
      - {kind: ServiceAccount, name: driller, namespace: headroom-eviction}

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      name: headroom-eviction-drain
      namespace: kube-node-lease
    rules:
      # A node's heartbeat, since this account may not ask the kubelet.
      - apiGroups: [coordination.k8s.io]
        resources: [leases]
        verbs: [get]

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      name: headroom-eviction-drain
      namespace: kube-node-lease
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: headroom-eviction-drain}
    subjects:
      - {kind: ServiceAccount, name: drainer, namespace: headroom-eviction}
