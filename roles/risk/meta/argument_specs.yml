---
argument_specs:
  main:
    short_description: Tell which workloads go first under memory or disk pressure, and how near that is
    version_added: 0.4.0
    description:
      - Read-only, and logs in nowhere. It covers every Node, unless the play has only some of the inventory's hosts.
      - Prints the workloads at risk, leaves the result in C(risk_report), and publishes its summary as C(eviction_risk).
    options:
      risk_namespaces:
        description: Show only the workloads of these namespaces. Empty for all.
        type: list
        elements: str
      risk_period:
        description: How far back C(eviction_prometheus) is asked for peaks of memory. Empty for 14 days.
        type: str
      risk_timeout:
        description: The time for reading the cluster.
        type: str
        default: 5m
      risk_report_dir:
        description: A directory on the controller for C(risk.html) and C(risk.json).
        type: str
        default: eviction-reports
      eviction_prometheus: {type: raw, description: "A Prometheus whose history counts, as a URL or a mapping."}
      eviction_node_name: {type: str, description: "The name of the host's Node, for every role."}
      eviction_cluster: {type: raw, description: "The options that choose the host's cluster."}
      eviction_report_host: {type: str, description: "A host to copy the files to."}
