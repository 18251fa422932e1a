---
galaxy_info:
  author: The headroom.eviction maintainers
  description: Write alerts for Prometheus from each pool's eviction policy
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
