# shellcheck shell=bash
# Sourced by the benchmark of each real program. apt needs a deb-src line.
# shellcheck source=bench/common/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../common/common.sh"
export budget=${BUDGET:-2m}
cd "$work" || exit

# fetch PACKAGE: unpacks the authors' own release, as Debian has it, in the present directory.
fetch() {
	apt-get source -qq --download-only --tar-only "$1" >&2
	tar xf "$1"_*.orig.tar.?z
}

# confirm RELEASE TUNED: times two commands with hyperfine, in rounds in which each goes first in turn.
confirm() {
	local round
	autotune export --format csv >&2
	cmp <(eval "$1") <(eval "$2")
	for round in $(seq "${ROUNDS:-6}"); do
		if ((round % 2)); then
			hyperfine -N --warmup 1 --runs 3 --export-json round.json -n release "$1" -n tuned "$2"
		else
			hyperfine -N --warmup 1 --runs 3 --export-json round.json -n tuned "$2" -n release "$1"
		fi &>hyperfine.log
		jq '.results | map({(.command): .median}) | add' round.json
	done | jq -rs 'def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
		def short: . * 1000 | round / 1000;
		map(.release / .tuned) as $gains |
		"hyperfine: \(map(.release) | median | short) s against \(map(.tuned) | median | short) s; " +
		"\($gains | median | short)x, and \($gains | min | short) to \($gains | max | short) in single rounds"'
}
