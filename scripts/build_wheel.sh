#!/usr/bin/env bash
# Builds a wheel for the Python of .venv/ into dist/, with the libraries that it needs and their licences.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly FOLDER=${BUILD:-build}-wheel
PATH=$(realpath .venv/bin):$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The flags and the depth of the folder are those of `make build`, so ccache has every object.
CMAKE_BUILD_PARALLEL_LEVEL=${JOBS:-$(nproc)} python -m pip wheel . --verbose --no-deps --no-build-isolation \
  --disable-pip-version-check --wheel-dir "$scratch/plain" \
  -Cbuild-dir="$FOLDER" -Ccmake.define.PLAIT_WARNINGS_AS_ERRORS=ON

# This bundles what is linked, except glibc and the C++ runtime. Vulkan's loader is not linked, and must be the
# system's own to find its drivers.
python -m auditwheel repair --zip-compression-level 0 --wheel-dir "$scratch/repaired" "$scratch"/plain/*.whl

python -m wheel unpack --dest "$scratch/unpacked" "$scratch"/repaired/*.whl
python scripts/add_licences.py "$scratch"/unpacked/* "$FOLDER"
mkdir -p dist
rm -f dist/plait-*.whl
python -m wheel pack --dest-dir dist "$scratch"/unpacked/*
