---
# A QEMU machine over SSH: cgroup v2, a separate image disk, swap, huge pages, a power cut and the kernel's OOM killer.
# The tests add the machine to the lab and remove it again. Emulation is slow, so nothing else may run meanwhile.
scenario:
  test_sequence: [create, verify, destroy]
