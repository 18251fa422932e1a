---
name: test

"on":
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  LAB_ENGINE: docker
  LAB_IMAGE_SOURCE: official

jobs:
  sanity:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: make setup
      - run: PATH="$PWD/.venv/bin:$PATH" tools/sanity.sh --full

  # Every release that the collection supports. Role lab fetches kind if the runner's is too old for the image.
  kubelets:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        kubernetes: [1.29.14, 1.30.13, 1.31.14, 1.32.11, 1.33.12, 1.34.11, 1.35.8, 1.36.4, 1.37.0]
    env:
      LAB_KUBERNETES_VERSION: ${{ matrix.kubernetes }}
    steps:
      - uses: actions/checkout@v4
      - run: make lab-up
      - run: make demo
      - name: Compare the model with this release's kubelet
        run: |
          # shellcheck source=/dev/null
          . .lab/env
          node=$(kind get nodes --name "$(jq -r .name .lab/lab.json)" | grep 'worker2$')
          kubectl drain "$node" --ignore-daemonsets --delete-emptydir-data
          docker cp "$node:/usr/bin/kubelet" .lab/kubelet
          python tools/kubelet_comparison/compare.py --kubelet .lab/kubelet --node "$node" --generate 240 verdicts.jsonl
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: kubelet-${{ matrix.kubernetes }}
          path: |
            verdicts.jsonl
            .lab/logs
          include-hidden-files: true

  # The whole suite, on the newest releases.
  scenarios:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        kubernetes: [1.34.11, 1.35.8, 1.36.4, 1.37.0]
    env:
      LAB_KUBERNETES_VERSION: ${{ matrix.kubernetes }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Give seven nodes enough inotify instances
        run: sudo sysctl fs.inotify.max_user_instances=1024 fs.inotify.max_user_watches=524288
      - run: .ci/run
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: logs-${{ matrix.kubernetes }}
          path: .lab/logs
          include-hidden-files: true
