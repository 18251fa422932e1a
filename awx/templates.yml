---
# For `awx import -f yaml`. See docs/awx.md.
# No question has a default: AWX would pass it as an extra variable, which overrides the inventory's policy.

# The import passes over this key. It names what must exist beforehand; change the names to yours.
shared:
  - &organization {type: organization, name: Default}
  - &machine
    type: credential
    name: Eviction nodes
    organization: *organization
    credential_type: {type: credential_type, name: Machine, kind: ssh}
  - &token
    type: credential
    organization: *organization
    credential_type: {type: credential_type, name: OpenShift or Kubernetes API Bearer Token, kind: kubernetes}
  - &job
    project: {type: project, name: Eviction, organization: *organization}
    inventory: {type: inventory, name: Kubernetes nodes, organization: *organization}
    execution_environment: {type: execution_environment, name: headroom.eviction}
    job_type: run
    forks: 25
    become_enabled: true
    diff_mode: true
    survey_enabled: true
    ask_job_type_on_launch: true
    ask_limit_on_launch: true
    ask_variables_on_launch: true
  - &blank A question left blank takes its value from the inventory, or else from the role.

job_templates:
  - <<: *job
    name: Eviction check
    natural_key: {type: job_template, name: Eviction check, organization: *organization}
    description: Judges each host's policy against its size and version. Needs no cluster, and changes nothing.
    playbook: playbooks/check.yml
    related:
      credentials:
        - *machine
      survey_spec:
        name: Eviction check
        description: *blank
        spec:
          - &eviction_hosts
            variable: eviction_hosts
            question_name: Hosts
            question_description: A host pattern, such as workers. Blank means all.
            type: text
            required: false
          - &eviction_policy
            variable: eviction_policy
            question_name: Policy
            question_description: The whole policy as YAML. It replaces that of every chosen host.
            type: textarea
            required: false
          - variable: check_upgrade_to
            question_name: Upgrade to
            question_description: A version of Kubernetes on which the policies must hold as well, such as 1.35.
            type: text
            required: false

  - <<: *job
    name: Eviction alerts
    natural_key: {type: job_template, name: Eviction alerts, organization: *organization}
    description: Writes rules for Prometheus from each pool's policy. Needs no cluster, and changes nothing.
    playbook: playbooks/alerts.yml
    related:
      credentials:
        - *machine
      survey_spec:
        name: Eviction alerts
        description: *blank
        spec:
          - *eviction_hosts
          - &eviction_report_host
            variable: eviction_report_host
            question_name: Report host
            question_description: A host that gets the report's files, which otherwise end with the job.
            type: text
            required: false
          - variable: alerts_report_dir
            question_name: Directory for the rules
            question_description: On the report host. Blank means eviction-alerts.
            type: text
            required: false

  - <<: *job
    name: Eviction audit
    natural_key: &audit {type: job_template, name: Eviction audit, organization: *organization}
    description: Shows the settings in force, headroom and drift. Changes nothing.
    playbook: playbooks/audit.yml
    ask_job_slice_count_on_launch: true
    related:
      credentials:
        - {<<: *token, name: Eviction kubelet-exec}
        - *machine
      # Two runs fit into the 13 hours after which the alert EvictionAuditStale fires.
      schedules:
        - name: Every six hours
          natural_key: {type: schedule, name: Every six hours, unified_job_template: *audit}
          unified_job_template: *audit
          rrule: DTSTART:20260101T001700Z RRULE:FREQ=HOURLY;INTERVAL=6
          enabled: true
      survey_spec:
        name: Eviction audit
        description: *blank
        spec:
          - *eviction_hosts
          - *eviction_policy
          - variable: audit_fail_on
            question_name: Fail on
            question_description: The mildest finding that fails the job.
            type: multiplechoice
            choices: [never, unreadable, error, warning]
            required: false
          - variable: audit_read_hosts
            question_name: Read the hosts
            question_description: Without it, sources and pending restarts are unknown.
            type: multiplechoice
            choices: ["true", "false"]
            required: false
          - &eviction_accept
            variable: eviction_accept
            question_name: Accepted warnings
            question_description: The codes of warnings that you have weighed.
            type: text
            required: false
          - *eviction_report_host
          - &audit_report_dir
            variable: audit_report_dir
            question_name: Directory for the audit's report
            question_description: On the report host. Blank means ~/eviction-reports.
            type: text
            required: false

  - <<: *job
    name: Eviction recommend
    natural_key: {type: job_template, name: Eviction recommend, organization: *organization}
    description: Samples the nodes, and gives each pool a policy. Changes nothing.
    playbook: playbooks/recommend.yml
    related:
      credentials:
        - {<<: *token, name: Eviction kubelet-exec}
        - *machine
      survey_spec:
        name: Eviction recommend
        description: *blank
        spec:
          - *eviction_hosts
          - variable: recommend_period
            question_name: Sampling period
            question_description: Blank means 10 minutes, or with eviction_prometheus the last 14 days.
            type: text
            required: false
          - variable: recommend_surge_rate
            question_name: Growth to withstand
            question_description: Memory a second, such as 20Mi. Without one, it comes from the sample.
            type: text
            required: false
          - variable: recommend_read_hosts
            question_name: Read the hosts
            question_description: Without it, the kernel's part is an estimate and earlier peaks are unknown.
            type: multiplechoice
            choices: ["true", "false"]
            required: false
          - *eviction_report_host
          - variable: recommend_report_dir
            question_name: Directory for the policies
            question_description: On the report host. Blank means ~/eviction-reports.
            type: text
            required: false

  - <<: *job
    name: Eviction risk
    natural_key: {type: job_template, name: Eviction risk, organization: *organization}
    description: Tells which workloads go first under memory or disk pressure. Changes nothing.
    playbook: playbooks/risk.yml
    related:
      credentials:
        - {<<: *token, name: Eviction kubelet-exec}
        - *machine
      survey_spec:
        name: Eviction risk
        description: *blank
        spec:
          - *eviction_hosts
          - variable: risk_namespaces
            question_name: Namespaces
            question_description: One a line. Without any, all are covered.
            type: textarea
            required: false
          - *eviction_report_host
          - variable: risk_report_dir
            question_name: Directory for the page
            question_description: On the report host. Blank means ~/eviction-reports.
            type: text
            required: false

  - <<: *job
    name: Eviction explain
    natural_key: {type: job_template, name: Eviction explain, organization: *organization}
    description: Tells which pods were evicted or OOM-killed, why, and what to change. Changes nothing.
    playbook: playbooks/explain.yml
    related:
      credentials:
        - {<<: *token, name: Eviction reader}
        - *machine
      survey_spec:
        name: Eviction explain
        description: *blank
        spec:
          - *eviction_hosts
          - variable: explain_pod
            question_name: Pod
            question_description: A pod's or a workload's name, or namespace/name. Blank for all.
            type: text
            required: false
          - variable: explain_since
            question_name: Since
            question_description: A length of time such as 12h, or a moment in UTC such as 2030-01-31 22:00.
            type: text
            required: false
          - variable: explain_namespaces
            question_name: Namespaces
            question_description: One a line. Without any, all are covered.
            type: textarea
            required: false
          - variable: explain_read_hosts
            question_name: Read the hosts
            question_description: Without their journals, a termination is missing once its pod and event are gone.
            type: multiplechoice
            choices: ["true", "false"]
            required: false
          - *eviction_report_host
          - variable: explain_report_dir
            question_name: Directory for the history
            question_description: On the report host. Blank means ~/eviction-reports.
            type: text
            required: false

  - <<: *job
    name: Eviction configure
    natural_key: &configure {type: job_template, name: Eviction configure, organization: *organization}
    description: Checks every host, then changes a canary, then batches.
    playbook: playbooks/configure.yml
    ask_job_slice_count_on_launch: true
    related:
      credentials:
        - {<<: *token, name: Eviction configurer}
        - *machine
      survey_spec:
        name: Eviction configure
        description: *blank
        spec:
          - *eviction_hosts
          - *eviction_policy
          - &kubelet_hard
            variable: kubelet_hard
            question_name: Hard thresholds
            question_description: For hosts without a policy, as are the settings below. One a line, such as memory.available<500Mi.
            type: textarea
            required: false
          - &kubelet_soft
            variable: kubelet_soft
            question_name: Soft thresholds
            question_description: One a line, such as nodefs.available<15%.
            type: textarea
            required: false
          - &kubelet_soft_grace_period
            variable: kubelet_soft_grace_period
            question_name: Soft grace period
            question_description: One time for all, such as 90s, or signal=time a line.
            type: textarea
            required: false
          - &kubelet_max_pod_grace_period
            variable: kubelet_max_pod_grace_period
            question_name: Pod grace period
            question_description: The most time that a soft eviction gives a pod, such as 60s.
            type: text
            required: false
          - &kubelet_system_reserved
            variable: kubelet_system_reserved
            question_name: Reserved for the system
            question_description: Such as memory=1Gi,cpu=500m.
            type: text
            required: false
          - &kubelet_kube_reserved
            variable: kubelet_kube_reserved
            question_name: Reserved for Kubernetes
            question_description: Such as memory=1Gi,cpu=500m.
            type: text
            required: false
          - variable: kubelet_revert_after
            question_name: Revert after
            question_description: Makes the kubelet settings a trial that ends by itself, such as 30m.
            type: text
            required: false
          - &kubelet_allow
            variable: kubelet_allow
            question_name: Kubelet guards to lift
            question_description: The codes that a refused job named.
            type: text
            required: false
          - &taints_list
            variable: taints_list
            question_name: Taints
            question_description: One a line, such as dedicated=batch:NoSchedule.
            type: textarea
            required: false
          - &taints_max_evictions
            variable: taints_max_evictions
            question_name: Most evictions by taints
            question_description: Refuse taints that would delete more running pods.
            type: integer
            required: false
          - &taints_allow
            variable: taints_allow
            question_name: Taint guards to lift
            question_description: The codes that a refused job named.
            type: text
            required: false
          - variable: koordlet_mode
            question_name: koordlet mode
            question_description: Whether koordlet evicts through the API or kills containers.
            type: multiplechoice
            choices: [api, kill]
            required: false
          - &eviction_batch_size
            variable: eviction_batch_size
            question_name: Batch size
            question_description: A number of hosts, or a percentage.
            type: text
            required: false
          - &eviction_soak
            variable: eviction_soak
            question_name: Soak
            question_description: How long to watch the changed nodes after each batch, such as 10m. By default only the canary is.
            type: text
            required: false
          - &eviction_rollback
            variable: eviction_rollback
            question_name: Take back
            question_description: Whether the changed nodes get their previous settings again if the rollout halts. By default only after a casualty.
            type: multiplechoice
            choices: ["yes", "no"]
            required: false
          - &eviction_drain
            variable: eviction_drain
            question_name: Drain
            question_description: When to drain a node before its kubelet restarts, or before a drill.
            type: multiplechoice
            choices: [never, when_needed, always]
            required: false
          - &eviction_allow
            variable: eviction_allow
            question_name: Guards of the run to lift
            question_description: no_room or rollout_halted, if a refused job named it.
            type: text
            required: false
          - &eviction_skip
            variable: eviction_skip
            question_name: Hosts to skip
            question_description: Go on without such hosts. The job still fails at its end, and names them.
            type: multiselect
            choices: [unreachable, refused]
            required: false

  - <<: *job
    name: Eviction verify
    natural_key: &verify {type: job_template, name: Eviction verify, organization: *organization}
    description: Proves with probe pods that eviction works.
    playbook: playbooks/verify.yml
    ask_job_slice_count_on_launch: true
    related:
      credentials:
        - {<<: *token, name: Eviction driller}
        - *machine
      survey_spec:
        name: Eviction verify
        description: *blank
        spec:
          - *eviction_hosts
          - &verify_kinds
            variable: verify_kinds
            question_name: Drills
            question_description: Run on each node in turn.
            type: multiselect
            choices: [api, taint, memory, allocatable, nodefs, imagefs, inodes, pid, storage_limit, ranking, surge]
            required: false
          - &verify_scope
            variable: verify_scope
            question_name: Nodes to drill
            question_description: canary takes the emptiest node of each distinct policy.
            type: multiplechoice
            choices: [canary, all]
            required: false
          - *eviction_drain
          - &verify_staging
            variable: verify_staging
            question_name: Stage a threshold
            question_description: Staging restarts the kubelet twice.
            type: multiplechoice
            choices: [auto, always, never]
            required: false
          - variable: verify_max_memory
            question_name: Memory cap
            question_description: The most that a drill may take, such as 1Gi.
            type: text
            required: false
          - variable: verify_rate
            question_name: Rate of a surge
            question_description: The growth in a second, such as 50Mi. A surge needs a drained node and a memory cap of its size.
            type: text
            required: false
          - variable: verify_image
            question_name: Probe image
            question_description: A mirror of busybox.
            type: text
            required: false
          - &verify_allow
            variable: verify_allow
            question_name: Drill guards to lift
            question_description: The codes that a refused drill named.
            type: text
            required: false
          - *eviction_allow
          - *eviction_report_host
          - &verify_report_dir
            variable: verify_report_dir
            question_name: Directory for the drills' report
            question_description: On the report host. Blank means ~/eviction-reports.
            type: text
            required: false

  - <<: *job
    name: Eviction cleanup
    natural_key: &cleanup {type: job_template, name: Eviction cleanup, organization: *organization}
    description: Removes what a cancelled verify job left.
    playbook: playbooks/cleanup.yml
    related:
      credentials:
        - {<<: *token, name: Eviction driller}
        - *machine
      survey_spec:
        name: Eviction cleanup
        description: *blank
        spec:
          - *eviction_hosts

  - <<: *job
    name: Eviction drain
    natural_key: &drain {type: job_template, name: Eviction drain, organization: *organization}
    description: Cordons nodes and evicts their pods within the disruption budgets.
    playbook: playbooks/drain.yml
    related:
      credentials:
        - {<<: *token, name: Eviction drainer}
      survey_spec:
        name: Eviction drain
        description: *blank
        spec:
          - variable: eviction_hosts
            question_name: Hosts
            question_description: The hosts to drain, as a pattern.
            type: text
            required: true
          - variable: drain_state
            question_name: State
            question_description: uncordoned ends a drain.
            type: multiplechoice
            choices: [evicted, uncordoned]
            required: false
          - variable: drain_only
            question_name: Pods
            question_description: misplaced evicts only the pods that their node no longer suits.
            type: multiplechoice
            choices: [all, misplaced]
            required: false
          - variable: drain_degradation_allowed
            question_name: Degradation allowed
            question_description: Evict a misplaced pod even if no other node suits it.
            type: multiplechoice
            choices: ["true", "false"]
            required: false
          - variable: drain_max_evictions
            question_name: Most evictions
            question_description: Refuse a job that would evict more pods.
            type: integer
            required: false
          - variable: drain_timeout
            question_name: Timeout
            question_description: For each node, such as 10m.
            type: text
            required: false
          - variable: drain_allow
            question_name: Guards to lift
            question_description: The codes that a refused job named.
            type: text
            required: false
          - *eviction_batch_size
          - *eviction_allow
          - *eviction_skip

  - <<: *job
    name: Eviction revert
    natural_key: &revert {type: job_template, name: Eviction revert, organization: *organization}
    description: Restores the kubelet settings and removes the taints that configure set.
    playbook: playbooks/revert.yml
    ask_job_slice_count_on_launch: true
    related:
      credentials:
        - {<<: *token, name: Eviction configurer}
        - *machine
      survey_spec:
        name: Eviction revert
        description: *blank
        spec:
          - *eviction_hosts
          - *kubelet_allow
          - *taints_allow
          - *eviction_batch_size
          - *eviction_allow
          - *eviction_skip

