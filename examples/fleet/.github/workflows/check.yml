---
name: check

"on":
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install -r requirements.txt
      - run: ansible-galaxy collection install -r requirements.yml
      - run: ansible-playbook headroom.eviction.check -e check_report_dir=reports
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: reports
          path: reports
