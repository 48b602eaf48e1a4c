#!/usr/bin/env bash
# Builds the extension for each CPython from 3.11 to 3.15 that can be found, and runs pytest on it:
#
#     PYTHONS="/opt/a/bin/python /opt/b/bin/python" scripts/test_pythons.sh PYTEST_ARGUMENT...
#
# Without PYTHONS it looks on the PATH and in pyenv. Each version gets an environment and a build of its own in
# build-VERSION/. Only src/bindings sees Python, so ccache supplies the rest.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly VERSIONS=(3.11 3.12 3.13 3.14 3.15)
readonly BUILD=${BUILD:-build}

find_python() {
  local candidate
  for candidate in ${PYTHONS:-"python$1" "${PYENV_ROOT:-$HOME/.pyenv}/versions/$1".*/bin/python}; do
    if [[ $("$candidate" --version 2>/dev/null) == "Python $1."* ]]; then
      echo "$candidate"
      return
    fi
  done
  return 1
}

# build_for PYTHON FOLDER
build_for() {
  if [[ ! -f $2/build.ninja ]]; then
    "$1" -m venv "$2/venv" &&
      "$2/venv/bin/python" -m pip install --quiet --disable-pip-version-check 'pip>=25.1' &&
      "$2/venv/bin/python" -m pip install --quiet --group=build pytest &&
      cmake -S . -B "$2" -G Ninja --log-level=WARNING -DPython_EXECUTABLE="$(realpath "$2")/venv/bin/python" \
        -DPLAIT_WARNINGS_AS_ERRORS=ON || return
  fi
  ninja -C "$2" -j "${JOBS:-$(nproc)}" _core
}

report=()
status=0
for version in "${VERSIONS[@]}"; do
  folder=$BUILD-$version
  if ! python=$(find_python "$version"); then
    report+=("$version: not found")
  elif build_for "$python" "$folder" && PYTHONPATH=$PWD/python "$folder/venv/bin/python" -m pytest "$@"; then
    report+=("$version: passed")
  else
    report+=("$version: FAILED")
    status=1
  fi
done
printf 'Python %s\n' "${report[@]}"
exit $status
