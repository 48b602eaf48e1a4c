#!/usr/bin/env bash
# Builds the extension for each row of the matrix below whose CPython can be found, and tests it:
#
#     PYTHONS="/opt/a/bin/python /opt/b/bin/python" scripts/test_pythons.sh [VERSION...]
#
# Without PYTHONS it looks on the PATH and in pyenv. Each row gets an environment and a build of its own in
# build-VERSION/. Few stages see Python or LLVM, so ccache supplies most objects.
set -euo pipefail
cd "$(dirname "$0")/.."

# CPython, NumPy, LLVM, and whether each NumPy operation is tested too. "newest" is what pip or CMake would choose.
readonly MATRIX=(
  "3.11 newest newest no"
  "3.12 2.0    19     yes"
  "3.13 newest newest no"
  "3.14 newest newest yes"
  "3.15 newest newest no"
)
readonly TESTS=(tests/test_bytecode_*.py tests/test_{breaks,explain,jit,source_reader,syntax}.py)
readonly OPERATION_TESTS=(tests/test_{numbers,operations,ufuncs}.py)
readonly BUILD=${BUILD:-build}
export PYTHONPATH=$PWD/python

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

# build_for PYTHON NUMPY LLVM FOLDER
build_for() {
  local packages=(--group=build hypothesis mpmath pytest scipy) options=(-DPLAIT_WARNINGS_AS_ERRORS=ON)
  [[ $2 == newest ]] || packages+=("numpy==$2.*")
  [[ $3 == newest ]] || options+=("-DPLAIT_LLVM_VERSIONS=$3")
  if [[ ! -f $4/build.ninja ]]; then
    "$1" -m venv "$4/venv" &&
      "$4/venv/bin/python" -m pip install --quiet --disable-pip-version-check 'pip>=25.1' &&
      "$4/venv/bin/python" -m pip install --quiet --only-binary=:all: "${packages[@]}" &&
      cmake -S . -B "$4" -G Ninja --log-level=WARNING -DPython_EXECUTABLE="$(realpath "$4")/venv/bin/python" \
        "${options[@]}" || return
  fi
  ninja -C "$4" -j "${JOBS:-$(nproc)}" _core
}

# run_tests PYTHON WITH_OPERATIONS
run_tests() {
  local files=("${TESTS[@]}")
  [[ $2 == no ]] || files+=("${OPERATION_TESTS[@]}")
  "$1" tests/conformance/conform.py --in-process tests/conformance/semantics && "$1" -m pytest -q "${files[@]}"
}

report=()
status=0
for row in "${MATRIX[@]}"; do
  read -r version numpy llvm with_operations <<<"$row"
  [[ $# == 0 || " $* " == *" $version "* ]] || continue
  folder=$BUILD-$version
  if ! python=$(find_python "$version"); then
    outcome="not found"
  elif build_for "$python" "$numpy" "$llvm" "$folder" && run_tests "$folder/venv/bin/python" "$with_operations"; then
    outcome=passed
  else
    outcome=FAILED
    status=1
  fi
  report+=("Python $version, NumPy $numpy, LLVM $llvm: $outcome")
done
printf '%s\n' "${report[@]}"
exit $status
