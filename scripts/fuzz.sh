#!/usr/bin/env bash
# Runs the named fuzz targets, or all of them, each for FUZZ_SECONDS, and stops at a finding.
# Each target makes its own first inputs. What it learns stays in target/fuzz for the next time.
set -euo pipefail
cd "$(dirname "$0")/.."

declare -A input_bytes=([decoder]=32 [objects]=40000 [tables]=20000 [cases]=4096 [scenes]=4096 [translator]=1024)
(($# > 0)) || set -- decoder objects tables cases scenes translator
for name; do
    [[ -v input_bytes[$name] ]] || {
        echo "error: $name is not one of: ${!input_bytes[*]}" >&2
        exit 2
    }
done

if ! cargo fuzz --version &>/dev/null; then
    echo "Installing with cargo: cargo-fuzz"
    cargo install --locked cargo-fuzz
fi

# The same versions of every crate as the product has.
cp Cargo.lock fuzz/
# A stable compiler has no sanitizers. Debug assertions and overflow checks take their place.
options=(--fuzz-dir fuzz --sanitizer none --debug-assertions --codegen-units 16)
limits=(-timeout=20 -rss_limit_mb=2048)

for name; do
    corpus=$PWD/target/fuzz/$name
    mkdir -p "$corpus"
    WAVELIFT_SEEDS=$corpus cargo fuzz run "${options[@]}" "$name" "$corpus" -- "${limits[@]}" \
        -max_total_time="${FUZZ_SECONDS:-600}" -max_len="${input_bytes[$name]}" -print_final_stats=1
    if [[ $name == translator ]]; then
        echo "Checking with spirv-val each module that the inputs give"
        WAVELIFT_VALIDATE=1 cargo fuzz run "${options[@]}" "$name" "$corpus" -- "${limits[@]}" -runs=0
    fi
done
