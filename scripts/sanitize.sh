#!/usr/bin/env bash
# Runs tests under Clang's sanitizers, from a build of their own in $BUILD-asan or $BUILD-tsan.
#
#   sanitize.sh address [ARGUMENTS OF PYTEST]   the Python tests, under ASan and UBSan
#   sanitize.sh thread                          the runtime's C++ tests, under TSan
set -euo pipefail
cd "$(dirname "$0")/.."

clang=${CLANG:-clang++}
python="$(realpath .venv/bin)/python"

# build FOLDER FLAGS TARGET
build() {
  [[ -f $1/build.ninja ]] || cmake -S . -B "$1" -G Ninja -DPython_EXECUTABLE="$python" -DPLAIT_BUILD_TESTS=ON \
    -DCMAKE_CXX_COMPILER="$clang" -DCMAKE_BUILD_TYPE=Sanitized -DCMAKE_LIBRARY_OUTPUT_DIRECTORY="$1/lib" \
    -DCMAKE_CXX_FLAGS="-O1 -gline-tables-only -DNDEBUG -fno-omit-frame-pointer $2"
  flock "$1" ninja -C "$1" -j "${JOBS:-$(nproc)}" "$3"
}

address() {
  local folder
  folder=$(realpath -m "${BUILD:-build}-asan")
  # The check of a function's type reads the bytes before it, which generated code need not have.
  build "$folder" "-fsanitize=address,undefined -fno-sanitize=function -fno-sanitize-recover=all -shared-libsan" _core

  # The package as it stands, but for its extension module.
  rm -rf "$folder/python"
  cp -rs "$PWD/python" "$folder/python"
  ln -sf "$folder"/lib/_core.*.so "$folder/python/plait/"
  ln -sf "$PWD/pyproject.toml" "$folder/"

  # CPython frees little at exit. LLVM's headers poison memory that its own library, built without ASan, then uses.
  export ASAN_OPTIONS=detect_leaks=0:allow_user_poisoning=0:allocator_may_return_null=1:${ASAN_OPTIONS:-}
  export UBSAN_OPTIONS=print_stacktrace=1:${UBSAN_OPTIONS:-}
  # Python is not linked to either library, and ASan must find C++'s at the start to follow exceptions.
  LD_PRELOAD="$("$clang" -print-file-name="libclang_rt.asan-$(uname -m).so") $("$clang" -print-file-name=libstdc++.so)" \
    PYTHONMALLOC=malloc PYTHONPATH="$folder/python:$PWD/tests" \
    "$python" -m pytest -o pythonpath=tests --capture=sys "$@"
}

thread() {
  local folder
  folder=$(realpath -m "${BUILD:-build}-tsan")
  build "$folder" -fsanitize=thread plait_runtime_tests
  TSAN_OPTIONS=halt_on_error=1:die_after_fork=0:allocator_may_return_null=1:${TSAN_OPTIONS:-} \
    "$folder/tests/cpp/plait_runtime_tests" --gtest_brief=1
}

"$@"
