# Sources and tests to fold into the lists of the other makefiles.
gpu_programs =
if HAVE_CMOCKA
tests_libharness_la_SOURCES += tests/compiling.c tests/compiling.h
check_PROGRAMS += tests/test_gpu_confinement
if HAVE_OPENCL
check_PROGRAMS += tests/test_opencl_launches
endif
if HAVE_CUDA
check_PROGRAMS += tests/test_cuda_signatures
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

# What scripts/test-gpu runs. scripts/bundle reads the list.
.PHONY: gpu-programs
gpu-programs: $(gpu_programs)
	@echo $(gpu_programs)

EXTRA_DIST += bench/with-cuda-libraries tests/bundle-checks
nobase_dist_doc_DATA += docs/bundle.md
