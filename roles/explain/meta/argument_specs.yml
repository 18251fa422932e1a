---
argument_specs:
  main:
    short_description: Tell which pods stopped, why, and what to change
    version_added: 0.2.0
    description:
      - Read-only. Prints the terminations on the Nodes of the play's hosts and on those that have gone, with advice.
      - Registers the result of M(headroom.eviction.eviction_history_info) as C(explain_report), and publishes its
        summary as C(eviction_explain) with M(ansible.builtin.set_stats).
      - C(eviction_report_host) names a host that gets the files in place of the controller.
    options:
      explain_pod:
        description: The name of a pod or a workload to answer for, such as V(db-0), V(shop/web) or V(deploy/web). Empty for all.
        type: list
        elements: str
        version_added: 0.4.0
      explain_since:
        description: The start of the period, as a length of time such as V(12h) or a moment in UTC such as V(2030-01-31 22:00).
        type: str
        default: 24h
      explain_namespaces:
        description: Names of namespaces, as a list or as text with one per line or comma. Empty for all.
        type: list
        elements: str
      explain_read_hosts:
        description: Whether to log in to the hosts. Without their journals, a termination is missing once its pod and event are gone.
        type: bool
        default: true
      explain_all_nodes:
        description: Cover the whole cluster through the API, with the nodes that no host stands for.
        type: bool
        default: false
      explain_fail_on:
        description: V(unreadable) fails the play after the report if a host could not be read or has no Node. V(never) only warns.
        type: str
        default: unreadable
      explain_report_dir:
        description: A directory on the controller for C(explain.json) and C(explain.html). Empty for none.
        type: str
      explain_timeout:
        description: How long reading the API may take.
        type: str
        default: 5m
      eviction_node_name: {type: raw, description: "The name of the host's Node, for every role."}
      eviction_cluster: {type: raw, description: "The options that choose the host's cluster."}
      eviction_report_host: {type: raw, description: "A host to copy the files to."}
