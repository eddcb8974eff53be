# The fuzz targets. The test suite drives them with any compiler, and scripts/fuzz with libFuzzer.
EXTRA_LTLIBRARIES = tests/libfuzzed.la
tests_libfuzzed_la_SOURCES = \
	tests/fuzz/config.c tests/fuzz/expr.c tests/fuzz/fuzz.c tests/fuzz/fuzz.h \
	tests/fuzz/include.c tests/fuzz/lock.c tests/fuzz/log.c tests/fuzz/mutate.c \
	tests/fuzz/recording.c tests/fuzz/reply.c tests/fuzz/target.c tests/fuzz/task.c \
	tests/fuzz/words.c client/locked.c client/lockfile.c client/tail.c client/tvm_macros.c \
	daemon/settings.c
tests_libfuzzed_la_CPPFLAGS = $(AM_CPPFLAGS) -DTOP_SRCDIR='"$(abs_top_srcdir)"'
if HAVE_ONNX
tests_libfuzzed_la_SOURCES += tests/fuzz/array.c tests/fuzz/onnx.c tests/notation.c \
	tests/simulation.c
tests_libfuzzed_la_LIBADD = libgraph.la
endif

fuzzer: tests/fuzz/main.c tests/libfuzzed.la libask.la libstore.la libcore.la
	$(AM_V_CCLD)$(LINK) $(AM_CPPFLAGS) -fsanitize=fuzzer $^ $(DAEMON_LIBS)

EXTRA_DIST += tests/fuzz/main.c tests/fuzz/seeds
CLEANFILES += fuzzer tests/libfuzzed.la
