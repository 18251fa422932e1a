#!/usr/bin/env bash
# Creates .venv/NAME from tests/NAME.lock: another release of ansible-core, on a Python that it supports.
set -euo pipefail
cd "$(dirname "$0")/.."
name=$1 python=$2

echo "Installing the $name supported ansible-core, on Python $python, into .venv/$name"
if command -v micromamba >/dev/null; then
  micromamba create --yes --quiet --prefix "$PWD/.venv/python$python" --override-channels -c conda-forge "python=$python"
  python=$PWD/.venv/python$python/bin/python
fi
# Given only a version, uv finds that Python on this machine or downloads it.
uv venv --quiet --system-certs --clear --python "$python" ".venv/$name"
uv pip install --quiet --system-certs --python ".venv/$name" --require-hashes -r "tests/$name.lock"
".venv/$name/bin/python" -m compileall -qq -j0 -x '/(ansible_test|tests)/' ".venv/$name/lib" ||
  echo "Some packages could not be compiled ahead of time; they will load more slowly." >&2
touch ".venv/$name/ready"
