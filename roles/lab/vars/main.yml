---
_lab_dir: "{{ lab_dir | expanduser | realpath }}"
_lab_collection_link: lib/ansible_collections/headroom/eviction
_lab_version: >-
  {{ lab_image | regex_findall(':v([0-9]+[.][0-9]+[.][0-9]+)[^/]*$') | first
     | default(lab_kubernetes_version | string | regex_replace('^v', '')) }}
_lab_etcd_version: 3.4.16
_lab_package_kind_version: 0.31.0
_lab_package_versions: [1.29.4, 1.30.3, 1.31.4, 1.32.3, 1.33.4, 1.34.3]
# In order, each with the release of kind that made it. An older kind may not be able to start it, or to load images into it.
_lab_official_images:
  1.29.14: {kind: 0.27.0, sha256: 8703bd94ee24e51b778d5556ae310c6c0fa67d761fae6379c8e0bb480e6fea29}
  1.30.13: {kind: 0.29.0, sha256: 397209b3d947d154f6641f2d0ce8d473732bd91c87d9575ade99049aa33cd648}
  1.31.14: {kind: 0.31.0, sha256: 6f86cf509dbb42767b6e79debc3f2c32e4ee01386f0489b3b2be24b0a55aac2b}
  1.32.11: {kind: 0.31.0, sha256: 5fc52d52a7b9574015299724bd68f183702956aa4a2116ae75a63cb574b35af8}
  1.33.7: {kind: 0.31.0, sha256: d26ef333bdb2cbe9862a0f7c3803ecc7b4303d8cea8e814b481b09949d353040}
  1.33.12: {kind: 0.32.0, sha256: 3f5c8443c620245e4d355cfe09e96a91ead32ceaa569d3f1ca9edf0cb2fe2ff4}
  1.34.3: {kind: 0.31.0, sha256: 08497ee19eace7b4b5348db5c6a1591d7752b164530a36f855cb0f2bdcbadd48}
  1.34.11: {kind: 0.33.0, sha256: 44e222ee2132dab25ff87301682f89eb82c7880ea3a1bf543bfe9708fd08d67d}
  1.35.0: {kind: 0.31.0, sha256: 452d707d4862f52530247495d180205e029056831160e22870e37e3f6c1ac31f}
  1.35.8: {kind: 0.33.0, sha256: 07b2536e30b803ed61d1677a79df6115f798ce64c80f9e22f6ed45afd09323c0}
  1.36.1: {kind: 0.32.0, sha256: 3489c7674813ba5d8b1a9977baea8a6e553784dab7b84759d1014dbd78f7ebd5}
  1.36.4: {kind: 0.33.0, sha256: 099e049362a1526b2db71494e1947aae99bd16290d7c895f2b7ea312e3cbfaed}
  1.37.0: {kind: 0.33.0, sha256: a1ed56cfb0e7b93589bdf97c8cd566405a265939e3620fc4f5de89adff580ae5}
_lab_pin: "{{ _lab_official_images.get(_lab_version, {}) }}"
_lab_official_image: "kindest/node:v{{ _lab_version }}{{ '@sha256:' ~ _lab_pin.sha256 if _lab_pin else '' }}"
# An image that is not pinned gets the kind of the next one that is.
_lab_nearest_pin: "{{ _lab_official_images | select('version', _lab_version, '>=') | first | default(_lab_official_images | list | last) }}"
_lab_kind_version: "{{ _lab_package_kind_version if _lab_from_packages else _lab_official_images[_lab_nearest_pin].kind }}"

_lab_root: "{{ ansible_facts['effective_user_id'] == 0 }}"
_lab_can_build: >-
  {{ _lab_root and ansible_facts['architecture'] == 'x86_64' and 'apt-get' in _lab_tools and 'micromamba' in _lab_tools }}
_lab_builds: >-
  {{ not lab_image and (lab_image_source == 'packages'
                        or (lab_image_source == 'auto' and _lab_can_build and _lab_version in _lab_package_versions)) }}
# Also when it was built earlier or elsewhere, and is now given by name.
_lab_from_packages: "{{ _lab_builds or '/headroom-lab/node:' in lab_image }}"
_lab_conda_dir: >-
  {{ lab_cache_dir | expanduser }}/{{ 'node' if _lab_builds else 'client' }}-{{ _lab_version }}-kind-{{ _lab_kind_version }}

_lab_host_kind_version: "{{ _lab_tools | join(' ') | regex_findall('kind v([0-9.]+)') | first | default('0') }}"
_lab_absent_clients: >-
  {{ (['kind'] if _lab_host_kind_version is version(_lab_kind_version, '<') else []) + ['kubectl'] | reject('in', _lab_tools) | list }}
_lab_uses_conda: >-
  {{ _lab_builds or (_lab_absent_clients | length > 0 and 'micromamba' in _lab_tools and _lab_kind_version == _lab_package_kind_version) }}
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
# Like kind's own images on these releases, 12 has Python and 13 has neither Python nor D-Bus.
_lab_debian_releases:
  "12": {suite: bookworm, without: []}
  "13": {suite: trixie, without: "{{ _lab_python_packages + ['dbus'] }}"}
_lab_debian: "{{ _lab_debian_releases[lab_debian_release | string] }}"
_lab_python_packages: [libpython3-stdlib, python3-minimal]
_lab_python_check: /usr/bin/python3 -c 'import json, ssl'
_lab_node_packages: "{{ _lab_all_node_packages | reject('in', _lab_debian.without) | list }}"
_lab_all_node_packages:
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
     if _lab_builds else lab_image or _lab_official_image }}
# As kind spells it for Podman, which assumes no registry and may refuse a tag beside a digest.
_lab_image_reference: >-
  {{ ('' if _lab_image is match('(localhost|[^/]*[.:][^/]*)/') else 'docker.io/') ~ _lab_image | regex_replace(':[^:/]+@', '@') }}
_lab_probe_image: "{{ _lab_pause_image if _lab_from_packages else 'busybox:1.37.0' }}"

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
