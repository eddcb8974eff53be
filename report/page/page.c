#include "report/page/page.h"

extern const char report_style[];

static void add_selection(struct text *title, const json_t *selection)
{
	const char *task = json_get_string(selection, "task"),
		   *shape = json_get_string(selection, "shape"),
		   *target = json_get_string(selection, "target");

	text_printf(title, "Tuning report%s%s%s%s%s%s", *task ? ": " : "", task, *shape ? " " : "",
		    shape, *target ? " for " : "", target);
}

static void add_summary(struct text *page, const json_t *report)
{
	const json_t *totals = json_object_get(report, "totals");
	long long trials = json_get_count(totals, "trials"),
		  targets = json_get_count(totals, "targets"),
		  left_out = json_get_count(json_object_get(report, "left_out"), "series");

	if (targets == 0) {
		html_printf(page, "<p>The store has no trials yet.</p>\n");
		return;
	}
	html_printf(page,
		    "<p>%lld trial%s in %lld series, on %lld target%s. A series is one workload "
		    "under one setup, and results are compared only within it.</p>\n",
		    trials, plural(trials), json_get_count(totals, "series"), targets,
		    plural(targets));
	if (left_out > 0)
		html_printf(page,
			    "<p class=\"note\">Only the %lld latest series are drawn, which leaves "
			    "out %lld. Name a task, a shape or a target to see others.</p>\n",
			    (long long)json_array_size(json_object_get(report, "series")),
			    left_out);
}

static void add_contents(struct text *page, const json_t *list)
{
	json_t *series;
	size_t i;

	html_printf(page, "<nav class=\"card\"><ol>\n");
	json_array_foreach(list, i, series) {
		html_printf(page, "<li><a href=\"#series-%lld\">%s</a> ", (long long)i + 1,
			    json_get_string(series, "task"));
		html_add_pairs(page, json_object_get(series, "shape"), NULL);
		html_printf(page, "<span class=\"muted\">on %s</span></li>\n",
			    json_get_string(series, "machine"));
	}
	html_printf(page, "</ol><a href=\"#coverage\">Coverage by target</a></nav>\n");
}

void text_add_report_page(struct text *page, const json_t *report)
{
	json_t *list = json_object_get(report, "series"), *series;
	autotext title = { 0 };
	size_t i;

	add_selection(&title, json_object_get(report, "selection"));
	page->failed |= title.failed;
	html_start(page, text_string(&title), report_style);
	html_printf(page, "<header><h1>%s</h1>\n", text_string(&title));
	add_summary(page, report);
	html_printf(page, "</header>\n<main>\n");
	if (json_array_size(list) > 1)
		add_contents(page, list);
	json_array_foreach(list, i, series)
		html_add_series(page, series, (long long)i + 1);
	if (json_array_size(json_object_get(report, "targets")) > 0)
		html_add_coverage(page, report);
	html_printf(page,
		    "</main>\n<footer>autotune " PACKAGE_VERSION "</footer>\n</body>\n</html>\n");
}
