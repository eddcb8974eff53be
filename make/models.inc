# Sources and tests to fold into the lists of the other makefiles.
if HAVE_CMOCKA
if HAVE_ONNX
check_PROGRAMS += tests/test_rounding tests/test_kernel_cache
tests_test_kernel_cache_LDADD = $(MODELS_LDADD)
tests_test_rounding_LDADD = $(MODELS_LDADD)
endif
endif
