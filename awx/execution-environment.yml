---
# Needs the collection's tarball beside it; see docs/awx.md.
version: 3

images:
  base_image:
    name: quay.io/centos/centos:stream9

dependencies:
  python_interpreter:
    package_system: python3.12
    python_path: /usr/bin/python3.12
  ansible_core:
    package_pip: ansible-core>=2.16
  ansible_runner:
    package_pip: ansible-runner
  python:
    - kubernetes>=31
  system:
    - git-core
    - openssh-clients
    - sshpass
  galaxy:
    collections:
      - name: collection/headroom-eviction.tar.gz
        type: file

additional_build_files:
  - src: headroom-eviction.tar.gz
    dest: collection
