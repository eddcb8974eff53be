if HAVE_CMOCKA
check_LTLIBRARIES = tests/libharness.la
tests_libharness_la_SOURCES = \
	tests/built_ins.c tests/built_ins.h tests/cards.c tests/cards.h tests/compiling.c \
	tests/compiling.h tests/dialect.c tests/dialect.h tests/filled_store.c \
	tests/filled_store.h tests/fixtures.c tests/gated.c tests/gated.h tests/harness.c \
	tests/harness.h tests/in_process.c tests/in_process.h tests/members.c tests/members.h \
	tests/outcomes.c tests/outcomes.h tests/records.c tests/records.h tests/script.c \
	tests/script.h tests/staleness.c tests/staleness.h tests/tvm_log.h tests/users.c \
	tests/users.h tests/web_server.c tests/web_server.h
tests_libharness_la_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)

# The slowest come first, so that a parallel run ends sooner.
check_PROGRAMS =
if HAVE_ONNX
check_PROGRAMS += tests/test_conformance tests/test_random_models
endif
if HAVE_NATS
check_PROGRAMS += tests/test_fleet tests/test_fleet_faults tests/test_fleet_access \
	tests/test_fleet_history
EXTRA_tests_test_fleet_history_DEPENDENCIES = autotuned-fake-clock
tests_test_fleet_access_SOURCES = tests/test_fleet_access.c daemon/fleet/wish.c
tests_test_fleet_access_LDADD = $(LDADD) $(NATS_LIBS)
endif
check_PROGRAMS += \
	tests/test_conv2d tests/test_checking tests/test_nearby tests/test_mutants \
	tests/test_gemm tests/test_measuring tests/test_jobs tests/test_cpu tests/test_daemon \
	tests/test_expr tests/test_fill tests/test_get tests/test_install tests/test_racing \
	tests/test_store tests/test_target tests/test_task tests/test_tuner tests/test_packages \
	tests/test_import tests/test_lookup tests/test_builds tests/test_command tests/test_t1 \
	tests/test_recording_import tests/test_recordings tests/test_search tests/test_external \
	tests/test_precedents tests/test_replay tests/test_export tests/test_report \
	tests/test_confinement tests/test_busy_host tests/test_doctor tests/test_crashes \
	tests/test_damage tests/test_upkeep tests/test_service tests/test_settings \
	tests/test_access tests/test_limits tests/test_metrics tests/test_queue tests/test_lane \
	tests/test_properties tests/test_parser_limits tests/test_filters tests/test_traits \
	tests/test_frozen tests/test_sharing tests/test_memo tests/test_gpu_confinement \
	tests/test_dependencies tests/test_compilers tests/test_printed_code tests/test_figure \
	tests/test_verdicts tests/test_old_stores tests/test_store_growth tests/test_outputs \
	tests/test_privacy tests/test_clock_jumps
if HAVE_OPENCL
check_PROGRAMS += tests/test_opencl tests/test_opencl_launches
endif
if HAVE_CUDA
check_PROGRAMS += tests/test_cuda_kernels tests/test_cuda tests/test_cuda_signatures tests/test_gpu
if HAVE_ONNX
check_PROGRAMS += tests/test_cuda_models
endif
endif
if HAVE_ONNX
check_PROGRAMS += \
	tests/test_run tests/test_fast_run tests/test_concat tests/test_model_files \
	tests/test_passes tests/test_arrays tests/test_array_results tests/test_examples \
	tests/test_rounding tests/test_kernel_cache
endif
TESTS = $(check_PROGRAMS)
LDADD = tests/libharness.la libmeasure.la libtuner.la libstore.la libcore.la $(CMOCKA_LIBS) \
	$(DAEMON_LIBS) $(SECCOMP_LIBS)

