---
no_cluster_access:
  meaning: >-
    No cluster is configured at all. A configuration that is broken never gives this code.
  remedy: >-
    Set `KUBECONFIG`, the option `kubeconfig`, or `host` with `api_key`.
missing_library:
  meaning: >-
    The controller lacks the Python package `kubernetes`, or PySocks for a SOCKS proxy.
  remedy: >-
    Install it for the Python that runs Ansible.
invalid_kubeconfig:
  meaning: >-
    The kubeconfig is missing, malformed or too large, or lacks the context, its cluster or its user.
  remedy: >-
    Repair it or name another. `kubectl config view --minify` shows what the context resolves to.
invalid_credentials:
  meaning: >-
    An address or token is malformed, a certificate cannot be read, or credentials were given without a cluster.
  remedy: >-
    Correct the option or the `K8S_AUTH_*` variable that the message names.
credential_plugin_failed:
  meaning: >-
    The kubeconfig's exec plugin or auth-provider failed or did not finish. Its complaint is included.
  remedy: >-
    Log in before the run, since the plugin gets no terminal.
api_unreachable:
  meaning: >-
    No complete answer came in time, or the server's certificate does not verify.
  remedy: >-
    Check the address, the proxy and the CA certificate, and run again.
unauthorized:
  meaning: >-
    The API server, or a gateway before it, does not accept the credentials.
  remedy: >-
    Renew the token or the certificate.
forbidden:
  meaning: >-
    The account lacks a permission. The message names the verb and the resource.
  remedy: >-
    Grant it. `awx/rbac` has roles for each playbook.
not_found:
  meaning: >-
    The object does not exist.
  remedy: >-
    Check its name, its namespace and the cluster that the result names.
node_not_found:
  meaning: >-
    The cluster has no Node of that name, or none for a host.
  remedy: >-
    Check the name and the cluster. If a host's Node has another name, set `eviction_node_name`.
no_nodes_matched:
  meaning: >-
    No Node matches `label_selectors`, or the cluster has none. Nothing was written.
  remedy: >-
    Compare the selector with `kubectl get nodes --show-labels`.
invalid_name:
  meaning: >-
    No Kubernetes object can have that name.
  remedy: >-
    Correct the name.
api_rejected:
  meaning: >-
    The API server calls the request invalid, for instance for a malformed selector.
  remedy: >-
    Correct the value that its message names.
conflict:
  meaning: >-
    Someone else kept changing the object, and the retries ran out.
  remedy: >-
    Run again once the other writer has finished.
expired:
  meaning: >-
    The API server kept answering that a list or a watch had expired.
  remedy: >-
    Run again.
too_many_requests:
  meaning: >-
    The API server kept throttling the requests.
  remedy: >-
    Run again when it is less busy.
api_error:
  meaning: >-
    The API server kept failing, or the answer came from something else, such as a gateway. Its first words are quoted.
  remedy: >-
    Check the API server and whatever stands before it.
