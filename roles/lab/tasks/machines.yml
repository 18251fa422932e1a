---
- name: Build the machines' image (about a minute, once)
  ansible.builtin.command:
    argv: ["{{ ansible_playbook_python }}", "{{ role_path }}/files/assemble_machine.py"]
    stdin: "{{ _lab_recipe | to_json }}"
    creates: "{{ _lab_machine_image }}"
  vars:
    _lab_recipe:
      target: "{{ _lab_machine_image }}"
      engine: "{{ _lab_engine }}"
      image: "{{ _lab_image }}"
      packages: "{{ _lab_machine_packages }}"
      folders: "{{ _lab_machine_files }}"
      contents: "{{ dict(_lab_machine_files | zip(_lab_machine_contents)) }}"
  when: _lab_machines | length > 0

- name: Start the machines that are wanted, and remove the others (about a minute)
  ansible.builtin.command:
    argv: ["{{ ansible_playbook_python }}", "{{ role_path }}/files/machines.py"]
    stdin: "{{ _lab_request | to_json }}"
  vars:
    _lab_request:
      folder: "{{ _lab_dir }}/machines"
      names: "{{ _lab_machines }}"
      shape: "{{ _lab_machine_shape }}"
      image: "{{ _lab_machine_image }}"
      engine: "{{ _lab_engine }}"
      control_plane: "{{ lab_name }}-control-plane"
      kubectl: "{{ _lab_dir }}/bin/kubectl"
  register: _lab_machine_run
  changed_when: _lab_machine_run.rc != 0 or (_lab_machine_run.stdout | from_json).changed

- name: Delete the Nodes of the machines that were removed
  ansible.builtin.command:
    argv: "{{ [_lab_dir ~ '/bin/kubectl', 'delete', 'node', '--ignore-not-found'] + (_lab_machine_run.stdout | from_json).removed }}"
  when: (_lab_machine_run.stdout | from_json).removed | length > 0
  changed_when: true

# After a power cut the Node may still say Ready, so the kubelet itself has to answer too.
- name: Wait until the machines are ready
  ansible.builtin.command:
    argv: "{{ [_lab_dir ~ '/bin/kubectl'] + (_lab_ask_kubelet if item.1 == 'kubelet' else _lab_ask_node) }}"
  vars:
    _lab_ask_kubelet: [get, --request-timeout=10s, --raw, "/api/v1/nodes/{{ item.0 }}/proxy/healthz"]
    _lab_ask_node: [wait, --for=condition=Ready, --timeout=10s, "node/{{ item.0 }}"]
  loop: "{{ _lab_machines | product(['kubelet', 'node']) }}"
  register: _lab_ready
  until: _lab_ready is succeeded
  retries: 60
  delay: 3
  changed_when: false
