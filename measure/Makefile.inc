libmeasure_la_SOURCES = \
	measure/accelerator.c measure/accelerator.h measure/backend.c measure/backend.h \
	measure/buffer.c measure/buffer.h measure/build_inputs.c measure/build_inputs.h \
	measure/check/check.c measure/check/check.h measure/check/checking.h \
	measure/check/comparison.c measure/check/comparison.h measure/check/establish.c \
	measure/check/limits.c measure/check/limits.h measure/check/outliers.c \
	measure/check/self_test.c measure/check/self_test.h measure/check/sensitivity.c \
	measure/check/sensitivity.h measure/check/truth.c measure/check/truth.h \
	measure/confine/calls.c measure/confine/confine.c measure/confine/confine.h \
	measure/confine/files.c measure/cpu/caller.c measure/cpu/compile.c measure/cpu/cpu.c \
	measure/cpu/cpu.h measure/cpu/flush.c measure/cpu/flush.h measure/cpu/pool.c \
	measure/cpu/pool.h measure/cpu/signature.c measure/cpu/signature.h \
	measure/cpu/topology.c measure/entrant.c measure/entrant.h measure/fill.h \
	measure/fill_element.h measure/isolate.c measure/isolate.h measure/load.c measure/load.h \
	measure/plan.c measure/plan.h measure/racing.c measure/racing.h measure/rig.c \
	measure/rig.h measure/session.c measure/session.h measure/session_open.c \
	measure/signature.c measure/signature.h measure/tally.c measure/tally.h
libmeasure_la_LIBADD = $(HWLOC_LIBS) $(SECCOMP_LIBS) $(OPENCL_LIBS)
nodist_libmeasure_la_SOURCES = fill_element_source.c

if HAVE_OPENCL
libmeasure_la_SOURCES += \
	measure/opencl/describe.c measure/opencl/opencl.c measure/opencl/opencl.h \
	measure/opencl/program.c measure/opencl/signature.c measure/opencl/status.c
nodist_libmeasure_la_SOURCES += service_source.c
endif

if HAVE_CUDA
libmeasure_la_SOURCES += \
	measure/cuda/api.c measure/cuda/api.h measure/cuda/compile.c measure/cuda/cuda.c \
	measure/cuda/cuda.h measure/cuda/describe.c measure/cuda/launch.c measure/cuda/program.c \
	measure/cuda/sample.h measure/cuda/signature.c measure/cuda/timing.c
nodist_libmeasure_la_SOURCES += cuda_sample_source.c cuda_service_source.c cuda_signature_source.c
endif

cuda_sample_source.c: measure/cuda/sample.h
	$(EMBED)
cuda_service_source.c: measure/cuda/service.cu
	$(EMBED)
cuda_signature_source.c: measure/cuda/signature.cuh
	$(EMBED)
fill_element_source.c: measure/fill_element.h
	$(EMBED)
service_source.c: measure/opencl/service.cl
	$(EMBED)
CLEANFILES += cuda_sample_source.c cuda_service_source.c cuda_signature_source.c \
	fill_element_source.c service_source.c
EXTRA_DIST += measure/cuda/service.cu measure/cuda/signature.cuh measure/opencl/service.cl
