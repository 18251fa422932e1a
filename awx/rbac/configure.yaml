---
# The account `configurer`: playbooks configure and revert, and taint_eviction_controller.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: configurer
      namespace: headroom-eviction
    automountServiceAccountToken: false

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: headroom-eviction-configure
    rules:
      # Taints, and a run's record.
      - apiGroups: [""]
        resources: [nodes]
        verbs: [patch]
      # Saying on each pod who removed it, and why.
      - apiGroups: [""]
        resources: [events]
        verbs: [create]
      # Waiting for the pods that a taint evicts, and seeing those that a restart costs.
      - apiGroups: [""]
        resources: [pods]
        verbs: [watch]

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata:
      name: headroom-eviction-configure
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: headroom-eviction-configure}
    subjects:
      - {kind: ServiceAccount, name: configurer, namespace: headroom-eviction}

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      name: headroom-eviction-configure
      namespace: default
    rules:
      # The slots that limit simultaneous restarts.
      - apiGroups: [coordination.k8s.io]
        resources: [leases]
        verbs: [get, create, update, delete]

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      name: headroom-eviction-configure
      namespace: default
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: headroom-eviction-configure}
    subjects:
      - {kind: ServiceAccount, name: configurer, namespace: headroom-eviction}
