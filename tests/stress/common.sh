# shellcheck shell=bash
# Sourced by each stress test and benchmark: builds what it needs, and gives it a temporary directory.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=${BUILD_DIR:-$root/build}
# A bundle comes built.
[[ ! -f $build/Makefile ]] || make -s -C "$build" all bench-programs >&2
PATH=$build:$build/bench:$build/tests/stress:$PATH

work=$(mktemp -d)
started=()
clean_up() {
	if ((${#started[@]})); then
		kill "${started[@]}" 2>/dev/null || true
		wait "${started[@]}" 2>/dev/null || true
	fi
	rm -rf "$work"
}
trap clean_up EXIT
unset AUTOTUNE_SOCKET
export AUTOTUNE_STORE=$work/store