tests_test_install_CPPFLAGS = $(AM_CPPFLAGS) -DPREFIX='"$(prefix)"' -DCOMPILER='"$(CC) $(SANITIZERS)"'
tests_test_install_LDADD = libautotune.la $(LDADD)
tests_test_filters_LDADD = libautotune.la $(LDADD)
tests_test_properties_LDADD = tests/libfuzzed.la libask.la $(LDADD)
tests_test_figure_SOURCES = tests/test_figure.c client/figure.c
tests_test_lane_SOURCES = tests/test_lane.c daemon/lane.c
tests_test_memo_SOURCES = tests/test_memo.c daemon/memo.c
tests_test_limits_SOURCES = tests/test_limits.c daemon/quota.c
tests_test_metrics_SOURCES = tests/test_metrics.c daemon/prometheus.c

if HAVE_ONNX
check_LTLIBRARIES += tests/libmodels.la
tests_libmodels_la_SOURCES = \
	tests/arrays.c tests/arrays.h \
	tests/models.c tests/models.h tests/notation.c tests/notation.h tests/random_model.c \
	tests/random_model.h tests/simulation.c tests/simulation.h
MODELS_LDADD = tests/libmodels.la libgraph.la $(LDADD)
tests_test_array_results_LDADD = $(MODELS_LDADD)
tests_test_arrays_LDADD = $(MODELS_LDADD)
tests_test_concat_LDADD = $(MODELS_LDADD)
tests_test_conformance_LDADD = $(MODELS_LDADD)
tests_test_cuda_models_LDADD = $(MODELS_LDADD)
tests_test_examples_LDADD = $(MODELS_LDADD)
tests_test_fast_run_LDADD = $(MODELS_LDADD)
tests_test_fleet_LDADD = $(MODELS_LDADD)
tests_test_kernel_cache_LDADD = $(MODELS_LDADD)
tests_test_model_files_LDADD = $(MODELS_LDADD)
tests_test_passes_LDADD = $(MODELS_LDADD)
tests_test_random_models_LDADD = $(MODELS_LDADD)
tests_test_rounding_LDADD = $(MODELS_LDADD)
tests_test_run_LDADD = $(MODELS_LDADD)
else
tests_test_fleet_LDADD = $(LDADD)
endif

# The daemon with a clock that tests can put forward. It lies beside the helpers that it starts.
EXTRA_PROGRAMS += autotuned-fake-clock
autotuned_fake_clock_SOURCES = $(autotuned_SOURCES) tests/fake_clock.c
autotuned_fake_clock_LDADD = $(autotuned_LDADD)
autotuned_fake_clock_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=clock_gettime,--wrap=pthread_cond_clockwait
EXTRA_tests_test_clock_jumps_DEPENDENCIES = autotuned-fake-clock
EXTRA_tests_test_jobs_DEPENDENCIES = autotuned-fake-clock
EXTRA_tests_test_limits_DEPENDENCIES = autotuned-fake-clock
EXTRA_tests_test_queue_DEPENDENCIES = autotuned-fake-clock
EXTRA_tests_test_upkeep_DEPENDENCIES = autotuned-fake-clock
else
check-local:
	@echo 'The tests need cmocka; install it and run configure again.' >&2; exit 1
endif

# What scripts/test-gpu runs. scripts/bundle reads the list.
gpu_programs =
if HAVE_CMOCKA
if HAVE_CUDA
gpu_programs += \
	tests/test_checking tests/test_conv2d tests/test_cuda_kernels tests/test_fill \
	tests/test_gemm tests/test_gpu tests/test_measuring tests/test_mutants tests/test_nearby \
	tests/test_racing
if HAVE_ONNX
gpu_programs += tests/test_cuda_models
endif
endif
endif
if HAVE_CUDA_PEERS
gpu_programs += bench/cublas-race bench/cudnn-race
endif

.PHONY: gpu-programs
gpu-programs: $(gpu_programs)
	@echo $(gpu_programs)

clean-local:
	rm -rf tests/kernel-cache tests/pocl-cache
EXTRA_DIST += tests/cuda_stand_in.c tests/mutants.cl tests/escapes.c tests/frozen tests/full-disk tests/guest
EXTRA_DIST += bench/with-cuda-libraries tests/bundle-checks
