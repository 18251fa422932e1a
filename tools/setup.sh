#!/usr/bin/env bash
# Creates .venv from the lock file, and makes this checkout the collection inside it.
set -euo pipefail
cd "$(dirname "$0")/.."

suits() { "$1" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; }

# Distributions optimise their Python, while a version manager's often takes a fifth more CPU for the same playbook.
python=${PYTHON:-$(suits /usr/bin/python3 && echo /usr/bin/python3 || echo python3)}
suits "$python" || { echo "Python 3.11 or newer with its venv module is needed; set PYTHON to one." >&2; exit 1; }

echo "Installing the development tools into .venv"
[[ -x .venv/bin/pip ]] || "$python" -m venv .venv
.venv/bin/pip install --quiet "$(grep -o '^uv==[^ ]*' requirements.lock)"
.venv/bin/uv pip install --quiet --system-certs --python .venv/bin/python --require-hashes -r requirements.lock

# Ansible looks for collections on sys.path, so one .pth file serves it, pytest and Molecule.
mkdir -p .venv/collections/ansible_collections/headroom
ln -sfn "$PWD" .venv/collections/ansible_collections/headroom/eviction
site=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
echo "$PWD/.venv/collections" >"$site/headroom-eviction.pth"

# Every task starts a Python process; without bytecode each start costs seconds.
.venv/bin/python -m compileall -qq -j0 -x '/(ansible_collections|ansible_test|tests|mypy|pip)/' "$site" ||
  echo "Some packages could not be compiled ahead of time; they will load more slowly." >&2
touch .venv/ready
