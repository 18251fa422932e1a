---
# What record_samples.py asks of a release. No pod runs for the koordlet and descheduler objects.
nodes:
  drop_in:
    module: kubelet_eviction
    tasks:
      - &policy
        hard: {memory.available: 250Mi}
        soft: {nodefs.available: 100Mi}
        soft_grace_period: {nodefs.available: 90s}
        system_reserved: {memory: 200Mi}
        max_pod_grace_period: 30
  config_file:
    module: kubelet_eviction
    tasks:
      - {<<: *policy, write_to: config_file}
  drop_in_trial:
    module: kubelet_eviction
    tasks:
      - *policy
      - {hard: {memory.available: 300Mi}, revert_after: 1h}
  config_file_trial:
    module: kubelet_eviction
    tasks:
      - {hard: {memory.available: 300Mi}, revert_after: 1h, write_to: config_file}
  taint_controller:
    module: taint_eviction_controller
    control_plane: true
    tasks:
      - {enabled: false}

objects:
  taints:
    module: node_taint
    target: {nodes: [sample-node]}
    options: {taints: ["pool=batch:NoSchedule", "spot=yes:PreferNoSchedule"]}
    objects:
      - apiVersion: v1
        kind: Node
        metadata: {name: sample-node}
        spec:
          taints:
            - {key: pool, value: web, effect: NoSchedule}
            - {key: theirs, effect: NoSchedule}
  cordon:
    module: pod_evict
    target: {nodes: [sample-cordoned]}
    options: {cordon_owner: maintenance}
    undo: {state: uncordoned, cordon_owner: maintenance}
    field_manager: headroom-eviction-cordon
    objects:
      - {apiVersion: v1, kind: Node, metadata: {name: sample-cordoned}}
  koordlet_evictor:
    module: koordlet_evictor
    options:
      mode: api
      feature_gates: {BEMemoryEvict: true}
      memory_evict_cool_time: 10s
      wait: false
      allow: [eviction_not_permitted]
    objects:
      - &koordlet
        apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: koordlet}
        spec:
          selector: {matchLabels: {app: koordlet}}
          template:
            metadata: {labels: {app: koordlet}}
            spec:
              nodeSelector: {sample: no-node}
              containers:
                - name: koordlet
                  image: example.com/koordlet:v1.8.0
                  command: [/koordlet]
                  args: [-feature-gates=BEMemoryEvict=false, --memory-evict-cool-time-seconds, "4"]
  koordlet_threshold:
    module: koordlet_threshold
    options: {settings: {enable: true, memoryEvictThresholdPercent: 80, memoryEvictLowerPercent: 75}}
    objects:
      - *koordlet
      - apiVersion: v1
        kind: ConfigMap
        metadata: {name: slo-controller-config}
        data:
          resource-threshold-config: '{"clusterStrategy": {"memoryEvictThresholdPercent": 90}}'
  descheduler:
    module: descheduler_policy
    options: {node_taints: {enabled: true, included_taints: [maintenance]}, max_evictions_per_node: 2, wait: false}
    objects:
      - apiVersion: v1
        kind: ConfigMap
        metadata: {name: rules}
        data:
          policy.yaml: |
            apiVersion: descheduler/v1alpha2
            kind: DeschedulerPolicy
            maxNoOfPodsToEvictPerNode: 5  # gently
            profiles:
              - name: default
                pluginConfig:
                  - name: DefaultEvictor
                  - name: RemoveDuplicates
                plugins:
                  balance:
                    enabled: [RemoveDuplicates]
      - apiVersion: batch/v1
        kind: CronJob
        metadata: {name: descheduler}
        spec:
          schedule: 0 0 29 2 *
          jobTemplate:
            spec:
              template:
                spec:
                  restartPolicy: Never
                  nodeSelector: {sample: no-node}
                  containers:
                    - name: descheduler
                      image: example.com/descheduler:v0.36.0
                      command: [/bin/descheduler]
                      args: [--policy-config-file, /policy/policy.yaml]
                      volumeMounts: [{name: policy, mountPath: /policy}]
                  volumes: [{name: policy, configMap: {name: rules}}]

reports:
  audit: {kubelet_hard: {memory.available: 250Mi}, audit_fail_on: never}
  verify: {verify_kinds: [taint]}
  check:
    kubelet_hard: {memory.available: 250Mi}
    eviction_capacity: {cpu: 8, memory: 32Gi}
    eviction_kubelet_version: v1.34.3
  explain: {explain_since: 1s}
  recommend: {recommend_period: 2s, recommend_pool: sample}
  risk: {}
