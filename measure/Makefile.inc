noinst_LIBRARIES += libmeasure.a
libmeasure_a_SOURCES = \
	measure/backends/table.c measure/backends/table.h \
	measure/backends/cpu/caller.c measure/backends/cpu/caller.h \
	measure/backends/cpu/compile.c measure/backends/cpu/compile.h \
	measure/backends/cpu/cpu.c \
	measure/backends/cpu/describe.c measure/backends/cpu/describe.h \
	measure/backends/cpu/flush.c measure/backends/cpu/flush.h \
	measure/backends/cpu/layout.c measure/backends/cpu/layout.h \
	measure/backends/cpu/pool.c measure/backends/cpu/pool.h \
	measure/backends/cpu/threads.c measure/backends/cpu/threads.h \
	measure/candidate/candidate.c measure/candidate/candidate.h \
	measure/candidate/hook.c measure/candidate/hook.h \
	measure/candidate/init.c measure/candidate/init.h \
	measure/candidate/plan.c measure/candidate/plan.h \
	measure/candidate/workload_buffers.c measure/candidate/workload_buffers.h \
	measure/check/check.c measure/check/check.h \
	measure/check/checker.c measure/check/checker.h \
	measure/check/comparison.c measure/check/comparison.h \
	measure/check/dissent.c measure/check/dissent.h \
	measure/check/garbage.c measure/check/garbage.h \
	measure/check/limits.c measure/check/limits.h \
	measure/check/outliers.c measure/check/outliers.h \
	measure/check/reference_output.c measure/check/reference_output.h \
	measure/check/self_test.c measure/check/self_test.h \
	measure/check/sensitivity.c measure/check/sensitivity.h \
	measure/check/verification.c measure/check/verification.h \
	measure/check/verifier.c measure/check/verifier.h \
	measure/compile/cache.c measure/compile/cache.h \
	measure/compile/compile.c measure/compile/compile.h \
	measure/compile/copies.c measure/compile/copies.h \
	measure/compile/object.c measure/compile/object.h \
	measure/compile/program.c measure/compile/program.h \
	measure/confine/calls.c measure/confine/calls.h \
	measure/confine/confine.c measure/confine/confine.h \
	measure/confine/files.c measure/confine/files.h \
	measure/device/accelerator.c measure/device/accelerator.h \
	measure/device/backend.h \
	measure/device/buffer.c measure/device/buffer.h \
	measure/device/build_log.c measure/device/build_log.h \
	measure/device/fill.h \
	measure/device/fill_element.h \
	measure/device/signature.c measure/device/signature.h \
	measure/device/topology.c measure/device/topology.h \
	measure/runner/build_inputs.c measure/runner/build_inputs.h \
	measure/runner/load.c measure/runner/load.h \
	measure/runner/placement.c measure/runner/placement.h \
	measure/runner/racing.c measure/runner/racing.h \
	measure/runner/requests.c measure/runner/requests.h \
	measure/runner/session.c measure/runner/session.h
nodist_libmeasure_a_SOURCES = fill_element_source.c
MEASURE_LIBS = $(HWLOC_LIBS) $(SECCOMP_LIBS) $(OPENCL_LIBS)

if HAVE_OPENCL
libmeasure_a_SOURCES += \
	measure/backends/opencl/build.c measure/backends/opencl/build.h \
	measure/backends/opencl/context.c measure/backends/opencl/context.h \
	measure/backends/opencl/describe.c measure/backends/opencl/describe.h \
	measure/backends/opencl/opencl.c \
	measure/backends/opencl/program.c measure/backends/opencl/program.h
nodist_libmeasure_a_SOURCES += opencl_utilities_source.c
endif

if HAVE_CUDA
libmeasure_a_SOURCES += \
	measure/backends/cuda/api.c measure/backends/cuda/api.h \
	measure/backends/cuda/compile.c measure/backends/cuda/compile.h \
	measure/backends/cuda/context.c measure/backends/cuda/context.h \
	measure/backends/cuda/cuda.c \
	measure/backends/cuda/describe.c measure/backends/cuda/describe.h \
	measure/backends/cuda/program.c measure/backends/cuda/program.h \
	measure/backends/cuda/sample.h \
	measure/backends/cuda/timing.c measure/backends/cuda/timing.h
nodist_libmeasure_a_SOURCES += cuda_sample_source.c cuda_utilities_source.c cuda_signature_source.c
endif

# A kernel that a program has loaded may run its parts on that program's threads.
LENDS_THREADS = -Wl,--export-dynamic-symbol=autotune_run_parts

pkglibexec_PROGRAMS += autotune-worker
autotune_worker_SOURCES = measure/runner/main.c measure/runner/shared_memory.c
autotune_worker_LDFLAGS = $(AM_LDFLAGS) $(LENDS_THREADS) -Wl,--export-dynamic-symbol=shm_open \
	-Wl,--export-dynamic-symbol=shm_unlink
autotune_worker_LDADD = libmeasure.a libcommon.la $(MEASURE_LIBS)

cuda_sample_source.c: measure/backends/cuda/sample.h
	$(EMBED)
cuda_utilities_source.c: measure/backends/cuda/utilities.cu
	$(EMBED)
cuda_signature_source.c: measure/backends/cuda/signature.cuh
	$(EMBED)
fill_element_source.c: measure/device/fill_element.h
	$(EMBED)
opencl_utilities_source.c: measure/backends/opencl/utilities.cl
	$(EMBED)
CLEANFILES += cuda_sample_source.c cuda_utilities_source.c cuda_signature_source.c \
	fill_element_source.c opencl_utilities_source.c
EXTRA_DIST += measure/backends/cuda/utilities.cu measure/backends/cuda/signature.cuh \
	measure/backends/opencl/utilities.cl
