#!/usr/bin/env bash
# All tests. The checks that need no cluster run where the lab leaves CPU time: while it starts, and in the later stages.
set -euo pipefail
cd "$(dirname "$0")/.."

scenarios() { tools/with-lab.sh python tools/scenarios.py --part "$1" || failed+=("$1 scenarios"); }
failed=()

make --no-print-directory --jobs=2 --output-sync lint package sanity types </dev/null &
# shellcheck source=/dev/null
. tools/ensure-lab.sh
wait $!

scenarios first
nice make --no-print-directory --keep-going --jobs=2 --output-sync unit unit-oldest unit-newest </dev/null &
scenarios later
wait $! || failed+=("unit tests")
scenarios quiet

echo "make test took $((SECONDS / 60)) min $((SECONDS % 60)) s. Failed: ${failed[*]:-nothing}."
((${#failed[@]} == 0))
