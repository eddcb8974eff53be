noinst_LIBRARIES += libreport.a
libreport_a_SOURCES = \
	report/codec.c report/codec.h \
	report/report.c report/report.h \
	report/analysis/analysis.c report/analysis/analysis.h \
	report/analysis/effects.c report/analysis/effects.h \
	report/analysis/ranges.c report/analysis/ranges.h \
	report/analysis/result.h \
	report/analysis/series.c report/analysis/series.h \
	report/page/chart.c report/page/chart.h \
	report/page/coverage.c report/page/coverage.h \
	report/page/html.c report/page/html.h \
	report/page/page.c report/page/page.h \
	report/page/range_section.c report/page/range_section.h \
	report/page/series_section.c report/page/series_section.h
nodist_libreport_a_SOURCES = report_style.c

report_style.c: report/page/style.css
	$(EMBED)
CLEANFILES += report_style.c
EXTRA_DIST += report/page/style.css
