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

# Prints the best parameters for its gemm. CLBLAST_PARAMETERS gives those of an earlier run.
clblast_parameters() (
	local best=${CLBLAST_PARAMETERS:-}
	if [[ ! $best ]]; then
		set -e
		cd "$work"
		tune_clblast
		best=$(jq -rs 'min_by(.best_time | tonumber) | "Xgemm:" + (.best_parameters | gsub(" "; ","))' {small,large}/*.json)
		echo "CLBlast's tuner tried $(jq -s 'map(.results | length) | add' {small,large}/*.json) configs, and chose $best" >&2
	fi
	# Without this, CLBlast keeps its other, untuned kernel for all but the largest products.
	echo "$best;GemmRoutine:XGEMM_MIN_INDIRECT_SIZE=0"
)
