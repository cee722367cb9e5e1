#!/usr/bin/env bash
# Prints the path of the library in a Debian package, such as librocrand1. The package is unpacked,
# not installed, in FOLDER/PACKAGE, and is fetched only if it is not there.
set -euo pipefail

(($# == 2)) || {
    echo "usage: $0 FOLDER PACKAGE" >&2
    exit 2
}
mkdir -p "$1"
folder=$(realpath "$1") package=$2

if [[ ! -d $folder/$package ]]; then
    work=$(mktemp --directory --tmpdir="$folder")
    trap 'rm -rf "$work"' EXIT
    (cd "$work" && apt-get download "$package" && dpkg-deb --extract ./*.deb root) >&2
    mv "$work/root" "$folder/$package"
fi
find "$folder/$package/" -type f -name 'lib*.so.*' -print -quit | grep .
