#!/usr/bin/env bash
# Runs the launches that the tests left in a folder, such as target/tmp/kernels, with the binary
# that WAVELIFT names. Further arguments go to `wavelift run`. It needs no LLVM and no Rust.
set -euo pipefail

folder=${1:?usage: $0 FOLDER [FLAG...]}
shift
# Each launch runs in its own folder.
WAVELIFT=$(realpath "$(command -v "${WAVELIFT:-wavelift}")")
export WAVELIFT

passed=0 failed=0
for script in "$folder"/*/run.sh; do
    if output=$(sh "$script" "$@" 2>&1); then
        passed=$((passed + 1))
    else
        failed=$((failed + 1))
        printf '%s failed:\n%s\n' "$script" "$output"
    fi
done
echo "$passed of $((passed + failed)) launches passed"
((failed == 0))
