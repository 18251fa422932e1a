# shellcheck shell=bash
# Sourced from the top of the checkout. A lab that is up is used and left up; otherwise one is made until the script ends.
lab=${LAB_DIR:-$PWD/.lab}
if [[ ! -f $lab/env ]]; then
  trap 'wait; make --no-print-directory lab-down' EXIT
  make --no-print-directory lab-up
fi
