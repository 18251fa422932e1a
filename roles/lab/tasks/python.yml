---
# Ansible's modules need Python on the nodes, and kind's images have had none since Debian 13.
- name: Look for Python in the node image, which is pulled if need be
  ansible.builtin.command:
    argv:
      - "{{ _lab_engine }}"
      - run
      - --rm
      - --network=none
      - --entrypoint=/bin/sh
      - "{{ _lab_image_reference }}"
      - -c
      - "{{ _lab_python_check }} || echo missing"
  register: _lab_python
  changed_when: false
  failed_when: false

- name: Check that the image could be run
  ansible.builtin.fail:
    msg: >-
      {{ _lab_engine }} cannot pull or run the node image {{ _lab_image }}. Check {{ 'lab_image' if lab_image else 'lab_kubernetes_version' }},
      and that this host reaches the image's registry. {{ _lab_python.stderr_lines | default([]) | select | reject('search', 'level=warning') | join(' ') }}
  when: _lab_python.rc | default(0) != 0

- name: Take the image as it is
  ansible.builtin.set_fact:
    _lab_node_image: "{{ _lab_image }}"

- name: Derive an image that has Python
  when: "'missing' in _lab_python.stdout_lines"
  vars:
    _lab_dockerfile: "{{ lookup('ansible.builtin.template', 'python.Dockerfile.j2') }}"
  block:
    - name: Read the image's ID, since a tag may move
      ansible.builtin.command:
        argv: ["{{ _lab_engine }}", image, inspect, --format, "{{ '{{.Id}}' }}", "{{ _lab_image_reference }}"]
      register: _lab_image_id
      changed_when: false

    - name: Name the derived image after what goes into it
      ansible.builtin.set_fact:
        _lab_node_image: "{{ _lab_repository }}/node-with-python:{{ ((_lab_image_id.stdout ~ _lab_dockerfile) | hash('sha256'))[:12] }}"

    # With the host's network and proxies, APT reaches whatever the host does.
    - name: Add Python (about 10 s, once)
      ansible.builtin.command:
        argv: "{{ [_lab_engine, 'build', '--force-rm', '--network=host', '--tag', _lab_node_image] + _lab_proxies + ['-'] }}"
        stdin: "{{ _lab_dockerfile }}"
      vars:
        _lab_proxy_names: [http_proxy, https_proxy, no_proxy]
        _lab_proxies: >-
          {{ _lab_proxy_names | zip(query('ansible.builtin.env', *_lab_proxy_names)) | selectattr(1) | map('first')
             | map('regex_replace', '^', '--build-arg=') | list }}
      when: _lab_node_image not in _lab_images.stdout_lines
      changed_when: true
  rescue:
    - name: Say that Python could not be added
      ansible.builtin.fail:
        msg: >-
          {{ _lab_image }} has no Python, and APT could not add it. Let this host reach the image's APT sources, or set
          lab_image to an image that has /usr/bin/python3.
          {{ (ansible_failed_result.stdout | default(''))[-1000:] }} {{ (ansible_failed_result.stderr | default(ansible_failed_result.msg))[-1000:] }}
