# shellcheck shell=bash
# Building and entering an environment, for the scripts here and an archive's `reproduce`.
# Each sets `prefix`, the environment's folder.
: "${prefix:?}"

note() { printf 'hodgerank: %s\n' "$*" >&2; }

fail() {
  note "error: $*"
  exit 1
}

# Packages from elsewhere must neither satisfy pip nor shadow the pinned ones.
unset PYTHONHOME PYTHONPATH
export PYTHONNOUSERSITE=1

# Builds for a later processor than the first x86-64 would fail on a cluster's older nodes.
for_any_processor() {
  if [[ $HOSTTYPE == x86_64 ]]; then CONDA_OVERRIDE_ARCHSPEC=x86_64 "$@"; else "$@"; fi
}

# A shell that has conda set up knows it as a function, and has the program's path in a variable.
find_conda() {
  type -P micromamba "${MAMBA_EXE:-mamba}" mamba conda "${CONDA_EXE:-conda}" | sed -n 1p || true
}

# make_venv PYTHON...: make the venv with the first of them that is new enough.
make_venv() {
  local python
  for python in "$@"; do
    if "$python" -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      "$python" -m venv "$prefix"
      return
    fi
  done
  fail "found neither micromamba, mamba or conda, nor Python 3.11 or later with its venv module:" \
    "install one of them"
}

pip_install() { "$prefix/bin/python" -m pip install --disable-pip-version-check "$@"; }

# pack_name RECIPE: name a packed environment, so that one of other dependencies is never used.
pack_name() {
  local checksum
  checksum=$(cksum <<<"$1")
  echo "packed-${checksum%% *}.tar.gz"
}

# unpack FILE: install a packed environment, which needs no network and no conda.
unpack() {
  note "unpacking the environment into $prefix"
  mkdir -p "$prefix"
  tar --no-same-owner -xzf "$1" -C "$prefix"
  "$prefix/bin/python" "$prefix/bin/conda-unpack"
}

# The stamp is written last, so an interrupted build has none. It holds the folder, which programs
# there have baked in.
stamp() { printf '%s\n' "$prefix" "$1"; }
is_built() {
  [[ -x $prefix/bin/python && $(cat "$prefix/.stamp" 2>/dev/null) == "$(stamp "$1")" ]]
}

# The lock on descriptor 9 dies with the last process of a build, however that ends.
# macOS has no flock(1).
wait_for_lock() {
  if type -P flock >/dev/null; then
    flock -n 9 || { note "waiting for another build of the environment" && flock 9; }
  else
    perl -e 'flock(STDIN, 2) or exit 1' <&9
  fi || note "this file system cannot lock: start no other build until this one ends"
}

# build_once RECIPE COMMAND...: run COMMAND to make `prefix` anew, unless this RECIPE built it.
build_once() {
  local recipe=$1
  shift
  is_built "$recipe" && return
  [[ $prefix != *:* ]] || fail "PATH cannot hold $prefix, which has a colon: move the folder"
  (
    wait_for_lock
    is_built "$recipe" && exit
    failure="error: the environment was not built; the same command tries again"
    trap '[[ $? == 0 ]] || note "$failure"' EXIT
    export PIP_USER=0 PIP_REQUIRE_VIRTUALENV=0 PIP_QUIET=2
    export CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true
    rm -f "$prefix/.stamp"
    rm -rf "$prefix"
    "$@"
    stamp "$recipe" >"$prefix/.stamp"
  ) 9>"$prefix.lock" </dev/null >&2
}
