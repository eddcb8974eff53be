# shellcheck shell=bash
# Sourced by each benchmark.
# shellcheck source=tests/stress/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../tests/stress/common.sh"
export PYTHONPATH=$root/tests/stress${PYTHONPATH:+:$PYTHONPATH}

# tuned_gemm OUTPUT.so DIM=VALUE...: tunes from an empty store, and builds the answer as a user would.
tuned_gemm() {
	local output=$1
	shift
	rm -rf "$AUTOTUNE_STORE"
	autotune tune gemm "$@" --cache warm --trials "${TRIALS:-100}" --quiet | sed -n 's/^config /  /p' >&2
	autotune get gemm "$@" --require exact --format source -o "$work/gemm.c"
	cc -O2 -march=native -shared -fPIC -o "$output" "$work/gemm.c"
}
