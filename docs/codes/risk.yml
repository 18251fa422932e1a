---
series_absent:
  meaning: >-
    Prometheus has the pods' peaks and not the nodes', so each node counts with its present headroom. This is a warning.
  remedy: >-
    Keep [the series](alerts.md#the-series) of the cgroups that have no pod.