workflow_job_templates:
  - name: Eviction rollout
    natural_key: &workflow {type: workflow_job_template, name: Eviction rollout, organization: *organization}
    organization: *organization
    description: Audit, plan, approval, configure, a second audit, verify. It changes the nodes whatever job type it is given.
    survey_enabled: true
    ask_limit_on_launch: true
    ask_variables_on_launch: true
    related:
      survey_spec:
        name: Eviction rollout
        description: *blank
        spec:
          - *eviction_hosts
          - *eviction_policy
          - *kubelet_hard
          - *kubelet_soft
          - *kubelet_soft_grace_period
          - *kubelet_max_pod_grace_period
          - *kubelet_system_reserved
          - *kubelet_kube_reserved
          - *kubelet_allow
          - *taints_list
          - *taints_max_evictions
          - *taints_allow
          - *eviction_batch_size
          - *eviction_soak
          - *eviction_rollback
          - *eviction_drain
          - *eviction_allow
          - *eviction_skip
          - *verify_kinds
          - *verify_scope
          - *verify_staging
          - *verify_allow
          - *eviction_accept
          - *eviction_report_host
          - *audit_report_dir
          - *verify_report_dir
      # No node has a failure path: AWX counts a workflow whose failure was handled as successful.
      workflow_nodes:
        - identifier: audit
          workflow_job_template: *workflow
          natural_key: {type: workflow_job_template_node, identifier: audit, workflow_job_template: *workflow}
          unified_job_template: *audit
          # Drift is what the workflow is there to mend.
          extra_data: {audit_fail_on: unreadable}
          related:
            success_nodes:
              - {type: workflow_job_template_node, identifier: plan, workflow_job_template: *workflow}
        - identifier: plan
          workflow_job_template: *workflow
          natural_key: {type: workflow_job_template_node, identifier: plan, workflow_job_template: *workflow}
          unified_job_template: *configure
          job_type: check
          related:
            success_nodes:
              - {type: workflow_job_template_node, identifier: approval, workflow_job_template: *workflow}
        - identifier: approval
          # An import removes no link, so over release 0.1.0's workflow the audit also leads straight here.
          all_parents_must_converge: true
          workflow_job_template: *workflow
          natural_key: {type: workflow_job_template_node, identifier: approval, workflow_job_template: *workflow}
          related:
            success_nodes:
              - {type: workflow_job_template_node, identifier: configure, workflow_job_template: *workflow}
            create_approval_template:
              name: Apply the eviction policy
              description: Read the output of the node plan first. It shows each kubelet's changes and the taints.
              timeout: 86400
        - identifier: configure
          workflow_job_template: *workflow
          natural_key: {type: workflow_job_template_node, identifier: configure, workflow_job_template: *workflow}
          unified_job_template: *configure
          related:
            success_nodes:
              - {type: workflow_job_template_node, identifier: audit-after, workflow_job_template: *workflow}
        # It comes before the drills, as a drilled node reports pressure for some minutes, which fails an audit.
        - identifier: audit-after
          workflow_job_template: *workflow
          natural_key: {type: workflow_job_template_node, identifier: audit-after, workflow_job_template: *workflow}
          unified_job_template: *audit
          related:
            success_nodes:
              - {type: workflow_job_template_node, identifier: verify, workflow_job_template: *workflow}
        - identifier: verify
          # Over an earlier release's workflow, configure also leads straight here.
          all_parents_must_converge: true
          workflow_job_template: *workflow
          natural_key: {type: workflow_job_template_node, identifier: verify, workflow_job_template: *workflow}
          unified_job_template: *verify
          # A pressure drill refuses a node that runs pods.
          extra_data: {eviction_drain: when_needed}
