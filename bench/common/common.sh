# shellcheck shell=bash
# Sourced by each benchmark and stress test: builds what it needs, and gives it a directory that is removed after.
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
export AUTOTUNE_STORE=$work/store PYTHONPATH=$root/tests/stress${PYTHONPATH:+:$PYTHONPATH}

# tuned_gemm OUTPUT.so DIM=VALUE...: tunes from an empty store, and builds the answer as a user would.
tuned_gemm() {
	local output=$1
	shift
	rm -rf "$AUTOTUNE_STORE"
	autotune tune gemm "$@" --cache warm --trials "${TRIALS:-100}" --quiet | sed -n 's/^config /  /p' >&2
	autotune get gemm "$@" --require exact --format source -o "$work/gemm.c"
	cc -O2 -march=native -shared -fPIC -o "$output" "$work/gemm.c"
}
