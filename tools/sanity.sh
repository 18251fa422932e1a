#!/usr/bin/env bash
# Runs Ansible's own checks on the checkout. With --full, also those that download their tools from Ansible's servers.
set -euo pipefail
cd "$(dirname "$0")/.."

# ansible-test refuses a symbolic link, so it gets a copy.
export ANSIBLE_COLLECTIONS_PATH
ANSIBLE_COLLECTIONS_PATH=$(mktemp -d)
trap 'rm -r "$ANSIBLE_COLLECTIONS_PATH"' EXIT
collection=ansible_collections/headroom/eviction
mkdir -p "$ANSIBLE_COLLECTIONS_PATH/$collection"
git ls-files -z --cached --others --exclude-standard |
  tar --create --null --files-from - --ignore-failed-read | tar --extract -C "$ANSIBLE_COLLECTIONS_PATH/$collection"
cd "$ANSIBLE_COLLECTIONS_PATH/$collection"

python=$(python -c 'import sys; print("%d.%d" % sys.version_info[:2])')
if [[ ${1:-} == --full ]]; then
  ansible-test sanity --local --python "$python"
  exit
fi

downloading=(ansible-doc changelog import pep8 pslint pylint runtime-metadata validate-modules yamllint)
ansible-test sanity --local --python "$python" "${downloading[@]/#/--skip-test=}"

sanity=$(python -c 'import ansible_test; print(ansible_test.__path__[0])')/_util/controller/sanity
version=$(sed -n 's/^version: //p' galaxy.yml)
validate() {
  python "$sanity/validate-modules/validate.py" --arg-spec --collection "$collection" --collection-version "$version" "$@"
}
validate plugins/modules/*.py
validate --plugin-type connection plugins/connection/*.py
validate --plugin-type lookup plugins/lookup/*.py
validate --plugin-type inventory plugins/inventory/*.py
echo "The collection passes validate-modules."
