---
# Settings that every scenario shares. LAB_DIR is set by `. .lab/env`; its default is relative to the scenario.
prerun: false
driver:
  name: default
ansible:
  cfg:
    defaults:
      internal_poll_interval: 0.01
  executor:
    args:
      ansible_playbook:
        - --inventory=${LAB_DIR:-../../.lab}/inventory.yml
  env:
    ANSIBLE_INJECT_FACT_VARS: "false"
    ANSIBLE_DISPLAY_SKIPPED_HOSTS: "false"
    ANSIBLE_PIPELINING: "true"
    PATH: ${LAB_DIR:-../../.lab}/bin:${PATH}
    KUBECONFIG: ${LAB_DIR:-../../.lab}/kubeconfig
    K8S_AUTH_KUBECONFIG: ${LAB_DIR:-../../.lab}/kubeconfig
    K8S_AUTH_CONTEXT: ""
    K8S_AUTH_HOST: ""
    K8S_AUTH_API_KEY: ""
  playbooks:
    create: ../_shared/create.yml
    destroy: ../_shared/destroy.yml
verifier:
  name: testinfra
  options:
    ansible-inventory: ${LAB_DIR:-../../.lab}/inventory.yml
    durations: "20"
  # Molecule passes a scenario without test files. With this file to collect, pytest runs and fails instead.
  additional_files_or_dirs:
    - ../../conftest.py
scenario:
  test_sequence: [create, prepare, converge, idempotence, verify, cleanup, destroy]
