---
- name: Remove the machines
  ansible.builtin.command:
    argv: ["{{ ansible_playbook_python }}", "{{ role_path }}/files/machines.py"]
    stdin: "{{ {'folder': _lab_dir ~ '/machines', 'names': []} | to_json }}"
    removes: "{{ _lab_dir }}/machines"

- name: Delete the cluster
  ansible.builtin.command:
    argv: ["{{ _lab_dir }}/bin/kind", delete, cluster, --name, "{{ _lab_record.name }}"]
  environment: "{{ _lab_record.environment }}"
  changed_when: true

- name: Remove its files, but not the logs
  ansible.builtin.file:
    path: "{{ _lab_dir }}/{{ item }}"
    state: absent
  loop: [env, kubeconfig, inventory.yml, lab.json, "{{ _lab_collection_link }}"]
