---
- name: Create a folder to build in
  ansible.builtin.tempfile:
    state: directory
    path: "{{ lab_cache_dir | expanduser }}"
    prefix: build-
  register: _lab_build

- name: Build the image
  vars:
    _lab_rootfs: "{{ _lab_build.path }}/rootfs"
  block:
    # With no mirror given, mmdebstrap takes Debian's default; a Debian host's own mirror comes first.
    - name: Install Debian as the node's root filesystem (about 20 s)
      ansible.builtin.shell: |
        set -o pipefail
        mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
        mmdebstrap --variant=minbase --include={{ _lab_node_packages | join(',') | quote }} \
          --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/locale/*' \
          {{ _lab_debian.suite }} {{ _lab_rootfs | quote }} ${mirror:+"$mirror"} >{{ (_lab_dir ~ '/image.log') | quote }} 2>&1 ||
          { tail -n 20 {{ (_lab_dir ~ '/image.log') | quote }} >&2; exit 1; }
      args:
        executable: /bin/bash
      changed_when: true

    - name: Add Kubernetes, its images and its units, and import the result (about 20 s)
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", "{{ role_path }}/files/assemble_node.py"]
        stdin: "{{ _lab_recipe | to_json }}"
      vars:
        _lab_recipe:
          rootfs: "{{ _lab_rootfs }}"
          binaries: "{{ _lab_conda_dir }}/bin"
          engine: "{{ _lab_engine }}"
          image: "{{ _lab_image }}"
          pause_image: "{{ _lab_pause_image }}"
          images:
            etcd: "{{ _lab_repository }}/etcd:{{ _lab_etcd_version }}-0"
            kube-apiserver: "{{ _lab_repository }}/kube-apiserver:v{{ _lab_version }}"
            kube-controller-manager: "{{ _lab_repository }}/kube-controller-manager:v{{ _lab_version }}"
            kube-scheduler: "{{ _lab_repository }}/kube-scheduler:v{{ _lab_version }}"
          folders: "{{ _lab_node_files }}"
          contents: "{{ dict(_lab_node_files | zip(_lab_node_contents)) }}"
      changed_when: true
  always:
    - name: Remove the build folder
      ansible.builtin.file:
        path: "{{ _lab_build.path }}"
        state: absent
