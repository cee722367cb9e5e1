#!/usr/bin/env bash
# Gets what building and the demo need. With --tests, --linters or --bench, it also gets what
# `make test`, `make lint` or `make bench` needs.
# On Debian it installs the missing packages. Elsewhere it names what to install.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/llvm.sh

packages=(
    build-essential pkg-config libz3-dev
    "llvm-$llvm" "clang-$llvm" "clang-tools-$llvm" "lld-$llvm"
    libvulkan1 mesa-vulkan-drivers vulkan-validationlayers spirv-tools
)
programs=(cc pkg-config spirv-val)

fail() {
    echo "error: $*" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null
}

install_on_debian() {
    local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get --quiet)
    for package in "${packages[@]}"; do
        if [[ $(dpkg-query --show --showformat '${db:Status-Status}\n' "$package" 2>&1) != installed* ]]; then
            missing+=("$package")
        fi
    done
    ((${#missing[@]} > 0)) || return 0
    if ((EUID != 0)); then
        has sudo || fail "as root, run: apt-get install ${missing[*]}"
        apt=(sudo "${apt[@]}")
    fi
    echo "Installing with apt: ${missing[*]}"
    # One unreachable source fails the update, though the others may have all that is needed.
    "${apt[@]}" update || echo "warning: some package lists are out of date" >&2
    "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" ||
        fail "could not install ${missing[*]} (Debian 12 has LLVM $llvm in bookworm-security)"
}

check_elsewhere() {
    local program missing=()
    for program in "${programs[@]}"; do
        has "$program" || missing+=("$program")
    done
    for program in llvm-mc llvm-objdump clang ld.lld; do
        find_llvm "$program" >/dev/null || missing+=("$program (LLVM $llvm if possible)")
    done
    pkg-config --exists z3 2>/dev/null || missing+=("Z3 with its headers")
    ((${#missing[@]} == 0)) || fail "install these first: $(printf '%s, ' "${missing[@]}")and a Vulkan driver if you have none"
}

has cargo || fail "install Rust first: https://rustup.rs"

case ${1:-} in
"") ;;
--tests)
    packages+=(chromium-headless-shell cmake libvulkan-dev glslang-tools)
    programs+=(c++ cmake glslangValidator)
    ;;
--linters)
    packages+=(shellcheck shfmt eslint node-typescript)
    programs+=(shellcheck shfmt eslint tsc)
    if ! { cargo fmt --version && cargo clippy --version; } &>/dev/null; then
        echo "Installing with rustup: rustfmt clippy"
        rustup component add rustfmt clippy
    fi
    ;;
--bench)
    packages+=(glslang-tools pocl-opencl-icd ocl-icd-libopencl1)
    programs+=(glslangValidator)
    ;;
*) fail "usage: $0 [--tests | --linters | --bench]" ;;
esac

if grep -qsx ID=debian /etc/os-release; then
    install_on_debian
else
    check_elsewhere
fi
