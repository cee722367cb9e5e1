#!/usr/bin/env bash
# Checks, without building, that every crate's package has what a registry and its users need.
set -euo pipefail
cd "$(dirname "$0")/.."

status=0
for manifest in */Cargo.toml; do
    grep -qx 'publish = false' "$manifest" && continue
    files=$(cargo package --quiet --list --allow-dirty --manifest-path "$manifest")
    for file in LICENSE-MIT LICENSE-APACHE README.md; do
        if ! grep -qx "$file" <<<"$files"; then
            echo "error: the package of $manifest has no $file" >&2
            status=1
        fi
    done
    for key in description keywords license; do
        if ! grep -Eq "^$key(\.workspace)? = " "$manifest"; then
            echo "error: $manifest has no $key" >&2
            status=1
        fi
    done
done
exit $status
