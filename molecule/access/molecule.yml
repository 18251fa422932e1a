---
# Compares the choice of cluster and user with kubectl, and loses answers on their way from the lab.
scenario:
  name: access
