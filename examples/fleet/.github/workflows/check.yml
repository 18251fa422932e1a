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
        with:
          fetch-depth: 2  # A pull request is checked out as a merge, whose first parent is the base branch.
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install -r requirements.txt
      - run: ansible-galaxy collection install -r requirements.yml

      - name: Check the base branch
        continue-on-error: true  # A broken base must not block the change that mends it.
        run: |
          git worktree add --detach "$RUNNER_TEMP/base" HEAD^1
          cd "$RUNNER_TEMP/base"
          ansible-playbook headroom.eviction.check -e check_fail_on=never -e check_report_dir=reports

      - name: Check this change
        run: |
          base="$RUNNER_TEMP/base/reports/check.json"
          test -f "$base" || base=""
          ansible-playbook headroom.eviction.check -e check_report_dir=reports -e "check_compare_to='$base'"

      - name: Put the review into the job's summary
        if: ${{ !cancelled() && hashFiles('reports/check.md') != '' }}
        run: cat reports/check.md >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: reports
          path: reports
