---
# Lets `configurer` run role koordlet. koordlet is privileged, so whoever may edit it is root on every node.
apiVersion: v1
kind: List
items:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      name: headroom-eviction-koordlet
      namespace: koordinator-system
    rules:
      # Mode, gates and intervals.
      - apiGroups: [apps]
        resources: [daemonsets]
        resourceNames: [koordlet]
        verbs: [update]
      # Thresholds.
      - apiGroups: [""]
        resources: [configmaps]
        resourceNames: [slo-controller-config]
        verbs: [update]
      # Why a rollout failed.
      - apiGroups: [""]
        resources: [pods/log]
        verbs: [get]

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      name: headroom-eviction-koordlet
      namespace: koordinator-system
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: headroom-eviction-koordlet}
    subjects:
      - {kind: ServiceAccount, name: configurer, namespace: headroom-eviction}

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: headroom-eviction-koordlet
    rules:
      # Whether koordlet may use the Eviction API.
      - apiGroups: [authorization.k8s.io]
        resources: [subjectaccessreviews]
        verbs: [create]

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata:
      name: headroom-eviction-koordlet
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: headroom-eviction-koordlet}
    subjects:
      - {kind: ServiceAccount, name: configurer, namespace: headroom-eviction}
