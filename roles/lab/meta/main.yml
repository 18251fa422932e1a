---
galaxy_info:
  author: The headroom.eviction maintainers
  description: Create or destroy a kind cluster to test eviction on
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
