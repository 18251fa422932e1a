---
# The account `reader`, and the reading that every other account needs too. Apply this first.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Namespace
    metadata:
      name: headroom-eviction

  - apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: reader
      namespace: headroom-eviction
    automountServiceAccountToken: false

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: headroom-eviction-read
    rules:
      # Capacity, conditions, labels and taints.
      - apiGroups: [""]
        resources: [nodes]
        verbs: [get, list]
      # Forecasts, guards, evidence, the history and the sizing.
      - apiGroups: [""]
        resources: [pods, events]
        verbs: [list]
      # Whether a namespace that explain is asked about is misspelt.
      - apiGroups: [""]
        resources: [namespaces]
        verbs: [get]
      # Whether an operator or a CronJob owns the workload that explain gives advice for.
      - apiGroups: [apps]
        resources: [deployments, replicasets, statefulsets, daemonsets]
        verbs: [get]
      - apiGroups: [batch]
        resources: [jobs]
        verbs: [get]
      # Which budgets an eviction would break.
      - apiGroups: [policy]
        resources: [poddisruptionbudgets]
        verbs: [list]
      # Where a pod with a local or zonal volume can run.
      - apiGroups: [""]
        resources: [persistentvolumes]
        verbs: [get, list]
      # Whether a restarted kubelet could mount a pod's volumes again.
      - apiGroups: [""]
        resources: [serviceaccounts, persistentvolumeclaims]
        verbs: [get]
      - apiGroups: [storage.k8s.io]
        resources: [csinodes]
        verbs: [get]
      # Whether the cluster autoscaler would make room.
      - apiGroups: [""]
        resources: [configmaps]
        resourceNames: [cluster-autoscaler-status]
        verbs: [get]
      # Which controller manager leads.
      - apiGroups: [coordination.k8s.io]
        resources: [leases]
        resourceNames: [kube-controller-manager]
        verbs: [get]
      # koordlet's flags. Named here and not in a Role, so that a cluster without it answers 404 and not 403.
      - apiGroups: [apps]
        resources: [daemonsets]
        resourceNames: [koordlet]
        verbs: [get]
      # koordlet's thresholds, as intended.
      - apiGroups: [""]
        resources: [configmaps]
        resourceNames: [slo-controller-config]
        verbs: [get]
      # koordlet's thresholds, as in force.
      - apiGroups: [slo.koordinator.sh]
        resources: [nodeslos, nodemetrics]
        verbs: [list]

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata:
      name: headroom-eviction-read
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: headroom-eviction-read}
    subjects:
      - {kind: ServiceAccount, name: reader, namespace: headroom-eviction}
      - {kind: ServiceAccount, name: kubelet-exec, namespace: headroom-eviction}
      - {kind: ServiceAccount, name: configurer, namespace: headroom-eviction}
      - {kind: ServiceAccount, name: driller, namespace: headroom-eviction}
      - {kind: ServiceAccount, name: drainer, namespace: headroom-eviction}
