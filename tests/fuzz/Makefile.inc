# The fuzz targets. The test suite drives them with any compiler, and scripts/fuzz with libFuzzer.
EXTRA_LIBRARIES = tests/libfuzzed.a
tests_libfuzzed_a_SOURCES = \
	tests/fuzz/config.c \
	tests/fuzz/expr.c \
	tests/fuzz/fleet.c \
	tests/fuzz/fuzz.c tests/fuzz/fuzz.h \
	tests/fuzz/include.c \
	tests/fuzz/index.c \
	tests/fuzz/lock.c \
	tests/fuzz/log.c \
	tests/fuzz/mutate.c \
	tests/fuzz/options.c tests/fuzz/options.h \
	tests/fuzz/options_export.c \
	tests/fuzz/recording.c \
	tests/fuzz/reply.c \
	tests/fuzz/request.c \
	tests/fuzz/served.c tests/fuzz/served.h \
	tests/fuzz/target.c \
	tests/fuzz/task.c \
	tests/fuzz/words.c
if HAVE_ONNX
tests_libfuzzed_a_SOURCES += \
	tests/fuzz/array.c \
	tests/fuzz/onnx.c \
	tests/fuzz/options_run.c \
	tests/support/notation.c \
	tests/support/simulation.c
endif
tests_libfuzzed_a_CPPFLAGS = $(AM_CPPFLAGS) -DTOP_SRCDIR='"$(abs_top_srcdir)"'

# served.c and index.c say why these are replaced.
fuzz_wraps = -Wl,--wrap=builtin_load_all,--wrap=log_line,--wrap=fetch

fuzzer: tests/fuzz/main.c tests/libfuzzed.a $(product_archives)
	$(AM_V_CCLD)$(LINK) $(AM_CPPFLAGS) -fsanitize=fuzzer $(fuzz_wraps) $^ $(product_libraries)

EXTRA_DIST += tests/fuzz/main.c tests/fuzz/seeds
CLEANFILES += fuzzer tests/libfuzzed.a
