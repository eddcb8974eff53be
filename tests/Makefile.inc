include tests/fuzz/Makefile.inc

if HAVE_CMOCKA
check_LIBRARIES = tests/libsupport.a
tests_libsupport_a_SOURCES = \
	tests/support/built_ins.c tests/support/built_ins.h \
	tests/support/cards.c tests/support/cards.h \
	tests/support/compiling.c tests/support/compiling.h \
	tests/support/dialect.c tests/support/dialect.h \
	tests/support/filled_store.c tests/support/filled_store.h \
	tests/support/fixtures.c \
	tests/support/gated.c tests/support/gated.h \
	tests/support/harness.c tests/support/harness.h \
	tests/support/in_process.c tests/support/in_process.h \
	tests/support/made_up_flags.c tests/support/made_up_flags.h \
	tests/support/members.c tests/support/members.h \
	tests/support/operator_models.h \
	tests/support/outcomes.c tests/support/outcomes.h \
	tests/support/records.c tests/support/records.h \
	tests/support/script.c tests/support/script.h \
	tests/support/staleness.c tests/support/staleness.h \
	tests/support/tvm_log.h \
	tests/support/users.c tests/support/users.h \
	tests/support/web_server.c tests/support/web_server.h
if HAVE_ONNX
tests_libsupport_a_SOURCES += \
	tests/support/arrays.c tests/support/arrays.h \
	tests/support/models.c tests/support/models.h \
	tests/support/notation.c tests/support/notation.h \
	tests/support/random_model.c tests/support/random_model.h \
	tests/support/simulation.c tests/support/simulation.h
endif

# The slowest come first, so that a parallel run ends sooner.
check_PROGRAMS =
if HAVE_ONNX
check_PROGRAMS += \
	tests/system/models/test_conformance \
	tests/system/models/test_random_models
endif
if HAVE_NATS
check_PROGRAMS += \
	tests/system/fleet/test_fleet \
	tests/system/fleet/test_fleet_faults \
	tests/system/fleet/test_fleet_access \
	tests/system/fleet/test_fleet_history
endif
check_PROGRAMS += \
	tests/system/kernels/test_conv2d \
	tests/system/measuring/test_checking \
	tests/system/answers/test_nearby \
	tests/system/measuring/test_mutants \
	tests/system/kernels/test_gemm \
	tests/system/kernels/test_quantised \
	tests/system/kernels/test_attention \
	tests/system/measuring/test_measuring \
	tests/system/jobs/test_jobs \
	tests/fuzz/test_properties \
	tests/stress/test_crashes \
	tests/system/answers/test_builds \
	tests/system/answers/test_cmake \
	tests/system/answers/test_compilers \
	tests/system/answers/test_dependencies \
	tests/system/answers/test_dispatcher \
	tests/system/answers/test_donors \
	tests/system/answers/test_filters \
	tests/system/answers/test_get \
	tests/system/answers/test_lookup \
	tests/system/answers/test_printed_code \
	tests/system/answers/test_ranges \
	tests/system/answers/test_shipping \
	tests/system/answers/test_verdicts \
	tests/system/formats/test_export \
	tests/system/formats/test_import \
	tests/system/formats/test_packages \
	tests/system/formats/test_parser_limits \
	tests/system/formats/test_recording_import \
	tests/system/formats/test_recordings \
	tests/system/formats/test_report \
	tests/system/formats/test_vllm \
	tests/system/jobs/test_clock_jumps \
	tests/system/jobs/test_command \
	tests/system/jobs/test_command_builds \
	tests/system/jobs/test_command_races \
	tests/system/jobs/test_external \
	tests/system/jobs/test_priors \
	tests/system/jobs/test_queue \
	tests/system/jobs/test_replay \
	tests/system/jobs/test_speedup \
	tests/system/measuring/test_busy_host \
	tests/system/measuring/test_confinement \
	tests/system/measuring/test_cpu \
	tests/system/measuring/test_own_checks \
	tests/system/measuring/test_placement \
	tests/system/measuring/test_languages \
	tests/system/measuring/test_t1 \
	tests/system/release/test_frozen \
	tests/system/release/test_install \
	tests/system/release/test_tutorial \
	tests/system/service/test_access \
	tests/system/service/test_daemon \
	tests/system/service/test_doctor \
	tests/system/service/test_limits \
	tests/system/service/test_metrics \
	tests/system/service/test_privacy \
	tests/system/service/test_service \
	tests/system/service/test_settings \
	tests/system/store/test_damage \
	tests/system/store/test_old_stores \
	tests/system/store/test_outputs \
	tests/system/store/test_store \
	tests/system/store/test_upkeep \
	tests/unit/test_answer_cache \
	tests/unit/test_base \
	tests/unit/test_client_races \
	tests/unit/test_config_properties \
	tests/unit/test_dtype \
	tests/unit/test_expr \
	tests/unit/test_expr_to_c \
	tests/unit/test_last_number \
	tests/unit/test_fill \
	tests/unit/test_gains \
	tests/unit/test_gpu_confinement \
	tests/unit/test_gpu_table \
	tests/unit/test_hash_table \
	tests/unit/test_job \
	tests/unit/test_options \
	tests/unit/test_query_codecs \
	tests/unit/test_racing \
	tests/unit/test_range_search \
	tests/unit/test_run_queue \
	tests/unit/test_search \
	tests/unit/test_sharing \
	tests/unit/test_store_growth \
	tests/unit/test_target \
	tests/unit/test_task \
	tests/unit/test_tuner \
	tests/unit/test_worker_protocol \
	tests/system/release/test_contributing
