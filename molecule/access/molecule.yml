---
# Puts the same kubeconfigs to kubectl and to the collection. It changes nothing outside a namespace of its own.
scenario:
  name: access
