---
- name: Fetch kind and Kubernetes from conda-forge (about 20 s, once)
  ansible.builtin.command:
    argv: "{{ ['micromamba', 'create', '--yes', '--quiet', '--prefix', _lab_conda_dir, '--override-channels', '-c', 'conda-forge'] + _lab_specs }}"
    creates: "{{ _lab_conda_dir }}/bin/kind"
  vars:
    _lab_specs: >-
      {{ ['kubernetes-kind=' ~ _lab_kind_version]
         + (['kubernetes-client=' ~ _lab_version, 'kubernetes-node=' ~ _lab_version, 'kubernetes-server=' ~ _lab_version,
             'etcd=' ~ _lab_etcd_version] if _lab_builds else ['kubernetes-client']) }}
  when: _lab_uses_conda

- name: Fetch the official releases of what is missing
  when: not _lab_uses_conda and _lab_absent_clients | length > 0
  block:
    - name: Create a folder for them
      ansible.builtin.file:
        path: "{{ _lab_release_dir }}"
        state: directory
        mode: "0755"

    # A file gets its name only once its checksum has matched.
    - name: Download each and compare it with its published checksum (once)
      ansible.builtin.get_url:
        url: "{{ _lab_releases[item].url }}"
        checksum: "sha256:{{ _lab_releases[item].url }}.{{ _lab_releases[item].checksum }}"
        dest: "{{ _lab_release_dir }}/{{ item }}"
        mode: "0755"
        timeout: 60
      loop: "{{ _lab_absent_clients }}"
      when: (_lab_release_dir ~ '/' ~ item) is not file

- name: Link kind and kubectl into the lab's folder
  ansible.builtin.file:
    src: >-
      {{ _lab_conda_dir ~ '/bin/' ~ item if _lab_uses_conda else _lab_release_dir ~ '/' ~ item if item in _lab_absent_clients
         else lookup('ansible.builtin.pipe', 'command -v ' ~ item) | realpath }}
    dest: "{{ _lab_dir }}/bin/{{ item }}"
    state: link
  loop: [kind, kubectl]