if HAVE_OPENCL
check_PROGRAMS += \
	tests/system/measuring/test_opencl \
	tests/unit/test_opencl_launches
endif
if HAVE_CUDA
check_PROGRAMS += \
	tests/system/cuda/test_cuda_kernels \
	tests/system/cuda/test_cuda \
	tests/unit/test_cuda_signatures \
	tests/system/cuda/test_gpu
if HAVE_ONNX
check_PROGRAMS += \
	tests/system/cuda/test_cuda_models
endif
endif
if HAVE_ONNX
check_PROGRAMS += \
	tests/system/models/test_fast_run \
	tests/system/models/test_fusion \
	tests/system/models/test_kernel_cache \
	tests/system/models/test_model_files \
	tests/system/models/test_quantised_models \
	tests/system/models/test_rounding \
	tests/system/models/test_run \
	tests/system/release/test_examples \
	tests/unit/test_array_results \
	tests/unit/test_arrays \
	tests/unit/test_concat \
	tests/unit/test_operations \
	tests/unit/test_passes \
	tests/system/models/test_coverage \
	tests/system/models/test_compile
endif
TESTS = $(check_PROGRAMS)

# The unit tests, the frozen transcripts, and one short system test of each main path.
quick_tests = $(filter tests/unit/% $(addprefix %/test_,frozen get lookup queue replay export \
	old_stores confinement access model_files),$(check_PROGRAMS))

# A test takes from these archives only what it calls.
LDADD = tests/libsupport.a $(product_archives) $(product_libraries) $(CMOCKA_LIBS)

tests_system_release_test_install_CPPFLAGS = $(AM_CPPFLAGS) -DPREFIX='"$(prefix)"' \
	-DCOMPILER='"$(CC) $(SANITIZERS)"'
tests_system_release_test_install_LDADD = libautotune.la $(LDADD)
tests_system_answers_test_filters_LDADD = libautotune.la $(LDADD)
tests_system_answers_test_ranges_LDADD = libautotune.la $(LDADD)
tests_fuzz_test_properties_LDADD = tests/libfuzzed.a $(LDADD)
tests_fuzz_test_properties_LDFLAGS = $(AM_LDFLAGS) $(fuzz_wraps)

# The daemon with a clock that tests can put forward. It lies beside the helpers that it starts.
check_DATA = autotuned-fake-clock

# Tests that run a model in their own process look for the built-in tasks beside themselves.
task_links = tests/unit/built-in-tasks tests/system/cuda/built-in-tasks
check_DATA += $(task_links)
CLEANFILES += $(task_links)
$(task_links):
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(LN_S) -f -n -r built-in-tasks $@
else
check-local:
	@echo 'The tests need cmocka; install it and run configure again.' >&2; exit 1
endif

# What scripts/test runs.
.PHONY: check-full check-quick
check-full: chosen = $(check_PROGRAMS)
check-quick: chosen = $(quick_tests)
check-full check-quick:
	$(MAKE) check check_PROGRAMS='$(filter-out $(addprefix %/test_,$(LEAVE_OUT)),$(chosen))'

if HAVE_ONNX
graph_archive = libgraph.a
endif
product_archives = $(graph_archive) libdaemon.a libmeasure.a libcli.a libreport.a libformats.a \
	libtuner.a libstore.a libask.la libcommon.la
product_libraries = $(DAEMON_LIBS) $(NATS_LIBS) $(STORE_LIBS) $(MEASURE_LIBS) $(PROTOBUF_C_LIBS)

EXTRA_PROGRAMS += autotuned-fake-clock
autotuned_fake_clock_SOURCES = $(autotuned_SOURCES) tests/support/fake_clock.c
autotuned_fake_clock_LDADD = $(autotuned_LDADD)
autotuned_fake_clock_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=clock_gettime,--wrap=pthread_cond_clockwait

EXTRA_PROGRAMS += tests/stress/soak-clients
tests_stress_soak_clients_SOURCES = \
	tests/stress/soak_clients.c \
	tests/stress/soak_growth.c tests/stress/soak_growth.h
tests_stress_soak_clients_LDADD = libask.la libcommon.la

# What scripts/test-gpu runs. scripts/bundle reads the list.
gpu_programs =
if HAVE_CMOCKA
if HAVE_CUDA
gpu_programs += \
	tests/system/answers/test_nearby \
	tests/system/cuda/test_cuda_kernels \
	tests/system/cuda/test_gpu \
	tests/system/kernels/test_conv2d \
	tests/system/kernels/test_gemm \
	tests/system/measuring/test_checking \
	tests/system/measuring/test_measuring \
	tests/system/measuring/test_mutants \
	tests/unit/test_fill \
	tests/unit/test_racing
if HAVE_ONNX
gpu_programs += tests/system/cuda/test_cuda_models
endif
endif
endif
if HAVE_CUDA_PEERS
gpu_programs += bench/cublas-race bench/cudnn-race
endif

.PHONY: gpu-programs
gpu-programs: $(gpu_programs) $(task_links)
	@echo $(gpu_programs)

clean-local:
	rm -rf tests/kernel-cache tests/pocl-cache
EXTRA_DIST += \
	tests/frozen \
	tests/guest \
	tests/stress/common.sh \
	tests/stress/fault_shim.c \
	tests/stress/faults \
	tests/stress/faults.py \
	tests/stress/kills \
	tests/stress/kills.py \
	tests/stress/ledger.py \
	tests/stress/soak \
	tests/support/cuda_stand_in.c \
	tests/support/escapes.c \
	tests/support/full-disk \
	tests/support/mutants.cl \
	tests/system/release/bundle-checks
