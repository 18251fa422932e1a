# shellcheck shell=bash
# Sourced from the top of the checkout. A lab that is up is used and left up. Otherwise one is made, which lasts until
# release_lab is called or the script ends.
lab=${LAB_DIR:-$PWD/.lab}
release_lab() { :; }
if [[ ! -f $lab/env ]]; then
  release_lab() {
    trap - EXIT
    wait
    make --no-print-directory lab-down
  }
  trap release_lab EXIT
  make --no-print-directory lab-up
fi
