# Built by `make bench-programs` only. The scripts in bench/ run them.
EXTRA_PROGRAMS = bench/gemm-race

bench_gemm_race_SOURCES = bench/gemm_race.c bench/blas_peer.c bench/blas_peer.h
bench_gemm_race_LDADD = libcore.la

.PHONY: bench-programs
bench-programs: $(EXTRA_PROGRAMS)

CLEANFILES += $(EXTRA_PROGRAMS)
EXTRA_DIST += bench/common.sh bench/gemm
