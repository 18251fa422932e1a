---
argument_specs:
  main:
    short_description: Prove with drills that pods are evicted as configured
    description:
      - Runs M(headroom.eviction.eviction_check) for each kind on each host's node, reports, and fails if a drill did.
      - A threshold that a bounded hog cannot reach is staged for the drill with M(headroom.eviction.kubelet_eviction),
        which needs a connection to the host and restarts its kubelet twice. Everything else needs only the API.
      - To find and restart the kubelet it honours role C(kubelet)'s variables, such as C(kubelet_service).
      - Leaves each host's results in C(verify_results).
      - C(eviction_report_host) names a host that gets the report's files in place of the controller.
    options: &options
      verify_kinds:
        description: The kinds of drill to run, in order, as a list or as text.
        type: list
        elements: str
        default: [api, memory]
      verify_node_name:
        description: The name of this host's Node.
        type: str
        default: "{{ inventory_hostname }}"
      verify_expect:
        description: V(evicted), or V(survives) to prove that nothing is evicted.
        type: str
        default: evicted
      verify_staging:
        description:
          - V(auto) stages a threshold if the node's own works but is out of reach. Otherwise it only shortens a
            transition period of more than a minute, so that the pressure taint goes soon.
          - V(always) stages one even on a node that has none.
          - V(never) leaves the kubelet alone, and needs no connection to the host.
        type: str
        choices: [auto, always, never]
        default: auto
      verify_scope:
        description:
          - Which hosts the playbook drills. V(canary) takes the emptiest node of each distinct policy.
          - The role drills every host of its play.
        type: str
        choices: [canary, all]
        default: canary
      verify_control_plane:
        description: Also drill control plane nodes.
        type: bool
        default: false
      verify_image:
        description: The probes' image. Blank means the environment variable E(LAB_PROBE_IMAGE), or else busybox.
        type: str
      verify_namespace:
        description: An existing namespace for the probes. Blank means C(headroom-eviction-drills), or a temporary one.
        type: str
      verify_timeout:
        description: How long each drill waits for its eviction. Blank leaves it to the kind.
        type: str
      verify_start_timeout:
        description: How long the probes of a drill may take to start, in seconds or with a unit.
        type: str
        default: 150
      verify_rate:
        description: By how much the hog of kind V(surge) grows each second.
        type: str
        default: 20Mi
      verify_max_memory:
        description: The most memory that a drill may take.
        type: str
        default: 1Gi
      verify_max_disk:
        description: The most disk space that a drill may take.
        type: str
        default: 4Gi
      verify_max_inodes:
        description: The most files that a drill may create.
        type: str
        default: 50000
      verify_max_pids:
        description: The most processes that a drill may start.
        type: str
        default: 1000
      verify_report_dir:
        description: A folder on the controller for verify.json, verify.xml and verify.html. Blank writes no files.
        type: str
      verify_allow:
        description: Guards to lift, as a list or as text. They may be the drill's own, or those of the restarts for staging.
        type: list
        elements: str
      verify_options:
        description: Further options of M(headroom.eviction.eviction_check), such as C(toleration_seconds).
        type: dict
        default: {}
      eviction_node_name: {type: str, description: "The name of the host's Node, for every role."}
      eviction_cluster: {type: raw, description: "The options that choose the host's cluster."}
      eviction_allow: {type: list, elements: str, description: "The guards of a run to lift, C(no_room) or C(rollout_halted)."}
      eviction_accept: {type: list, elements: str, description: "The codes of the warnings that you accept."}
      eviction_report_host: {type: str, description: "A host to copy the files to."}
  drills:
    short_description: Run the drills and keep their results, without a report
    description: For a play with C(serial). Follow it with the entry point C(report) in a play over all hosts.
    options: *options
  report:
    short_description: Report on the drills that were run, and fail if one did
    description: Reads each host's C(verify_results), and publishes the summary as C(eviction_verify).
    options: *options
  cleanup:
    short_description: Remove what cancelled drills left, and end their staged settings
    description: Restarts only a kubelet that still runs with a drill's trial settings.
    options: *options
