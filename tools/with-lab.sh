#!/usr/bin/env bash
# Runs a command against the lab, and makes one for it if none is up.
set -euo pipefail
cd "$(dirname "$0")/.."

# shellcheck source=/dev/null
. tools/ensure-lab.sh
(
  # shellcheck source=/dev/null
  . "${lab:?}/env"
  "$@"
)
