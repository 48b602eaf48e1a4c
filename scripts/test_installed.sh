#!/usr/bin/env bash
# Installs Plait in a new environment outside the checkout, and runs the demo and tests/installed/ there:
#
#     scripts/test_installed.sh WHEEL_OR_URL [PIP_ARGUMENT...]
#
# PYTHON names the interpreter, by default that of .venv/.
set -euo pipefail

root=$(realpath "$(dirname "$0")/..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset PYTHONPATH

install() { "$scratch/venv/bin/python" -m pip install --quiet --disable-pip-version-check "$@"; }
# Nothing but the environment is on the PATH, so there is no compiler.
run() { env --ignore-environment --chdir="$scratch" HOME="$scratch" PATH="$scratch/venv/bin" "$@"; }

"${PYTHON:-$root/.venv/bin/python}" -m venv "$scratch/venv"
install 'pip>=25.1'
install "$@"
cp -r "$root"/benchmarks/{demo,measuring}.py "$root"/tests/{conformance,installed} "$scratch"

# These come before the tools of the tests, which could hide a missing dependency.
run python demo.py
run python conformance/conform.py --in-process conformance/semantics

install pytest mypy
checks=(installed/check_package.py)
[[ $1 != *.whl ]] || checks+=(installed/check_wheel.py)
run python -m pytest -q "${checks[@]}"
