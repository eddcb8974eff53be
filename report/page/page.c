#include "report/page/page.h"

#include "report/page/coverage.h"
#include "report/page/html.h"
#include "report/page/range_section.h"
#include "report/page/series_section.h"

extern const char report_style[];

static void add_title_part(struct text *title, const char *prefix, const char *part)
{
	if (part && *part)
		text_printf(title, "%s%s", prefix, part);
}

static void add_summary(struct text *page, const struct report *report)
{
	if (report->total_targets == 0) {
		if (report->range_count == 0)
			html_printf(page, "<p>The store has no trials yet.</p>\n");
		return;
	}
	html_printf(page,
		    "<p>%zu trial%s in %zu series, on %zu target%s. A series is one workload "
		    "under one setup, and results are compared only within it.</p>\n",
		    report->total_trials, plural(report->total_trials), report->total_series,
		    report->total_targets, plural(report->total_targets));
	if (report->total_series > report->series_count)
		html_printf(page,
			    "<p class=\"note\">Only the %zu latest series are drawn, which leaves "
			    "out %zu. Name a task, a shape or a target to see others.</p>\n",
			    report->series_count, report->total_series - report->series_count);
}

static void add_contents(struct text *page, const struct report *report)
{
	html_printf(page, "<nav class=\"card\"><ol>\n");
	for (size_t i = 0; i < report->series_count; i++) {
		const struct series_summary *series = &report->series[i].summary;

		html_printf(page, "<li><a href=\"#series-%zu\">%s</a> ", i + 1, series->task);
		html_add_pairs(page, series->shape, NULL);
		html_printf(page, "<span class=\"muted\">on %s</span></li>\n", series->machine);
	}
	html_printf(page, "</ol><a href=\"#coverage\">Coverage by target</a></nav>\n");
}

void text_add_report_page(struct text *page, const struct report *report)
{
	autotext title = { 0 };

	text_add(&title, "Tuning report");
	add_title_part(&title, ": ", report->task);
	add_title_part(&title, " ", report->shape);
	add_title_part(&title, " for ", report->target);
	html_start(page, title.data, report_style);
	html_printf(page, "<header><h1>%s</h1>\n", title.data);
	add_summary(page, report);
	html_printf(page, "</header>\n<main>\n");
	for (size_t i = 0; i < report->range_count; i++)
		html_add_range(page, &report->ranges[i]);
	if (report->series_count > 1)
		add_contents(page, report);
	for (size_t i = 0; i < report->series_count; i++)
		html_add_series(page, &report->series[i], i + 1);
	if (report->target_count > 0)
		html_add_coverage(page, report);
	html_printf(page,
		    "</main>\n<footer>autotune " PACKAGE_VERSION "</footer>\n</body>\n</html>\n");
}
