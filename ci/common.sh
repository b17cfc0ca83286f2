# What the scripts in this folder share: messages, package installation and finding CUDA.
# shellcheck shell=bash

set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# PACKAGE, or PACKAGE:PROGRAM if that program on the path will do, wherever it came from.
BUILD_PACKAGES=(
    gcc:cc g++:c++ make:make cmake:cmake pkg-config:pkg-config
    libsuitesparse-dev libopenblas-dev liblapacke-dev libbenchmark-dev libjansson-dev
    libarchive-dev zlib1g-dev libssl-dev libcurl4-openssl-dev:curl-config libcmocka-dev
)

say() {
    echo "== $*" >&2
}

# stop CODE MESSAGE
stop() {
    echo "$0: $2" >&2
    exit "$1"
}

has() {
    command -v "$1" >/dev/null
}

# Prints the comment at the head of the calling script.
usage() {
    sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0" | grep -v '^shellcheck'
}

is_installed() {
    [[ $1 == *:* ]] && has "${1#*:}" && return
    dpkg-query -W -f '${db:Status-Status}\n' "${1%:*}" 2>/dev/null | grep -qx installed
}

# Installs what is missing from the build's packages and those named. Where it cannot, the build
# goes on, since the libraries may be there by other means.
install_packages() {
    local package missing=() as_root=()
    for package in "${BUILD_PACKAGES[@]}" "$@"; do
        is_installed "$package" || missing+=("${package%:*}")
    done
    ((${#missing[@]} > 0)) || return 0

    ((EUID == 0)) || as_root=(sudo)
    if [[ -n ${PLUMBLINE_NO_INSTALL:-} ]] || ! has apt-get || ! has "${as_root[0]:-apt-get}"; then
        say "Not installing anything. These Debian packages, or the like, are needed: ${missing[*]}"
        return 0
    fi
    say "Installing with ${as_root[*]:+sudo }apt-get (PLUMBLINE_NO_INSTALL=1 prevents it): ${missing[*]}"
    "${as_root[@]}" apt-get -qq update || say "Some package lists could not be refreshed"
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq install -y --no-install-recommends "${missing[@]}" >/dev/null ||
        stop 3 "the packages could not be installed"
}

# Whether there is a CUDA compiler. NVIDIA's installer leaves it off the path.
find_nvcc() {
    CUDACXX=${CUDACXX:-$(command -v nvcc || echo /usr/local/cuda/bin/nvcc)}
    has "$CUDACXX" && export CUDACXX
}

# The architectures that the compiler knows from sm_75 on, as bare numbers in rising order.
known_architectures() {
    "$CUDACXX" --list-gpu-code | sed -n 's/^sm_\([0-9]*\)$/\1/p' | sort -n | awk '$1 >= 75'
}

# configure FOLDER CMAKE_OPTION...: speaks only if it fails.
configure() {
    local folder=$1 log
    shift
    if has ccache; then
        set -- -DCMAKE_{C,CXX,CUDA}_COMPILER_LAUNCHER=ccache "$@"
    fi
    if ! log=$(cmake -S "$ROOT" -B "$folder" -DCMAKE_RULE_MESSAGES=OFF "$@" 2>&1); then
        echo "$log" >&2
        stop 3 "CMake could not configure $folder"
    fi
}
