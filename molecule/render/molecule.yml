---
# A rendered policy, put on a worker without this collection, against the same policy applied by playbook configure.
scenario:
  name: render
  test_sequence: [create, verify, destroy]
