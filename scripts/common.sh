# shellcheck shell=bash
# Sourced by the other scripts: moves to the checkout, and installs what they need.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Outside the checkout, so that every clone shares it.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/xlakit
venv=$cache/venv
preset=${XLAKIT_PRESET:-default}
build=build
[[ $preset == default ]] || build=build-$preset
# What the scripts run stays out of the user's own cache of compiled kernels.
export XLAKIT_PIPELINE_CACHE=$PWD/$build/pipelines
# Python itself is not built with the sanitizers.
with_python=${XLAKIT_PYTHON:-ON}
[[ $preset != sanitize && $preset != thread ]] || with_python=OFF

die() {
  printf '%s\n' "$@" >&2
  exit 1
}

# Installs those of the given Debian packages that are missing. Without apt, it
# names them once and goes on, since they may be there under other names.
need_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "note: there is no apt here; this needs your system's equivalents of: $*" >&2
    return
  fi
  local missing=() as_root=() package
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  local install=(apt-get install -y --no-install-recommends "${missing[@]}")
  if ((EUID != 0)); then
    as_root=(sudo)
    sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v 2>/dev/null; } ||
      die "error: packages are missing, and installing them needs root. Run:" \
        "  sudo ${install[*]}" \
        "To use an LLVM 22 of your own instead, set MLIR_DIR to its lib/cmake/mlir."
  fi
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive "${install[@]}" -qq >/dev/null ||
    die "error: apt could not install: ${missing[*]}" \
      "If it has no LLVM 22, add LLVM's own apt repository, or set MLIR_DIR."
}

# As need_packages, unless MLIR_DIR names another LLVM.
need_llvm_packages() {
  [[ -n ${MLIR_DIR:-} ]] || need_packages "$@"
}

need_python() {
  python3 -c 'import ensurepip' 2>/dev/null || need_packages python3 python3-venv
}

# Makes $venv hold the oracles and the linters, or what another file requires.
need_venv() {
  local requirements=${1:-scripts/requirements.txt}
  cmp -s "$requirements" "$venv/requirements.txt" && return
  need_python
  echo "Installing Python packages into $venv"
  python3 -m venv "$venv"
  # Python compiles what is imported, which is a small part of TensorFlow.
  "$venv/bin/pip" install --quiet --disable-pip-version-check --no-compile -r "$requirements"
  cp "$requirements" "$venv/"
}

# `start COMMAND...` runs a command beside the script. `finish` waits for all
# of those, and fails if one did.
started=()
start() {
  trap wait EXIT
  # Bash would make it deaf to Ctrl-C.
  (trap - INT && "$@") &
  started+=($!)
}
finish() {
  local job
  for job in "${started[@]}"; do
    wait "$job"
  done
  started=()
}

llvm_prefix=${MLIR_DIR:-/usr/lib/llvm-22/lib/cmake/mlir}
export PATH=${llvm_prefix%/lib*/cmake/mlir*}/bin:$PATH
