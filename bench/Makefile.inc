# Built by `make bench-programs` only. The scripts in bench/ run them.
EXTRA_PROGRAMS = bench/fill-store bench/gemm-race bench/query-race bench/search-steps \
	bench/soak-clients bench/start-race bench/conv-race

bench_conv_race_SOURCES = bench/conv_race.c bench/conv_peer.h bench/layer.c bench/layer.h \
	bench/meeting.c bench/meeting.h bench/product.c bench/product.h
bench_conv_race_LDADD = libcore.la
bench_fill_store_SOURCES = bench/fill_store.c
bench_fill_store_LDADD = libtuner.la libstore.la libcore.la
bench_gemm_race_SOURCES = bench/gemm_race.c bench/blas_peer.c bench/blas_peer.h \
	bench/meeting.c bench/meeting.h bench/product.c bench/product.h
bench_gemm_race_LDADD = libcore.la
bench_query_race_SOURCES = bench/query_race.c
bench_query_race_LDADD = libcore.la
bench_search_steps_SOURCES = bench/search_steps.c
bench_search_steps_LDADD = libtuner.la libcore.la
bench_soak_clients_SOURCES = bench/soak_clients.c bench/soak_growth.c bench/soak_growth.h
bench_soak_clients_LDADD = libask.la libcore.la
bench_start_race_SOURCES = bench/start_race.c
bench_start_race_LDADD = libcore.la

if HAVE_OPENCL
EXTRA_PROGRAMS += bench/clblast-conv-race bench/clblast-race
clblast_race_sources = bench/clblast.c bench/clblast.h bench/meeting.c bench/meeting.h \
	bench/opencl_bench.c bench/opencl_bench.h bench/product.c bench/product.h
bench_clblast_conv_race_SOURCES = bench/clblast_conv_race.c bench/conv_launches.h bench/layer.c \
	bench/layer.h $(clblast_race_sources)
bench_clblast_conv_race_LDADD = libcore.la $(OPENCL_LIBS)
bench_clblast_race_SOURCES = bench/clblast_race.c $(clblast_race_sources)
bench_clblast_race_LDADD = libcore.la $(OPENCL_LIBS)
endif

if HAVE_CUDA_PEERS
EXTRA_PROGRAMS += bench/cublas-race bench/cudnn-race
gpu_race_sources = bench/gpu_bench.c bench/gpu_bench.h bench/meeting.c bench/meeting.h \
	bench/product.c bench/product.h
gpu_race_libraries = libcore.la -L$(CUDA_DIR)/lib64 -L$(CUDA_DIR)/lib -lcublas -lcudart
bench_cublas_race_SOURCES = bench/cublas_race.c $(gpu_race_sources)
bench_cublas_race_LDADD = $(gpu_race_libraries)
bench_cudnn_race_SOURCES = bench/cudnn_race.c bench/layer.c bench/layer.h $(gpu_race_sources)
bench_cudnn_race_LDADD = $(gpu_race_libraries) -lcudnn
endif
EXTRA_DIST += bench/cuda

.PHONY: bench-programs
bench-programs: $(EXTRA_PROGRAMS)

CLEANFILES += $(EXTRA_PROGRAMS)
EXTRA_DIST += bench/common.sh bench/fourth-shape bench/gemm bench/import bench/live bench/live.py \
	bench/lookup bench/opencl bench/query bench/record-spaces bench/recordings.py \
	bench/repeatability bench/replays.py bench/search bench/soak bench/fault_shim.c bench/faults \
	bench/faults.py bench/kills bench/kills.py bench/ledger.py bench/conv bench/ceilings.c \
	bench/onednn_conv.c bench/clblast.sh bench/conv-opencl bench/resnet50-layers bench/mobilenet2-layers \
	bench/export_models.py bench/models bench/models.py bench/fleet bench/fleet.py \
	bench/fleet_rig.py bench/fleet_traffic.py bench/conv-outliers bench/check-cost
