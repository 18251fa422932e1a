---
argument_specs:
  main:
    short_description: Judge each host's policy against its size and version, with no cluster and no login
    version_added: 0.2.0
    description:
      - Reads C(eviction_policy), C(eviction_capacity) and C(eviction_kubelet_version) of every host of the play.
      - Prints a table, leaves the result in C(check_report), and publishes its summary as C(eviction_check) with
        M(ansible.builtin.set_stats). C(eviction_accept) lists the codes of warnings that you have weighed.
    options:
      check_upgrade_to:
        description: A version of Kubernetes on which the policies must hold as well.
        type: str
      check_fail_on:
        description:
          - The mildest finding that fails the play, one of V(never), V(error), V(unjudged) and V(warning).
          - A host is unjudged if it lacks a policy, a size or a version.
        type: str
        default: unjudged
      check_report_dir:
        description: A directory on the controller for C(check.json), C(check.xml) and C(check.md). Empty for none.
        type: str
      check_compare_to:
        description:
          - The C(check.json) of an earlier run on the controller, or its directory. Empty for no comparison.
          - The output and C(check.md) then say by pool what changes, what pods gain or lose, which findings are new,
            and whether kubelets will restart.
        type: str
        version_added: 0.4.0
      eviction_policy: {type: raw, description: "The host's policy."}
      eviction_accept: {type: raw, description: "The codes of the warnings that you accept."}
      eviction_report_host: {type: raw, description: "A host to copy the files to."}
