---
_lab_dir: "{{ lab_dir | expanduser | realpath }}"
_lab_version: "{{ lab_kubernetes_version | string | regex_replace('^v', '') }}"
_lab_kind_version: 0.31.0
_lab_etcd_version: 3.4.16
_lab_package_versions: [1.29.4, 1.30.3, 1.31.4, 1.32.3, 1.33.4, 1.34.3]
_lab_official_images:
  1.33.7: kindest/node:v1.33.7@sha256:d26ef333bdb2cbe9862a0f7c3803ecc7b4303d8cea8e814b481b09949d353040
  1.34.3: kindest/node:v1.34.3@sha256:08497ee19eace7b4b5348db5c6a1591d7752b164530a36f855cb0f2bdcbadd48
  1.35.0: kindest/node:v1.35.0@sha256:452d707d4862f52530247495d180205e029056831160e22870e37e3f6c1ac31f

_lab_root: "{{ ansible_facts['effective_user_id'] == 0 }}"
_lab_can_build: >-
  {{ _lab_root and ansible_facts['architecture'] == 'x86_64' and 'apt-get' in _lab_tools and 'micromamba' in _lab_tools }}
_lab_builds: "{{ lab_image_source == 'packages' or (lab_image_source == 'auto' and not lab_image and _lab_can_build) }}"
_lab_conda_dir: >-
  {{ lab_cache_dir | expanduser }}/{{ 'node' if _lab_builds else 'client' }}-{{ _lab_version }}-kind-{{ _lab_kind_version }}

_lab_absent_clients: "{{ ['kind', 'kubectl'] | reject('in', _lab_tools) }}"
_lab_uses_conda: "{{ _lab_builds or (_lab_absent_clients | length > 0 and 'micromamba' in _lab_tools) }}"
_lab_os: "{{ ansible_facts['system'] | lower }}"
_lab_architecture: "{{ ansible_facts['architecture'] | replace('x86_64', 'amd64') | replace('aarch64', 'arm64') }}"
_lab_release_dir: "{{ lab_cache_dir | expanduser }}/releases-{{ _lab_version }}-kind-{{ _lab_kind_version }}-{{ _lab_architecture }}"
_lab_releases:
  kind:
    url: "{{ lab_kind_mirror.rstrip('/') }}/v{{ _lab_kind_version }}/kind-{{ _lab_os }}-{{ _lab_architecture }}"
    checksum: sha256sum
  kubectl:
    url: "{{ lab_kubectl_mirror.rstrip('/') }}/v{{ _lab_version }}/bin/{{ _lab_os }}/{{ _lab_architecture }}/kubectl"
    checksum: sha256

# The built image is named after everything that goes into it, so a changed input builds a new one.
_lab_repository: localhost/headroom-lab
_lab_pause_image: "{{ _lab_repository }}/pause:3.10"
_lab_node_packages:
  - busybox-static
  - conntrack
  - containerd
  - containernetworking-plugins
  - dbus
  - iproute2
  - iptables
  - kmod
  - libpython3-stdlib
  - procps
  - python3-minimal
  - runc
  - systemd
  - systemd-sysv
_lab_node_files:
  10-kubeadm.conf: /usr/lib/systemd/system/kubelet.service.d
  10-local.conflist: /etc/cni/net.d
  config.toml: /etc/containerd
  containerd-lab.conf: /etc/systemd/system/containerd.service.d
  entrypoint.sh: /usr/local/bin
  etcd+strategic.yaml: /kind/patches
  keep-pause-image.service: /etc/systemd/system
  kubelet.service: /usr/lib/systemd/system
  load-images.service: /etc/systemd/system
  node.target: /etc/systemd/system
  version: /kind
_lab_node_contents: "{{ query('ansible.builtin.template', *(_lab_node_files | map('regex_replace', '^(.+)$', 'node/\\1.j2'))) }}"
_lab_image_inputs:
  - "{{ [_lab_version, _lab_etcd_version, _lab_node_packages, _lab_node_files, _lab_node_contents] }}"
  - "{{ lookup('ansible.builtin.file', 'assemble_node.py') }}"
_lab_image: >-
  {{ _lab_repository ~ '/node:v' ~ _lab_version ~ '-' ~ (_lab_image_inputs | to_json | hash('sha256'))[:12]
     if _lab_builds else lab_image or _lab_official_images[_lab_version] }}
_lab_probe_image: "{{ _lab_pause_image if _lab_builds else 'busybox:1.37.0' }}"

_lab_workers: >-
  {{ range(1, lab_workers | int + 1) | map('string') | map('regex_replace', '^1$', '') | map('regex_replace', '^', lab_name ~ '-worker') }}

_lab_machines: >-
  {{ range(1, lab_machines | int + 1) | map('string') | map('regex_replace', '^1$', '') | map('regex_replace', '^', lab_name ~ '-machine') }}
_lab_machine_shape: >-
  {{ {'cpus': lab_machine_cpus | int, 'kvm': lab_machine_kvm | bool,
      'memory': lab_machine_memory | headroom.eviction.quantity | int,
      'swap': lab_machine_swap | headroom.eviction.quantity | int,
      'huge_pages': lab_machine_huge_pages | headroom.eviction.quantity | int,
      'image_disk': lab_machine_image_disk | headroom.eviction.quantity | int} }}
_lab_machine_packages: [linux-image-cloud-amd64, openssh-server, sudo, udev]
_lab_machine_files:
  fstab: /etc
  identity.service: /etc/systemd/system
  lab.conf: /etc/ssh/sshd_config.d
  ops: /etc/sudoers.d
_lab_machine_contents: "{{ query('ansible.builtin.template', *(_lab_machine_files | map('regex_replace', '^(.+)$', 'machine/\\1.j2'))) }}"
_lab_machine_inputs:
  - "{{ [_lab_image, _lab_machine_packages, _lab_machine_files, _lab_machine_contents] }}"
  - "{{ lookup('ansible.builtin.file', 'assemble_machine.py') }}"
_lab_machine_image: "{{ lab_cache_dir | expanduser | realpath }}/machine-{{ (_lab_machine_inputs | to_json | hash('sha256'))[:12] }}"

# The host's packages, where they are not named after their command.
_lab_host_packages: {ip: iproute2, qemu-system-x86_64: qemu-system-x86, qemu-img: qemu-utils, mke2fs: e2fsprogs, ssh: openssh-client}

# Without systemd, as inside a CI container, Podman's defaults cannot start a node.
_lab_tunes_podman: "{{ _lab_engine == 'podman' and _lab_root and '/run/systemd/system' is not directory }}"
_lab_environment: >-
  {{ {'KUBECONFIG': _lab_dir ~ '/kubeconfig', 'KIND_EXPERIMENTAL_PROVIDER': _lab_engine}
     | combine({'CONTAINERS_CONF': _lab_dir ~ '/containers.conf'} if _lab_tunes_podman else {}) }}
