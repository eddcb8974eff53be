# Additions to the lists in Makefile.am.
libstore_la_SOURCES += \
	store/export_csv.c store/export_rows.c store/export_rows.h store/export_t4.c \
	store/selection.c store/selection.h store/survey_entry.h store/walk.c store/walk.h

autotuned_SOURCES += \
	daemon/report.c daemon/report.h daemon/report_effects.c daemon/report_effects.h \
	daemon/report_failures.c daemon/report_failures.h daemon/report_scale.h \
	daemon/report_series.c daemon/report_series.h

autotune_SOURCES += \
	client/chart.c client/chart.h client/html.c client/html.h client/report_coverage.c \
	client/report_page.c client/report_page.h client/report_series.c client/transfer.c
nodist_autotune_SOURCES = report_style.c
report_style.c: client/report_style.css
	$(EMBED)
CLEANFILES += report_style.c
EXTRA_DIST += client/report_style.css

nobase_dist_doc_DATA += docs/report.md docs/report.png

if HAVE_CMOCKA
tests_libharness_la_SOURCES += tests/outcomes.c tests/outcomes.h
check_PROGRAMS += tests/test_export tests/test_report
endif
