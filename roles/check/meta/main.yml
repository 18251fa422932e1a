---
galaxy_info:
  author: The headroom.eviction maintainers
  description: Judge the policy of each host against its size and version, with no cluster
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
