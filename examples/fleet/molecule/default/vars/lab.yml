---
# Any other variable of role lab may go here, such as lab_kubernetes_version.
lab_dir: "{{ lookup('ansible.builtin.env', 'LAB_DIR') | realpath }}"
# Each pool gets one worker.
pools: [pool_general, pool_batch]
lab_workers: "{{ pools | length }}"

# This file in the lab's folder says that the scenario created the lab, and so may destroy it.
own_lab_mark: "{{ lab_dir }}/created-by-{{ (playbook_dir | hash('sha256'))[:8] }}"
molecule_inventory: "{{ lookup('ansible.builtin.env', 'MOLECULE_INVENTORY_FILE') | dirname }}"
