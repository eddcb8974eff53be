#include "report/page/coverage.h"

#include "base/memory.h"
#include "report/page/html.h"

enum heading {
	BY_TASK,
	BY_SHAPE,
	BY_TARGET,
};

static bool same(const struct series_summary *a, const struct series_summary *b, enum heading by)
{
	return by == BY_SHAPE  ? json_equal(a->shape, b->shape)
	       : by == BY_TASK ? streq(a->task, b->task)
			       : streq(a->target, b->target);
}

static void add_sort_key(struct text *key, const struct series_summary *series, enum heading by)
{
	if (by == BY_SHAPE)
		text_add_json(key, series->shape, JSON_COMPACT);
	else
		text_add_quoted(key, by == BY_TASK ? series->task : series->target);
}

/* As people sort: 64 comes before 128. */
static bool comes_before(const struct series_summary *a, const struct series_summary *b,
			 enum heading by)
{
	autotext first = { 0 };
	autotext second = { 0 };

	add_sort_key(&first, a, by);
	add_sort_key(&second, b, by);
	return strverscmp(text_string(&first), text_string(&second)) < 0;
}

/*
 * The rows or columns of a grid, among the series of @task or with NULL among all: a new array with
 * one series that stands for each, in order, and then NULL.
 */
static const struct series_summary **list_headings(const struct report *report, const char *task,
						   enum heading by)
{
	const struct series_summary **list =
		xcalloc(report->coverage_count + 1, sizeof(const struct series_summary *));

	for (size_t i = 0; i < report->coverage_count; i++) {
		const struct series_summary *series = &report->coverage[i];
		size_t at = 0;

		while (list[at] && !same(list[at], series, by))
			at++;
		if (list[at] || (task && !streq(series->task, task)))
			continue;
		for (; at > 0 && comes_before(series, list[at - 1], by); at--)
			list[at] = list[at - 1];
		list[at] = series;
	}
	return list;
}

static void add_cell(struct text *page, const struct report *report,
		     const struct series_summary *row, const struct series_summary *column)
{
	bool is_empty = true;

	html_printf(page, "<td>");
	for (size_t i = 0; i < report->coverage_count; i++) {
		const struct series_summary *series = &report->coverage[i];

		if (!same(series, column, BY_TARGET) || !same(series, row, BY_TASK) ||
		    !same(series, row, BY_SHAPE))
			continue;
		html_printf(page, "<span class=\"tag %s\" title=\"%s %s %s\"><b>%zu</b> %s</span> ",
			    series->origin, series->method, series->compiler,
			    series->package ? series->package : "", series->trials, series->origin);
		is_empty = false;
	}
	html_printf(page, "%s</td>", is_empty ? "\u2013" : "");
}

static void add_grid(struct text *page, const struct report *report, const char *task)
{
	autofree const struct series_summary **rows = list_headings(report, task, BY_SHAPE);
	autofree const struct series_summary **columns = list_headings(report, task, BY_TARGET);

	html_printf(page, "<section class=\"card\"><h3>%s</h3><div class=\"scroll\">", task);
	html_printf(page, "<table><thead><tr><th>Shape</th>");
	for (size_t i = 0; columns[i]; i++)
		html_printf(page, "<th title=\"%s\">%s</th>", columns[i]->target,
			    columns[i]->machine);
	html_printf(page, "</tr></thead><tbody>\n");
	for (size_t i = 0; rows[i]; i++) {
		json_t *shape = rows[i]->shape;

		html_printf(page, "<tr><th scope=\"row\">%s",
			    json_object_size(shape) > 0 ? "" : "no dimensions");
		html_add_pairs(page, shape, NULL);
		html_printf(page, "</th>");
		for (size_t j = 0; columns[j]; j++)
			add_cell(page, report, rows[i], columns[j]);
		html_printf(page, "</tr>\n");
	}
	html_printf(page, "</tbody></table></div></section>\n");
}

static void add_targets(struct text *page, const struct report *report)
{
	bool has_autotvm = false;

	for (size_t i = 0; i < report->target_count; i++)
		has_autotvm |= report->targets[i].autotvm_series > 0;
	html_printf(page,
		    "<section class=\"card\"><h3>Targets</h3><table><thead><tr><th>Machine</th>"
		    "<th class=\"number\">Series</th><th class=\"number\">Trials</th>");
	if (has_autotvm)
		html_printf(page, "<th class=\"number\">AutoTVM series</th>");
	html_printf(page, "</tr></thead><tbody>\n");
	for (size_t i = 0; i < report->target_count; i++) {
		const struct target_summary *target = &report->targets[i];

		html_printf(page,
			    "<tr><td>%s<br><code class=\"muted\">%s</code></td>"
			    "<td class=\"number\">%zu</td><td class=\"number\">%zu</td>",
			    target->machine, target->target, target->series, target->trials);
		if (has_autotvm)
			html_printf(page, "<td class=\"number\">%zu</td>", target->autotvm_series);
		html_printf(page, "</tr>\n");
	}
	html_printf(page, "</tbody></table>");
	if (has_autotvm)
		html_printf(
			page,
			"<p class=\"muted\">AutoTVM's series are counted here, and not drawn.</p>");
	html_printf(page, "</section>\n");
}

void html_add_coverage(struct text *page, const struct report *report)
{
	autofree const struct series_summary **tasks = list_headings(report, NULL, BY_TASK);

	html_printf(page, "<article id=\"coverage\"><h2>Coverage by target</h2>\n");
	if (report->total_series > report->coverage_count)
		html_printf(page,
			    "<p class=\"note\">The grids leave out the oldest %zu series.</p>\n",
			    report->total_series - report->coverage_count);
	if (report->total_targets > report->target_count)
		html_printf(page,
			    "<p class=\"note\">The list of targets leaves out %zu more.</p>\n",
			    report->total_targets - report->target_count);
	for (size_t i = 0; tasks[i]; i++)
		add_grid(page, report, tasks[i]->task);
	add_targets(page, report);
	html_printf(page, "</article>\n");
}
