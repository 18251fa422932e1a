---
# The source of AWX's inventory. Put your own nodes here.
control_plane:
  hosts:
    control-1:
workers:
  hosts:
    worker-1:
    worker-2:
