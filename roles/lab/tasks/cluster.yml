---
- name: List the cluster's nodes
  ansible.builtin.command:
    argv: ["{{ _lab_dir }}/bin/kind", get, nodes, --quiet, --name, "{{ lab_name }}"]
  register: _lab_nodes
  changed_when: false

- name: Leave other clusters alone
  ansible.builtin.fail:
    msg: A kind cluster named {{ lab_name }} exists, but was not created from {{ _lab_dir }}. Choose another lab_name.
  when: _lab_nodes.stdout_lines | length > 0 and _lab_record.name | default('') != lab_name

- name: Keep a running lab as it is
  ansible.builtin.fail:
    msg: >-
      The lab in {{ _lab_dir }} is {{ _lab_record.name }}, with {{ _lab_record.workers }} workers on {{ _lab_record.image }}.
      Take it down before asking for another.
  when:
    - (_lab_dir ~ '/env') is file and _lab_record | length > 0
    - "[_lab_record.name, _lab_record.workers, _lab_record.image] != [lab_name, lab_workers | int, _lab_image]"

- name: Start the cluster
  when: _lab_nodes.stdout_lines | length == 0 or (_lab_dir ~ '/env') is not file
  block:
    - name: Record the cluster, so that it can be removed even if its creation is cut short
      ansible.builtin.copy:
        content: "{{ _lab_new_record | to_nice_json }}"
        dest: "{{ _lab_dir }}/lab.json"
        mode: "0644"
      vars:
        _lab_new_record:
          format: 1
          name: "{{ lab_name }}"
          image: "{{ _lab_image }}"
          workers: "{{ lab_workers | int }}"
          environment: "{{ _lab_environment }}"

    - name: Remove what an interrupted run left
      ansible.builtin.command:
        argv: ["{{ _lab_dir }}/bin/kind", delete, cluster, --name, "{{ lab_name }}"]
      when: _lab_nodes.stdout_lines | length > 0
      changed_when: true

    - name: Run kind (about 40 s)
      ansible.builtin.command:
        argv: ["{{ _lab_dir }}/bin/kind", create, cluster, --name, "{{ lab_name }}", --image, "{{ _lab_node_image }}", --retain, --config, "-"]
        stdin: "{{ lookup('ansible.builtin.template', 'kind.yml.j2') }}"
      changed_when: true

    - name: Wait until the nodes are ready and pods can be created
      ansible.builtin.command:
        argv: "{{ [_lab_dir ~ '/bin/kubectl', 'wait', '--timeout=180s'] + item }}"
      loop:
        - [--for=condition=Ready, nodes, --all]
        - ["--for=jsonpath={.metadata.name}=default", serviceaccount/default]
      register: _lab_ready
      until: _lab_ready is succeeded
      retries: 10
      delay: 2
      changed_when: false

    - name: Pull the probe image onto the nodes
      ansible.builtin.command:
        argv: ["{{ _lab_engine }}", exec, "{{ item }}", crictl, pull, "{{ _lab_probe_image }}"]
      loop: "{{ [lab_name ~ '-control-plane'] + _lab_workers }}"
      when: not _lab_from_packages
      changed_when: true
  rescue:
    - name: Keep the logs, then remove the broken cluster
      ansible.builtin.shell: |
        {{ _lab_kind }} export logs --name {{ lab_name | quote }} {{ (_lab_dir ~ '/logs') | quote }}
        {{ _lab_kind }} delete cluster --name {{ lab_name | quote }}
      vars:
        _lab_kind: "{{ (_lab_dir ~ '/bin/kind') | quote }}"
      changed_when: true

    - name: Say what went wrong
      ansible.builtin.fail:
        msg: >-
          The lab did not come up at "{{ ansible_failed_task.name }}":
          {{ (ansible_failed_result.stderr | default(ansible_failed_result.msg))[-2000:] }}
          The nodes' logs are in {{ _lab_dir }}/logs.
