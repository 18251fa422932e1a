---
argument_specs:
  main:
    short_description: Create or destroy a kind cluster to test eviction on
    description:
      - Run it on C(localhost). It writes a kubeconfig, an inventory and a file C(env) to source into O(lab_dir).
      - It never touches your own kubeconfig, nor a cluster that it did not create.
      - It adds Python to a node image that lacks it, once, in a derived image that the engine keeps.
      - With C(--skip-tags lab_cluster), it only prepares the tools and the node image.
    options:
      lab_state:
        description: Whether the cluster should exist.
        type: str
        choices: [present, absent]
        default: present
      lab_dir:
        description: Folder for the kubeconfig, the inventory, C(env) and logs. Defaults to C(.lab) in the current folder.
        type: path
      lab_name:
        description: Name of the kind cluster. Defaults to one derived from O(lab_dir).
        type: str
      lab_kubernetes_version:
        description: The Kubernetes release to run.
        type: str
        default: 1.34.3
      lab_workers:
        description: Number of worker nodes.
        type: int
        default: 2
      lab_machines:
        description:
          - Number of QEMU machines that join the cluster as further workers, in the inventory group C(machines).
          - Each has its own kernel, cgroup v2, an image disk, SSH with sudo, and the kubelet's default thresholds.
          - They need the image source V(packages) and Debian 12. The number may change while the lab is up.
        type: int
        default: 0
      lab_machine_cpus:
        description: A machine's number of CPUs.
        type: int
        default: 1
      lab_machine_memory:
        description: A machine's memory.
        type: raw
        default: 2Gi
      lab_machine_swap:
        description: A machine's swap. With any, its kubelet starts with C(failSwapOn) off.
        type: raw
        default: 0
      lab_machine_huge_pages:
        description: How much of a machine's memory is set aside as huge pages of 2Mi.
        type: raw
        default: 0
      lab_machine_image_disk:
        description: The size of the disk that holds a machine's images and writable layers.
        type: raw
        default: 2Gi
      lab_machine_kvm:
        description: Whether machines use KVM. Otherwise their CPUs are emulated, which works anywhere and is slow.
        type: bool
        default: false
      lab_engine:
        description:
          - The container engine. V(auto) takes Docker if this user can use it, and else Podman, which it installs if need be.
          - For root, it prefers a Podman that is installed. A lab that is up keeps its engine.
        type: str
        choices: [auto, podman, docker]
        default: auto
      lab_image_source:
        description:
          - V(official) pulls the C(kindest/node) image of O(lab_kubernetes_version), by its digest if the role pins one.
          - V(packages) builds the node image from Debian and conda-forge packages, and needs no image registry.
          - V(auto) builds where it can (root on x86_64 with APT and micromamba, and a version that has packages), and otherwise pulls.
        type: str
        choices: [auto, official, packages]
        default: auto
      lab_image:
        description:
          - Any node image by name, such as a mirror's copy. It takes the place of O(lab_image_source).
          - If its tag starts with a version, as in C(kindest/node:v1.36.1), that takes the place of O(lab_kubernetes_version).
        type: str
        default: ""
      lab_debian_release:
        description:
          - The release of Debian from which V(packages) builds the node image.
          - With V(13) it has neither Python nor D-Bus, like the official images since kind 0.32.
        type: int
        choices: [12, 13]
        default: 12
      lab_cache_dir:
        description: Folder for downloaded tools. Defaults to C(headroom-eviction) in your cache folder.
        type: path
      lab_install_packages:
        description: Whether missing host packages may be installed with APT, when run as root.
        type: bool
        default: true
      lab_kind_mirror:
        description: Where kind's releases and their checksums are, for a host whose kind is missing or too old for the image.
        type: str
        default: https://github.com/kubernetes-sigs/kind/releases/download
      lab_kubectl_mirror:
        description: Where kubectl's releases and their checksums are, for a host that has no kubectl.
        type: str
        default: https://dl.k8s.io/release
