# Additions to the lists in Makefile.am.
libstore_la_SOURCES += \
	store/export_csv.c store/export_rows.c store/export_rows.h store/export_t4.c \
	store/selection.c store/selection.h store/survey_entry.h store/walk.c store/walk.h

autotune_SOURCES += client/transfer.c

if HAVE_CMOCKA
tests_libharness_la_SOURCES += tests/outcomes.c tests/outcomes.h
check_PROGRAMS += tests/test_export
endif
