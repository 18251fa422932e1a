---
# Behind `make lab-up` and `make lab-down`, and Molecule's create and destroy.
- name: Create or destroy the lab
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  roles:
    - role: headroom.eviction.lab
      lab_dir: "{{ lookup('ansible.builtin.env', 'LAB_DIR') or playbook_dir ~ '/../../.lab' }}"
      lab_engine: "{{ lookup('ansible.builtin.env', 'LAB_ENGINE') or 'auto' }}"
      lab_image_source: "{{ lookup('ansible.builtin.env', 'LAB_IMAGE_SOURCE') or 'auto' }}"
      lab_image: "{{ lookup('ansible.builtin.env', 'LAB_IMAGE') }}"
      lab_debian_release: "{{ lookup('ansible.builtin.env', 'LAB_DEBIAN_RELEASE') or 12 }}"
      lab_kubernetes_version: "{{ lookup('ansible.builtin.env', 'LAB_KUBERNETES_VERSION') or '1.34.3' }}"
      lab_workers: "{{ lookup('ansible.builtin.env', 'LAB_WORKERS') or 2 }}"
      lab_machines: "{{ lookup('ansible.builtin.env', 'LAB_MACHINES') or 0 }}"
      lab_machine_cpus: "{{ lookup('ansible.builtin.env', 'LAB_MACHINE_CPUS') or 1 }}"
      lab_machine_memory: "{{ lookup('ansible.builtin.env', 'LAB_MACHINE_MEMORY') or '2Gi' }}"
      lab_machine_swap: "{{ lookup('ansible.builtin.env', 'LAB_MACHINE_SWAP') or 0 }}"
      lab_machine_huge_pages: "{{ lookup('ansible.builtin.env', 'LAB_MACHINE_HUGE_PAGES') or 0 }}"
      lab_machine_image_disk: "{{ lookup('ansible.builtin.env', 'LAB_MACHINE_IMAGE_DISK') or '2Gi' }}"
      lab_machine_kvm: "{{ lookup('ansible.builtin.env', 'LAB_MACHINE_KVM') or false }}"
