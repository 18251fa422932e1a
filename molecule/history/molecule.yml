---
# Pods are ended in every way that a container node allows, and the history has to name each once.
scenario:
  name: history
  test_sequence: [create, verify, destroy]
