# shellcheck shell=bash
# Sourced after common.sh by the races against CLBlast.
export POCL_CACHE_DIR=${work:?}/pocl

# Its four searches take hours on a CPU, and one fraction applies to all. So one run samples its
# first, small space and is then ended, and another samples the two large ones.
tune_clblast() {
	local tuner=(stdbuf -oL clblast_tuner_xgemm -precision 32 -m 512 -n 512 -k 512 -runs 2)
	mkdir small large
	env -C small "${tuner[@]}" -fraction "${CLBLAST_SMALL_FRACTION:-8}" >small/log &
	until grep -q '(2/4)' small/log || ! kill -0 "$!"; do sleep 1; done
	kill "$!"
	env -C large "${tuner[@]}" -fraction "${CLBLAST_LARGE_FRACTION:-2000}" >large/log
}

# race_gemm SIZE PARAMETERS [GET_OPTION...]: our answer for a square product against CLBlast, stock
# and with those parameters.
race_gemm() {
	local size=$1 macro launch=()
	autotune get gemm m="$size" n="$size" k="$size" --device opencl:0 "${@:3}" --format source -o gemm.cl
	for macro in GLOBAL_X GLOBAL_Y WX WY; do
		launch+=("$(($(echo "$macro" | cat gemm.cl - | cc -E -P -x c - | tail -n 1)))")
	done
	clblast-race "$size" "$size" "$size" gemm.cl "${launch[@]}" "$2"
}

# Prints the best parameters for its gemm. CLBLAST_PARAMETERS gives those of an earlier run.
clblast_parameters() (
	# Without this, CLBlast keeps its other, untuned kernel for all but the largest products.
	local routine='GemmRoutine:XGEMM_MIN_INDIRECT_SIZE=0' ranked parameters
	[[ ! ${CLBLAST_PARAMETERS:-} ]] || { echo "$CLBLAST_PARAMETERS;$routine" && exit; }
	set -e
	cd "$work"
	tune_clblast
	mapfile -t ranked < <(jq -rs 'map(.results[]) | sort_by(.time)[].parameters |
		"Xgemm:" + (to_entries | map("\(.key)=\(.value)") | join(","))' {small,large}/*.json)
	# Its tuner checks the kernel alone, and passes some configs with which the routine is wrong.
	for parameters in "${ranked[@]}"; do
		race_gemm 512 "$parameters;$routine" --quiet >/dev/null || continue
		echo "Of ${#ranked[@]} configs that CLBlast's tuner tried, the fastest right one is $parameters" >&2
		echo "$parameters;$routine"
		exit
	done
	exit 1
)
