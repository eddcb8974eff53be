ACLOCAL_AMFLAGS = -I build-aux

AM_CPPFLAGS = -include $(top_builddir)/config.h -I$(top_srcdir) \
	-DBINDIR='"$(bindir)"' -DPKGLIBEXECDIR='"$(pkglibexecdir)"' \
	-DPKGDATADIR='"$(pkgdatadir)"' -DSYSCONFDIR='"$(sysconfdir)"' \
	$(COMMON_CFLAGS) $(STORE_CFLAGS) $(CURL_CFLAGS) $(DAEMON_CFLAGS) $(HWLOC_CFLAGS) $(OPENCL_CFLAGS) \
	$(SECCOMP_CFLAGS) $(PROTOBUF_C_CFLAGS) $(CUDA_CFLAGS) $(NATS_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -Wall -Wextra -Wshadow -Wvla -Wformat=2 -Wno-format-nonliteral \
	-Wstrict-prototypes -Wmissing-prototypes $(WERROR) $(SANITIZERS) \
	-ffunction-sections -fdata-sections
AM_LDFLAGS = -Wl,--as-needed -Wl,--gc-sections

# Each directory is an archive. The programs link them in, so they run from the build tree as they are.
noinst_LIBRARIES =
bin_PROGRAMS =
pkglibexec_PROGRAMS =

# What libautotune shares with the programs.
noinst_LTLIBRARIES = libcommon.la
libcommon_la_SOURCES =
libcommon_la_LIBADD = $(COMMON_LIBS) -lm

# Makes a C string of a text that a program carries, such as a source that a device compiles.
EMBED = $(AM_V_GEN)$(srcdir)/scripts/embed $(@:.c=) $< >$@.tmp && mv $@.tmp $@

dist_man_MANS = man/autotune.1 man/autotune-run.1 man/libautotune.3 man/autotuned.8

# How programs in the build tree find the built-in tasks.
all-local: built-in-tasks
built-in-tasks:
	$(AM_V_GEN)$(LN_S) -f -n '$(srcdir)/kernels' $@

CLEANFILES = built-in-tasks
EXTRA_DIST = scripts pyproject.toml python bench/python

dist-hook:
	find $(distdir) -name __pycache__ -prune -exec rm -rf {} +

include base/Makefile.inc
include expr/Makefile.inc
include task/Makefile.inc
include protocol/Makefile.inc
include store/Makefile.inc
include formats/Makefile.inc
include tuner/Makefile.inc
include report/Makefile.inc
include lib/Makefile.inc
include cli/Makefile.inc
include daemon/Makefile.inc
include kernels/Makefile.inc
include measure/Makefile.inc
include graph/Makefile.inc
include docs/Makefile.inc
include etc/Makefile.inc
include bench/Makefile.inc
include tests/Makefile.inc
