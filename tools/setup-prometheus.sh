#!/usr/bin/env bash
# Unpacks prometheus and promtool into .venv/prometheus. It needs no root, and installs and starts nothing.
set -euo pipefail
cd "$(dirname "$0")/.."
target=$PWD/.venv/prometheus
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

if command -v apt-get >/dev/null; then
  echo "Unpacking the distribution's Prometheus into .venv/prometheus"
  # Package lists of our own: those of a new machine are empty, and only root can fill them.
  mkdir -p "$work/lists/partial" "$work/cache"
  apt=(-qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache" -o "APT::Sandbox::User=$(id -un)")
  apt-get "${apt[@]}" update
  # From Debian 13 and Ubuntu 24.04, promtool is a package of its own.
  mapfile -t packages < <(apt-cache "${apt[@]}" search --names-only '^(prometheus|promtool)$' | cut -d' ' -f1)
  (cd "$work" && apt-get "${apt[@]}" download prometheus "${packages[@]}")
  for package in "$work"/*.deb; do dpkg-deb --extract "$package" "$work"; done
elif command -v micromamba >/dev/null; then
  echo "Unpacking conda-forge's Prometheus into .venv/prometheus"
  micromamba create --yes --quiet --prefix "$work/usr" --override-channels -c conda-forge prometheus
elif command -v prometheus >/dev/null && command -v promtool >/dev/null; then
  install -D -t "$work/usr/bin" "$(command -v prometheus)" "$(command -v promtool)"
else
  echo "The tests need Prometheus. Put prometheus and promtool on the PATH, or install micromamba." >&2
  exit 1
fi

install -D -t "$target" "$work/usr/bin/prometheus" "$work/usr/bin/promtool"
"$target/promtool" --version >/dev/null
touch "$target/ready"
