---
- name: Check the host and choose the engine
  ansible.builtin.import_tasks: host.yml

- name: Get kind and kubectl
  ansible.builtin.import_tasks: tools.yml

- name: Work with the engine
  environment: "{{ _lab_environment }}"
  block:
    - name: List the engine's images
      ansible.builtin.command:
        argv: ["{{ _lab_engine }}", images, --format, "{{ '{{.Repository}}:{{.Tag}}' }}"]
      register: _lab_images
      changed_when: false

    - name: Build the node image
      ansible.builtin.include_tasks: image.yml
      when: _lab_builds and _lab_image not in _lab_images.stdout_lines

    - name: See that the nodes will have Python
      ansible.builtin.import_tasks: python.yml

    - name: Create the cluster
      ansible.builtin.import_tasks: cluster.yml
      tags: lab_cluster

    - name: Bring the machines to their number
      ansible.builtin.include_tasks: machines.yml
      when: _lab_machines | length > 0 or (_lab_dir ~ '/machines') is directory
      tags: lab_cluster

- name: Link the collection, so that tests can import its pytest plugin
  ansible.builtin.file:
    src: "{{ role_path | dirname | dirname | realpath }}"
    dest: "{{ _lab_dir }}/{{ _lab_collection_link }}"
    state: link
    follow: false
  tags: lab_cluster

- name: Write the inventory and the file to source
  ansible.builtin.template:
    src: "{{ item }}.j2"
    dest: "{{ _lab_dir }}/{{ item }}"
    mode: "0644"
  loop: [inventory.yml, env]
  tags: lab_cluster
