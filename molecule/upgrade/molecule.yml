---
# What earlier releases stored, from tests/samples, is put on the lab and handed to this one.
scenario:
  name: upgrade
  test_sequence: [create, verify, destroy]
