#!/usr/bin/env bash
# Installs the last commit as users do, from Git and from the packaged crates, deletes the sources,
# and tries each binary somewhere else. The arguments go to `cargo install`, as `--debug` does.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/llvm.sh

readonly most_bytes=10000000 flags=(--locked "$@")
work=$(mktemp -d)
name=wavelift-trial-$$
trap 'rm -rf "$work" "${CARGO_HOME:-$HOME/.cargo}"/git/{db,checkouts}/"$name"-*' EXIT
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-target/install-trial}")
export CARGO_TARGET_DIR WAVELIFT_CACHE=$work/cache

step() {
    printf '\n== %s\n' "$1"
}

fail() {
    echo "error: $*" >&2
    exit 1
}

# Runs a command, which must end with this status and say this.
expect() {
    local wanted=$1 text=$2 status=0 output
    shift 2
    echo "\$ $*"
    output=$("$@" 2>&1) || status=$?
    [[ $status == "$wanted" && $output == *"$text"* ]] ||
        fail "expected status $wanted and \"$text\", and got $status and: $output"
}

try_running() {
    local no_llvm=(env WAVELIFT_LLVM=/nonexistent) no_vulkan=(env VK_ICD_FILENAMES=/nonexistent)
    local run=(wavelift run ../copy.co --grid 1 --block 2 --arg out:out.bin:8 --arg in:in.bin)
    expect 0 "v_add_f32_e32 v0, v1, v2" "${no_llvm[@]}" wavelift decode 01050002
    expect 0 "opcode" "${no_llvm[@]}" wavelift explain v_cndmask_b32_e64
    expect 0 "s_endpgm" "${no_llvm[@]}" "${no_vulkan[@]}" wavelift disasm ../copy.co
    expect 0 "" "${no_llvm[@]}" "${no_vulkan[@]}" wavelift translate ../copy.co --subgroup-size 32 -o copy.spv
    expect 0 "" spirv-val --target-env vulkan1.3 copy.spv
    printf wavelift >in.bin
    expect 0 "ran on" "${no_llvm[@]}" "${run[@]}"
    cmp in.bin out.bin && rm out.bin
    expect 0 "ran on cpu" "${no_llvm[@]}" "${no_vulkan[@]}" "${run[@]}" --device cpu
    cmp in.bin out.bin
    expect 0 "Vulkan loader" wavelift doctor
}

try_solving() {
    expect 0 "forms in" wavelift discover --target gfx908 --out tables
    expect 0 " 0 refused" wavelift solve --target gfx908 --family vop2,vop3p --out tables
    expect 0 " 0 differ" wavelift verify --target gfx908 --tables tables
    expect 0 "v_add_f32_e32 v0, v1, v2" wavelift decode --target gfx908 --tables tables 01050002
    expect 0 " 0 refused" wavelift solve --family sop2
    expect 2 "wavelift's sources" wavelift generate
}

try_not_solving() {
    expect 1 "built without" wavelift solve
}

# Runs trials in an empty folder, with the binary that is installed under this name.
try() (
    step "Try the binary: $1"
    mkdir "$work/far-$1" && cd "$work/far-$1"
    PATH=$work/$1/bin:$PATH
    for trial in "${@:2}"; do
        "$trial"
    done
)

git clone --quiet . "$work/$name"
"$(find_llvm clang)" -target amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -O2 -cl-std=CL2.0 -cl-no-stdinc \
    cli/tests/fixtures/copy.cl -o "$work/copy.co"
cd "$work"

step "Install from Git, with the solver and without"
cargo install "${flags[@]}" --root git --git "file://$work/$name" wavelift
cargo install "${flags[@]}" --root lean --git "file://$work/$name" wavelift --no-default-features

step "Package the crates"
rm -rf "$CARGO_TARGET_DIR/package"
cargo fetch --locked --manifest-path "$name/Cargo.toml"
cargo package --offline --locked --workspace --no-verify --manifest-path "$name/Cargo.toml"
rm -rf "$name" "${CARGO_HOME:-$HOME/.cargo}"/git/{db,checkouts}/"$name"-*

# Each is unpacked by itself, and patches stand in for the registry.
step "Install from the packages"
mkdir -p crates/.cargo
echo "[patch.crates-io]" >crates/.cargo/config.toml
for crate in "$CARGO_TARGET_DIR"/package/*.crate; do
    (($(wc -c <"$crate") < most_bytes)) || fail "$crate is too large for the registry"
    tar -xf "$crate" -C crates
    folder=$(basename "$crate" .crate)
    if [[ $folder == wavelift-[0-9]* ]]; then
        main=crates/$folder
    else
        echo "${folder%-*} = { path = \"$folder\" }" >>crates/.cargo/config.toml
    fi
done
(cd "$main" && cargo update --offline --workspace)
cargo install "${flags[@]}" --offline --root packaged --path "$main"
rm -rf crates

try git try_running try_solving
try packaged try_running try_solving
try lean try_running try_not_solving
echo "All three binaries work without their sources."
