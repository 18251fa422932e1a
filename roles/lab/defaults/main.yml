---
lab_state: present
lab_dir: "{{ lookup('ansible.builtin.env', 'PWD') }}/.lab"
lab_name: "lab-{{ (lab_dir | realpath | hash('sha256'))[:4] }}"
lab_kubernetes_version: 1.34.3
lab_workers: 2
lab_machines: 0
lab_machine_cpus: 1
lab_machine_memory: 2Gi
lab_machine_swap: 0
lab_machine_huge_pages: 0
lab_machine_image_disk: 2Gi
lab_machine_kvm: false
lab_engine: auto
lab_image_source: auto
lab_image: ""
lab_debian_release: 12
lab_cache_dir: "{{ lookup('ansible.builtin.env', 'XDG_CACHE_HOME') or '~/.cache' | expanduser }}/headroom-eviction"
lab_install_packages: true
lab_kind_mirror: https://github.com/kubernetes-sigs/kind/releases/download
lab_kubectl_mirror: https://dl.k8s.io/release
