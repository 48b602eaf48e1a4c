#!/usr/bin/env bash
# Installs what is missing for one job, and says so:
#
#     scripts/setup.sh develop | lint | bench | fuzz | wheel
#
# System packages come from apt on Debian and Ubuntu, and Python packages go into .venv/.
# Elsewhere nothing is installed system-wide, and what is missing is named here or by CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly LLVM_VERSIONS=(22 21 20 19)
readonly PYTHON=${PYTHON:-python3}

say() { echo "plait: $*"; }
fail() { say "$*" >&2; exit 1; }
has() { command -v "$1" >/dev/null; }
has_apt() { has apt-get && has dpkg-query; }
is_installed() { [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }
is_offered() { apt-get install --simulate --no-install-recommends "$1" &>/dev/null; }

as_root() {
  if ((EUID == 0)); then
    "$@"
  else
    has sudo || fail "this needs root, and there is no sudo: $*"
    sudo "$@"
  fi
}

update_package_lists() {
  [[ -z ${lists_updated:-} ]] || return 0
  say "updating apt's package lists"
  as_root apt-get update -qq || say "some lists could not be updated; going on with what there is"
  lists_updated=yes
}

apt_install() {
  local package missing=()
  for package in "$@"; do is_installed "$package" || missing+=("$package"); done
  ((${#missing[@]})) || return 0
  update_package_lists
  say "installing ${missing[*]}"
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Installs the newest version on offer of an LLVM package, such as llvm-%s-dev.
apt_install_newest() {
  local version
  is_installed "${1/\%s/${LLVM_VERSIONS[0]}}" || update_package_lists
  for version in "${LLVM_VERSIONS[@]}"; do
    if is_offered "${1/\%s/$version}"; then
      apt_install "${1/\%s/$version}"
      return
    fi
  done
  fail "apt offers no ${1/\%s/N} for N in ${LLVM_VERSIONS[*]}; https://apt.llvm.org has them"
}

# Whether some supported version of an LLVM package is installed.
is_any_installed() {
  local version
  for version in "${LLVM_VERSIONS[@]}"; do is_installed "${1/\%s/$version}" && return; done
  return 1
}

require_programs() {
  local program
  for program in "$@"; do has "$program" || fail "$program is missing; install it and run this again"; done
}

python_says() { "$PYTHON" -c "import importlib.util, os, sys, sysconfig; sys.exit(not ($1))"; }

install_toolchain() {
  require_programs "$PYTHON"
  python_says 'sys.version_info >= (3, 11)' || fail "Python 3.11 or later is needed; name one with PYTHON=..."
  if has_apt; then
    local python packages=(g++ cmake ninja-build ccache lld)
    packages+=(libgtest-dev libisl-dev libpthreadpool-dev libsleef-dev libzstd-dev zlib1g-dev)
    packages+=(spirv-headers spirv-tools glslang-tools graphviz)
    packages+=(libvulkan-dev libvulkan-volk-dev mesa-vulkan-drivers vulkan-validationlayers)
    python=$("$PYTHON" -c 'import sys; print("python%d.%d" % sys.version_info[:2])')
    python_says 'importlib.util.find_spec("ensurepip")' || packages+=("$python-venv")
    python_says 'os.path.exists(sysconfig.get_path("include") + "/Python.h")' || packages+=("$python-dev")
    apt_install "${packages[@]}"
    is_any_installed llvm-%s-dev || apt_install_newest llvm-%s-dev
  fi
  require_programs "${CXX:-c++}" cmake ninja flock
}

create_environment() {
  # A linked worktree borrows the environment of the main checkout.
  if [[ -f .git && ! -e .venv ]]; then
    local shared
    shared=$(dirname "$(git rev-parse --path-format=absolute --git-common-dir)")/.venv
    [[ ! -d $shared ]] || ln -sfn "$shared" .venv
  fi
  if [[ ! -x .venv/bin/pip ]]; then
    say "creating .venv/"
    "$PYTHON" -m venv .venv
  fi
  # Its owner's package is the one that the environment imports.
  if [[ ! -L .venv ]]; then
    echo "$PWD/python" >"$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/plait.pth"
  fi
}

# Installs dependency groups of pyproject.toml.
pip_install() {
  say "installing any missing Python packages for: $*"
  .venv/bin/python -m pip install --quiet --disable-pip-version-check 'pip>=25.1'
  .venv/bin/python -m pip install --quiet --disable-pip-version-check "${@/#/--group=}"
}

case ${1:-} in
  develop)
    install_toolchain
    create_environment
    pip_install build test
    ;;
  lint)
    # The code is formatted by the first of LLVM_VERSIONS; the others may differ in details.
    if has_apt; then
      apt_install_newest clang-format-%s
      apt_install_newest clang-tidy-%s
    fi
    pip_install lint
    ;;
  bench | wheel) pip_install "$1" ;;
  fuzz)
    if has_apt; then
      apt_install_newest clang-%s
      apt_install_newest libclang-rt-%s-dev
    fi
    ;;
  *) fail "usage: scripts/setup.sh develop | lint | bench | fuzz | wheel" ;;
esac
