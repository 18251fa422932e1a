#!/usr/bin/env bash
# All tests. The checks that need no cluster run where the lab leaves CPU time.
set -euo pipefail
cd "$(dirname "$0")/.."

failed=()
scenarios() { tools/with-lab.sh python tools/scenarios.py --part "$1" || failed+=("$1 scenarios"); }
meanwhile() { nice make --no-print-directory --keep-going --jobs=2 --output-sync "$@" </dev/null & }

meanwhile lint package sanity types
# shellcheck source=/dev/null
. tools/ensure-lab.sh
wait $!

scenarios shared
meanwhile unit
scenarios whole
wait $! || failed+=("unit tests")
scenarios quiet

release_lab
meanwhile unit-oldest unit-newest
python tools/scenarios.py --part own || failed+=("the example")
wait $! || failed+=("unit tests on other releases of ansible-core")

echo "make test took $((SECONDS / 60)) min $((SECONDS % 60)) s. Failed: ${failed[*]:-nothing}."
((${#failed[@]} == 0))
