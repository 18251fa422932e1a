---
argument_specs:
  main:
    short_description: Report each node's eviction settings, their sources, headroom, drift and pending restarts
    description:
      - Read-only. Prints a table, and with O(audit_report_dir) also writes JSON, JUnit XML and an HTML page.
      - Publishes a summary as C(eviction_audit) with M(ansible.builtin.set_stats).
      - C(eviction_accept) lists the codes of warnings that you have weighed. C(eviction_report_host) names a host that
        gets the files in place of the controller.
    options:
      audit_node_name:
        description: The host's Node. By default C(kubelet_node_name), the kubelet's own name, or the inventory name.
        type: str
      audit_read_hosts:
        description: Whether to log in to the hosts. Without that, sources and pending restarts are unknown.
        type: bool
        default: true
      audit_policy:
        description:
          - The wanted settings, as M(headroom.eviction.kubelet_eviction) options in a mapping or in YAML or JSON text.
          - If empty, the host's variables for role C(kubelet), such as C(kubelet_hard), are the policy.
          - C(kubelet_exclusive) and the variables of role C(taints) count in either case.
        type: raw
        default: {}
      audit_fail_on:
        description: The mildest finding that fails the play, one of V(never), V(unreadable), V(error) and V(warning).
        type: str
        default: error
      audit_report_dir:
        description: A directory on the controller for C(audit.json), C(audit.xml) and C(audit.html). Empty for none.
        type: str
      audit_compare_to:
        description:
          - The C(audit.json) of an earlier run on the controller, or its directory, to show what has changed since.
          - It may be the directory of O(audit_report_dir). Empty for no comparison.
        type: str
        version_added: 0.2.0
      audit_koordlet_namespace:
        description: Where to look for koordlet. Empty to leave it out.
        type: str
        default: koordinator-system
      audit_timeout:
        description:
          - How long the whole audit may take. Hosts are read in the first three quarters of it.
          - A node that has not answered by then is reported as unreadable.
        type: str
        default: 30m
        version_added: 0.2.0
      eviction_policy: {type: raw, description: "The host's policy."}
      eviction_node_name: {type: raw, description: "The name of the host's Node, for every role."}
      eviction_cluster: {type: raw, description: "The options that choose the host's cluster."}
      eviction_accept: {type: raw, description: "The codes of the warnings that you accept."}
      eviction_report_host: {type: raw, description: "A host to copy the files to."}
