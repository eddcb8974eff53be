# Built by `make bench-programs` only. The scripts in bench/ run them.
EXTRA_PROGRAMS = bench/fill-store bench/gemm-race bench/query-race bench/search-steps \
	bench/start-race bench/conv-race bench/flag-search bench/range-race

bench_conv_race_SOURCES = bench/kernels/conv_race.c bench/kernels/conv_peer.h \
	bench/kernels/layer.c bench/kernels/layer.h bench/common/race.c bench/common/race.h \
	bench/kernels/product.c bench/kernels/product.h
bench_conv_race_LDADD = libcommon.la
bench_fill_store_SOURCES = bench/daemon/fill_store.c
bench_fill_store_LDADD = libtuner.a libstore.a libcommon.la $(STORE_LIBS)
bench_flag_search_SOURCES = bench/search/flag_search.c tests/support/made_up_flags.c \
	tests/support/made_up_flags.h
bench_flag_search_LDADD = libtuner.a libcommon.la
bench_gemm_race_SOURCES = bench/kernels/gemm_race.c bench/kernels/blas_peer.c \
	bench/kernels/blas_peer.h bench/common/race.c bench/common/race.h bench/kernels/product.c \
	bench/kernels/product.h
bench_gemm_race_LDADD = libcommon.la
bench_query_race_SOURCES = bench/daemon/query_race.c
bench_query_race_LDADD = libcommon.la
bench_range_race_SOURCES = bench/ranges/range_race.c bench/common/race.c bench/common/race.h
bench_range_race_LDADD = libcommon.la
bench_search_steps_SOURCES = bench/search/search_steps.c
bench_search_steps_LDADD = libtuner.a libcommon.la
bench_start_race_SOURCES = bench/daemon/start_race.c
bench_start_race_LDADD = libcommon.la

if HAVE_OPENCL
EXTRA_PROGRAMS += bench/clblast-conv-race bench/clblast-race
clblast_race_sources = bench/kernels/clblast.c bench/kernels/clblast.h bench/common/race.c \
	bench/common/race.h bench/kernels/opencl_bench.c bench/kernels/opencl_bench.h \
	bench/kernels/product.c bench/kernels/product.h
bench_clblast_conv_race_SOURCES = bench/kernels/clblast_conv_race.c \
	bench/kernels/conv_launches.h bench/kernels/layer.c bench/kernels/layer.h \
	$(clblast_race_sources)
bench_clblast_conv_race_LDADD = libcommon.la $(OPENCL_LIBS)
bench_clblast_race_SOURCES = bench/kernels/clblast_race.c $(clblast_race_sources)
bench_clblast_race_LDADD = libcommon.la $(OPENCL_LIBS)
endif

if HAVE_CUDA_PEERS
EXTRA_PROGRAMS += bench/cublas-race bench/cudnn-race
gpu_race_sources = bench/kernels/gpu_bench.c bench/kernels/gpu_bench.h bench/common/race.c \
	bench/common/race.h bench/kernels/product.c bench/kernels/product.h
gpu_race_libraries = libcommon.la -L$(CUDA_DIR)/lib64 -L$(CUDA_DIR)/lib -lcublas -lcudart
bench_cublas_race_SOURCES = bench/kernels/cublas_race.c $(gpu_race_sources)
bench_cublas_race_LDADD = $(gpu_race_libraries)
bench_cudnn_race_SOURCES = bench/kernels/cudnn_race.c bench/kernels/layer.c \
	bench/kernels/layer.h $(gpu_race_sources)
bench_cudnn_race_LDADD = $(gpu_race_libraries) -lcudnn
endif

.PHONY: bench-programs
bench-programs: $(EXTRA_PROGRAMS)

CLEANFILES += $(EXTRA_PROGRAMS)
EXTRA_DIST += \
	bench/commands/honesty \
	bench/commands/honesty.py \
	bench/commands/work.c \
	bench/common/common.sh \
	bench/daemon/fleet \
	bench/daemon/fleet.py \
	bench/daemon/fleet_setup.py \
	bench/daemon/fleet_traffic.py \
	bench/daemon/import \
	bench/daemon/lookup \
	bench/daemon/query \
	bench/kernels/ceilings.c \
	bench/kernels/check-cost \
	bench/kernels/clblast.sh \
	bench/kernels/conv \
	bench/kernels/conv-opencl \
	bench/kernels/conv-outliers \
	bench/kernels/cuda \
	bench/kernels/gemm \
	bench/kernels/mobilenet2-layers \
	bench/kernels/onednn_conv.c \
	bench/kernels/opencl \
	bench/kernels/repeatability \
	bench/kernels/resnet50-layers \
	bench/kernels/self-races \
	bench/kernels/with-cuda-libraries \
	bench/models/compiled \
	bench/models/compiled.py \
	bench/models/export.py \
	bench/models/hide_avx512.c \
	bench/models/race \
	bench/models/race.py \
	bench/programs/bzip2 \
	bench/programs/common.sh \
	bench/programs/lzip \
	bench/programs/tm-align \
	bench/ranges/regret \
	bench/ranges/sort.c \
	bench/ranges/sort.json \
	bench/ranges/transpose.c \
	bench/ranges/transpose.json \
	bench/search/fourth-shape \
	bench/search/gains \
	bench/search/live \
	bench/search/live.py \
	bench/search/live_judge.py \
	bench/search/live_spaces.py \
	bench/search/record-spaces \
	bench/search/recordings.py \
	bench/search/replays \
	bench/search/replays.py \
	bench/search/unmeasured \
	bench/search/unmeasured.py \
	bench/search/vllm-loading \
	bench/search/vllm_loading.py
