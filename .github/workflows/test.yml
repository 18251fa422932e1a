---
name: test

"on":
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  sanity:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: make setup
      - run: PATH="$PWD/.venv/bin:$PATH" tools/sanity.sh --full

  official-images:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        kubernetes: [1.33.7, 1.34.3, 1.35.0]
    env:
      LAB_ENGINE: docker
      LAB_IMAGE_SOURCE: official
      LAB_KUBERNETES_VERSION: ${{ matrix.kubernetes }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: helm/kind-action@v1
        with:
          install_only: true
          version: v0.31.0
      - name: Give seven nodes enough inotify instances
        run: sudo sysctl fs.inotify.max_user_instances=1024 fs.inotify.max_user_watches=524288
      - run: .ci/run
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: logs-${{ matrix.kubernetes }}
          path: .lab/logs
          include-hidden-files: true
