---
# The account `driller`: playbooks verify and cleanup. Its pods are confined to one restricted namespace.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: driller
      namespace: headroom-eviction
    automountServiceAccountToken: false

  - apiVersion: v1
    kind: Namespace
    metadata:
      name: headroom-eviction-drills
      labels:
        pod-security.kubernetes.io/enforce: restricted

  - apiVersion: scheduling.k8s.io/v1
    kind: PriorityClass
    metadata:
      name: headroom-eviction-probe-0
    description: Puts drill probes ahead of every workload in the kubelet's order of eviction.
    value: -2000000000
    preemptionPolicy: Never

  - apiVersion: scheduling.k8s.io/v1
    kind: PriorityClass
    metadata:
      name: headroom-eviction-probe-1
    description: Puts drill probes ahead of every workload in the kubelet's order of eviction.
    value: -1999999999
    preemptionPolicy: Never

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: headroom-eviction-drill
    rules:
      # A drill's lock and taint, and a run's record.
      - apiGroups: [""]
        resources: [nodes]
        verbs: [update]
      # Seeing the pods that a restart or a drill costs.
      - apiGroups: [""]
        resources: [pods]
        verbs: [watch]
      # Finding the probes' namespace, and leftovers.
      - apiGroups: [""]
        resources: [namespaces]
        verbs: [get, list]
      # Finding the probes' priorities, and leftovers.
      - apiGroups: [scheduling.k8s.io]
        resources: [priorityclasses]
        verbs: [get, list]

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata:
      name: headroom-eviction-drill
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: headroom-eviction-drill}
    subjects:
      - {kind: ServiceAccount, name: driller, namespace: headroom-eviction}

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      name: headroom-eviction-drill
      namespace: headroom-eviction-drills
    rules:
      # Probes.
      - apiGroups: [""]
        resources: [pods]
        verbs: [get, create, patch, delete]
      # How far a hog has grown.
      - apiGroups: [""]
        resources: [pods/log]
        verbs: [get]
      # The drill of the Eviction API.
      - apiGroups: [""]
        resources: [pods/eviction]
        verbs: [create]
      # The budget that it is held by.
      - apiGroups: [policy]
        resources: [poddisruptionbudgets]
        verbs: [get, create, patch, delete]

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      name: headroom-eviction-drill
      namespace: headroom-eviction-drills
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: headroom-eviction-drill}
    subjects:
      - {kind: ServiceAccount, name: driller, namespace: headroom-eviction}

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      name: headroom-eviction-drill
      namespace: default
    rules:
      # The slots that limit simultaneous restarts.
      - apiGroups: [coordination.k8s.io]
        resources: [leases]
        verbs: [get, create, update, delete]

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      name: headroom-eviction-drill
      namespace: default
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: headroom-eviction-drill}
    subjects:
      - {kind: ServiceAccount, name: driller, namespace: headroom-eviction}
