# The fuzz targets. The test suite drives them with any compiler, and scripts/fuzz with libFuzzer.
EXTRA_LTLIBRARIES = tests/libfuzzed.la
tests_libfuzzed_la_SOURCES = \
	tests/fuzz/config.c tests/fuzz/expr.c tests/fuzz/fuzz.c tests/fuzz/fuzz.h \
	tests/fuzz/include.c tests/fuzz/index.c tests/fuzz/lock.c tests/fuzz/log.c \
	tests/fuzz/mutate.c tests/fuzz/options.c tests/fuzz/options.h tests/fuzz/options_export.c \
	tests/fuzz/recording.c tests/fuzz/reply.c tests/fuzz/request.c tests/fuzz/served.c \
	tests/fuzz/served.h tests/fuzz/target.c tests/fuzz/task.c tests/fuzz/words.c \
	tests/fuzz/fleet.c client/figure.c client/program_task.c client/tail.c \
	$(autotuned_SOURCES)
# served.c says why two functions are replaced.
tests_libfuzzed_la_CPPFLAGS = $(AM_CPPFLAGS) -DTOP_SRCDIR='"$(abs_top_srcdir)"' \
	-Dbuiltin_load_all=served_built_ins -Dlog_line=served_log_line
tests_libfuzzed_la_LIBADD = libcommand.la $(autotuned_LDADD)
if HAVE_ONNX
tests_libfuzzed_la_SOURCES += \
	tests/fuzz/array.c tests/fuzz/onnx.c tests/fuzz/options_run.c tests/notation.c \
	tests/simulation.c $(autotune_run_SOURCES)
tests_libfuzzed_la_LIBADD += libgraph.la libmeasure.la
endif

fuzzer: tests/fuzz/main.c tests/libfuzzed.la libask.la libcore.la
	$(AM_V_CCLD)$(LINK) $(AM_CPPFLAGS) -fsanitize=fuzzer $^

EXTRA_DIST += tests/fuzz/main.c tests/fuzz/seeds
CLEANFILES += fuzzer tests/libfuzzed.la
