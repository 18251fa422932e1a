#!/usr/bin/env bash
# All tests. The scenarios mostly wait for kubelets, so the checks that need no cluster use the CPU time that they leave.
set -euo pipefail
cd "$(dirname "$0")/.."

mkdir -p .lab/logs
nice make --no-print-directory check unit-oldest unit-newest </dev/null >.lab/logs/check.log 2>&1 &
checks=$!
echo "The checks that need no cluster have started; their output goes to .lab/logs/check.log"

status=0
tools/with-lab.sh python tools/scenarios.py --quiet-after "$checks" || status=$?
wait "$checks" || status=$?
cat .lab/logs/check.log
echo "make test: $( ((status)) && echo FAILED || echo passed) after $((SECONDS / 60)) min $((SECONDS % 60)) s"
exit "$status"
