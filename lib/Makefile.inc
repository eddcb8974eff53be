# The command and the library ask in the same way.
noinst_LTLIBRARIES += libask.la
libask_la_SOURCES = \
	lib/ask.c lib/ask.h \
	lib/connection.c lib/connection.h \
	lib/local_query.c lib/local_query.h \
	lib/lock/confirm.c lib/lock/confirm.h \
	lib/lock/locked.c lib/lock/locked.h \
	lib/lock/locked_range.c lib/lock/locked_range.h \
	lib/lock/lockfile.c lib/lock/lockfile.h \
	lib/lock/staleness.c lib/lock/staleness.h

lib_LTLIBRARIES = libautotune.la
include_HEADERS = lib/autotune.h
pkgconfig_DATA = lib/libautotune.pc
libautotune_la_SOURCES = lib/public/library.c
libautotune_la_LIBADD = libask.la libcommon.la
libautotune_la_LDFLAGS = $(AM_LDFLAGS) -version-info 1:0:0 \
	-Wl,--version-script=$(srcdir)/lib/libautotune.sym
EXTRA_libautotune_la_DEPENDENCIES = lib/libautotune.sym
EXTRA_DIST += lib/libautotune.sym
