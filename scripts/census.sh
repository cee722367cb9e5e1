#!/usr/bin/env bash
# Runs a `wavelift census` command, shows its report, and fails unless every kernel is complete.
set -euo pipefail

report=$("$@") || status=$?
echo "$report"
((${status:-0} == 0)) && grep --quiet --extended-regexp '^([0-9]+) of \1 kernels complete' <<<"$report"
