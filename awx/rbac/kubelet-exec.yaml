---
# The account `kubelet-exec`: playbooks audit and recommend. They only read the kubelets, but the one permission
# for that also lets its holder run commands in any pod. `configurer` and `driller` need it too.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: kubelet-exec
      namespace: headroom-eviction
    automountServiceAccountToken: false

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: headroom-eviction-kubelet-exec
    rules:
      # The kubelet's /configz, /stats/summary and /metrics.
      - apiGroups: [""]
        resources: [nodes/proxy]
        verbs: [get]

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata:
      name: headroom-eviction-kubelet-exec
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: headroom-eviction-kubelet-exec}
    subjects:
      - {kind: ServiceAccount, name: kubelet-exec, namespace: headroom-eviction}
      - {kind: ServiceAccount, name: configurer, namespace: headroom-eviction}
      - {kind: ServiceAccount, name: driller, namespace: headroom-eviction}
