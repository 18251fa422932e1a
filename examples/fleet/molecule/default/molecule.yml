---
# Applies each pool's policy to one worker of a kind cluster, and tests it there.
prerun: false  # The collection is installed beforehand.
driver:
  name: default
provisioner:
  inventory:
    links:
      group_vars: ../../inventory/group_vars
ansible:
  env:
    # A relative path starts at this folder.
    LAB_DIR: ${LAB_DIR:-../../.lab}
    PATH: ${LAB_DIR:-../../.lab}/bin:${PATH}
    # Whichever cluster your shell points at, these point at the lab.
    KUBECONFIG: ${LAB_DIR:-../../.lab}/kubeconfig
    K8S_AUTH_KUBECONFIG: ${LAB_DIR:-../../.lab}/kubeconfig
    K8S_AUTH_CONTEXT: ""
    K8S_AUTH_HOST: ""
    K8S_AUTH_API_KEY: ""
    K8S_AUTH_SSL_CA_CERT: ""
    K8S_AUTH_CERT_FILE: ""
    K8S_AUTH_KEY_FILE: ""
    ANSIBLE_DISPLAY_SKIPPED_HOSTS: "false"
verifier:
  name: testinfra
  env:
    PYTHONPATH: ${LAB_DIR:-../../.lab}/lib  # where Python finds the collection's pytest plugin
scenario:
  create_sequence: [create]
  converge_sequence: [create, converge]
  destroy_sequence: [cleanup, destroy]
  test_sequence: [cleanup, destroy, create, converge, idempotence, verify, cleanup, destroy]
