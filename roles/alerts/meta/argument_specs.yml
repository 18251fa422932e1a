---
argument_specs:
  main:
    short_description: Write alerts for Prometheus from each pool's policy, with no cluster and no login
    version_added: 0.4.0
    description:
      - Reads C(eviction_policy) of every host of the play, and writes one set of rules for all their pools.
      - Leaves the paths in C(alerts_report.files), and publishes the alerts' and pools' names as C(eviction_alerts).
    options:
      alerts_report_dir:
        description: A directory on the controller for C(rules.yml) and C(prometheusrule.yml).
        type: str
        default: eviction-alerts
      alerts_namespace:
        description: The namespace of the PrometheusRule.
        type: str
        default: monitoring
      alerts_labels:
        description: Its labels. kube-prometheus-stack loads only rules whose C(release) is the name of its Helm release.
        type: dict
        default: {release: kube-prometheus-stack}
      alerts_runbook_url:
        description: The address of your copy of the runbook's page. Each alert links to its own heading there.
        type: str
        default: docs/runbook/alerts.md
      alerts_pool_labels:
        description: Labels that hold the name of a Node's pool. Empty for those of the inventory plugin C(nodes).
        type: list
        elements: str
      alerts_audit_max_age:
        description: The age from which an audit is stale. With V(0), there are no alerts about the audit or drift.
        type: str
        default: 13h
      eviction_policy: {type: raw, description: "The host's policy."}
      eviction_node_name: {type: str, description: "The name of the host's Node, for every role."}
      eviction_report_host: {type: str, description: "A host to copy the files to."}
