---
# The example repository, taken from the tarball and run as its README says, on the lab that is up.
scenario:
  name: example
  test_sequence: [create, verify, destroy]
