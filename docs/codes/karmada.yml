---
not_karmada:
  meaning: >-
    The API server has no Cluster resource.
  remedy: >-
    Point the task's cluster options at Karmada's API server.
cluster_not_found:
  meaning: >-
    Karmada has no member cluster of that name.
  remedy: >-
    Correct the name.
no_clusters_matched:
  meaning: >-
    The selector matches no member cluster.
  remedy: >-
    Compare it with the clusters' labels.
controller_not_found:
  meaning: >-
    The host cluster has no Deployment of Karmada's controller manager under that name.
  remedy: >-
    Check `host_cluster`.
controller_unknown:
  meaning: >-
    A NoExecute taint was set without `host_cluster`, so nothing shows whether Karmada acts on it. This is a warning.
  remedy: >-
    Give `host_cluster`.
no_cluster_left:
  meaning: >-
    This guard fires when a binding loses its last cluster, and every member has a NoExecute taint.
  remedy: >-
    Leave one member untainted, or name the code in `allow`.
