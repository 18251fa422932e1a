---
- name: Read the user and the architecture
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", user, platform]

- name: Look for tools
  ansible.builtin.shell: |
    for tool in apt-get micromamba kubectl podman runc mmdebstrap ip iptables qemu-system-x86_64 qemu-img mke2fs ssh; do
      if command -v "$tool" >/dev/null; then echo "$tool"; fi
    done
    if command -v kind >/dev/null; then kind version; fi
    if command -v docker >/dev/null && timeout 20 docker info >/dev/null 2>&1; then echo docker; docker --version; fi
  register: _lab_search
  changed_when: false

# Rootless Podman can run kind only on a host that is set up for it. Podman may also answer to the name docker.
- name: Choose the engine
  ansible.builtin.set_fact:
    _lab_tools: "{{ _lab_search.stdout_lines }}"
    _lab_engine: "{{ lab_engine if lab_engine != 'auto' else _lab_record.environment.KIND_EXPERIMENTAL_PROVIDER | default(_lab_best) }}"
  vars:
    _lab_best: >-
      {{ 'docker' if 'Docker version' in _lab_search.stdout and not (_lab_root and 'podman' in _lab_search.stdout_lines) else 'podman' }}

- name: Check that the lab can run here
  ansible.builtin.fail:
    msg: "{{ _lab_problems | join(' ') }}"
  when: _lab_problems | length > 0
  vars:
    _lab_problems: "{{ _lab_checks | rejectattr('holds') | map(attribute='otherwise') }}"
    _lab_checks:
      - holds: "{{ lab_name is match('^[a-z0-9][a-z0-9-]{0,39}$') and lab_workers | int >= 1 }}"
        otherwise: lab_name takes up to 40 lower-case letters, digits and dashes, and lab_workers is 1 or more.
      - holds: "{{ _lab_engine != 'docker' or 'docker' in _lab_tools }}"
        otherwise: "'docker info' fails: install and start Docker, and let this user use its socket."
      - holds: "{{ not _lab_builds or _lab_can_build }}"
        otherwise: >-
          Building the node image needs root on x86_64, apt-get and micromamba. This is user
          {{ ansible_facts['user_id'] }} on {{ ansible_facts['architecture'] }}, and missing are:
          {{ ['apt-get', 'micromamba'] | difference(_lab_tools) | join(', ') or 'no tools' }}.
          With an image registry, set lab_image_source to official.
      - holds: "{{ not _lab_builds or _lab_version in _lab_package_versions }}"
        otherwise: "There are no packages of Kubernetes {{ _lab_version }}; choose from {{ _lab_package_versions | join(', ') }}."
      - holds: "{{ _lab_version is match('[0-9]+[.][0-9]+[.][0-9]+(-[a-z0-9.]+)?$') }}"
        otherwise: "lab_kubernetes_version is a whole version, such as {{ _lab_official_images | list | last }}, and not {{ _lab_version }}."
      - holds: "{{ lab_image is match('([A-Za-z0-9][A-Za-z0-9_.:/@-]*)?$') }}"
        otherwise: "lab_image is the name of an image, such as kindest/node:v1.36.1, and not '{{ lab_image }}'."
      - holds: "{{ lab_machines | int == 0 or (lab_machines | int > 0 and _lab_builds and lab_debian_release | int == 12) }}"
        otherwise: >-
          lab_machines is 0 or more. Machines are made from the built node image, which needs root on x86_64, apt-get,
          micromamba, lab_image_source auto or packages, and lab_debian_release 12.
      - holds: >-
          {{ _lab_machine_shape.cpus >= 1 and _lab_machine_shape.memory - _lab_machine_shape.huge_pages >= 512 * 2 ** 20
             and _lab_machine_shape.image_disk >= 64 * 2 ** 20 }}
        otherwise: >-
          A machine needs 1 CPU, 512Mi of lab_machine_memory beside its huge pages, and 64Mi of lab_machine_image_disk.
          Write sizes with a unit, as in 2Gi.
      - holds: "{{ [_lab_machine_shape.swap, _lab_machine_shape.huge_pages] | select | select('lt', 2 * 2**20) | length == 0 }}"
        otherwise: lab_machine_swap and lab_machine_huge_pages are 0, or at least 2Mi. Write sizes with a unit, as in 512Mi.

- name: Install what the host lacks
  when: _lab_missing | length > 0
  vars:
    _lab_needed: >-
      {{ (['podman'] if _lab_engine == 'podman' else []) + (['runc', 'ip', 'iptables'] if _lab_tunes_podman else [])
         + (['mmdebstrap'] if _lab_builds else [])
         + (['ip', 'qemu-system-x86_64', 'qemu-img', 'mke2fs', 'ssh'] if _lab_machines | length > 0 else []) }}
    _lab_missing: "{{ _lab_needed | difference(_lab_tools) }}"
  block:
    - name: Check that packages may be installed
      ansible.builtin.fail:
        msg: "Install {{ _lab_missing | join(', ') }}. The lab does so itself only as root, with apt-get and lab_install_packages."
      when: not (_lab_root and 'apt-get' in _lab_tools and lab_install_packages | bool)

    # The apt module needs python3-apt, which a virtual environment does not have.
    - name: Install host packages (about 30 s)  # noqa: command-instead-of-module
      ansible.builtin.shell: |
        apt-get -o DPkg::Lock::Timeout=300 update -qq &&
        apt-get -o DPkg::Lock::Timeout=300 install -y -qq --no-install-recommends {{ _lab_packages | map('quote') | join(' ') }}
      vars:
        _lab_packages: >-
          {{ _lab_missing | reject('in', _lab_host_packages) + _lab_missing | select('in', _lab_host_packages) | map('extract', _lab_host_packages)
             + (['netavark', 'aardvark-dns'] if 'podman' in _lab_missing else []) }}
      environment:
        DEBIAN_FRONTEND: noninteractive
      changed_when: true

- name: Create the lab's folder
  ansible.builtin.file:
    path: "{{ item }}"
    state: directory
    mode: "0755"
  loop: ["{{ _lab_dir }}/bin", "{{ _lab_dir }}/{{ _lab_collection_link | dirname }}"]

- name: Fit Podman to a host without systemd
  when: _lab_tunes_podman
  block:
    - name: Create /lib/modules, which kind mounts into every node
      ansible.builtin.command: mkdir -p /lib/modules
      args:
        creates: /lib/modules

    - name: Read the limits that containers may have
      ansible.builtin.shell: ulimit -Hn; ulimit -Hu; cat /proc/sys/kernel/pid_max
      args:
        executable: /bin/bash
      register: _lab_limits
      changed_when: false

    - name: Write Podman's settings
      ansible.builtin.template:
        src: containers.conf.j2
        dest: "{{ _lab_dir }}/containers.conf"
        mode: "0644"
