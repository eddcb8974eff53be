if HAVE_CMOCKA
check_LTLIBRARIES = tests/libharness.la
tests_libharness_la_SOURCES = \
	tests/dialect.c tests/dialect.h tests/fixtures.c tests/gated.c tests/gated.h \
	tests/harness.c tests/harness.h tests/in_process.c tests/in_process.h \
	tests/outcomes.c tests/outcomes.h tests/records.c tests/records.h tests/script.c \
	tests/script.h tests/tvm_log.h tests/web_server.c tests/web_server.h
tests_libharness_la_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS) \
	-DTOP_SRCDIR='"$(abs_top_srcdir)"' -DTOP_BUILDDIR='"$(abs_top_builddir)"'

# The slowest come first, so that a parallel run ends sooner.
check_PROGRAMS = \
	tests/test_gemm tests/test_measuring tests/test_jobs tests/test_cpu tests/test_daemon \
	tests/test_expr tests/test_fill tests/test_get tests/test_install tests/test_racing \
	tests/test_store tests/test_target tests/test_task tests/test_tuner tests/test_packages \
	tests/test_import tests/test_lookup tests/test_builds tests/test_command tests/test_t1 \
	tests/test_recording_import tests/test_recordings tests/test_search tests/test_external \
	tests/test_precedents tests/test_replay tests/test_export tests/test_report \
	tests/test_confinement tests/test_busy_host tests/test_doctor
if HAVE_OPENCL
check_PROGRAMS += tests/test_opencl
endif
TESTS = $(check_PROGRAMS)
LDADD = tests/libharness.la libmeasure.la libtuner.la libstore.la libcore.la $(CMOCKA_LIBS) \
	$(DAEMON_LIBS) $(SECCOMP_LIBS)

tests_test_install_CPPFLAGS = $(AM_CPPFLAGS) -DPREFIX='"$(prefix)"' -DCOMPILER='"$(CC) $(SANITIZERS)"'
tests_test_install_LDADD = libautotune.la $(LDADD)
else
check-local:
	@echo 'The tests need cmocka; install it and run configure again.' >&2; exit 1
endif

clean-local:
	rm -rf tests/pocl-cache
EXTRA_DIST += tests/escapes.c
