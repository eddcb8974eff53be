/* Which workloads have trials on which targets: a grid for each task, so that gaps show. */
#include "report/page/page.h"

static bool same(const json_t *a, const json_t *b, const char *key)
{
	return json_equal(json_object_get(a, key), json_object_get(b, key));
}

/* As people sort: 64 comes before 128. */
static bool comes_before(const json_t *a, const json_t *b, const char *key)
{
	autotext first = { 0 };
	autotext second = { 0 };

	text_add_json(&first, json_object_get(a, key), JSON_COMPACT);
	text_add_json(&second, json_object_get(b, key), JSON_COMPACT);
	return strverscmp(text_string(&first), text_string(&second)) < 0;
}

/* A series of @coverage for each value of @key, in order. With @like, only those of its task. */
static json_t *distinct(const json_t *coverage, const json_t *like, const char *key)
{
	autojson *firsts = json_array();
	json_t *series;
	size_t i;

	json_array_foreach(coverage, i, series) {
		size_t at = 0;

		if (like && !same(series, like, "task"))
			continue;
		while (at < json_array_size(firsts) &&
		       !same(json_array_get(firsts, at), series, key))
			at++;
		if (at < json_array_size(firsts))
			continue;
		while (at > 0 && comes_before(series, json_array_get(firsts, at - 1), key))
			at--;
		if (json_array_insert(firsts, at, series) < 0)
			return NULL;
	}
	return STEAL(firsts);
}

static void add_cell(struct text *page, const json_t *coverage, const json_t *row,
		     const json_t *column)
{
	bool is_empty = true;
	json_t *series;
	size_t i;

	html_printf(page, "<td>");
	json_array_foreach(coverage, i, series) {
		const char *origin = json_get_string(series, "origin");

		if (!same(series, column, "target") || !same(series, row, "task") ||
		    !same(series, row, "shape"))
			continue;
		html_printf(page,
			    "<span class=\"tag %s\" title=\"%s %s %s\"><b>%lld</b> %s</span> ",
			    origin, json_get_string(series, "method"),
			    json_get_string(series, "compiler"), json_get_string(series, "package"),
			    json_get_count(series, "trials"), origin);
		is_empty = false;
	}
	html_printf(page, "%s</td>", is_empty ? "\u2013" : "");
}

static void add_grid(struct text *page, const json_t *coverage, const json_t *task)
{
	autojson *rows = distinct(coverage, task, "shape");
	autojson *columns = distinct(coverage, task, "target");
	json_t *row, *column;
	size_t i, j;

	page->failed |= !rows || !columns;
	html_printf(page,
		    "<section class=\"card\"><h3>%s</h3><div "
		    "class=\"scroll\"><table><thead><tr><th>Shape</th>",
		    json_get_string(task, "task"));
	json_array_foreach(columns, j, column)
		html_printf(page, "<th title=\"%s\">%s</th>", json_get_string(column, "target"),
			    json_get_string(column, "machine"));
	html_printf(page, "</tr></thead><tbody>\n");
	json_array_foreach(rows, i, row) {
		json_t *shape = json_object_get(row, "shape");

		html_printf(page, "<tr><th scope=\"row\">%s",
			    json_object_size(shape) > 0 ? "" : "no dimensions");
		html_add_pairs(page, shape, NULL);
		html_printf(page, "</th>");
		json_array_foreach(columns, j, column)
			add_cell(page, coverage, row, column);
		html_printf(page, "</tr>\n");
	}
	html_printf(page, "</tbody></table></div></section>\n");
}

static void add_targets(struct text *page, const json_t *targets)
{
	bool has_autotvm = false;
	json_t *target;
	size_t i;

	json_array_foreach(targets, i, target)
		has_autotvm |= json_get_count(target, "autotvm_series") > 0;
	html_printf(page,
		    "<section class=\"card\"><h3>Targets</h3><table><thead><tr><th>Machine</th>"
		    "<th class=\"number\">Series</th><th class=\"number\">Trials</th>");
	if (has_autotvm)
		html_printf(page, "<th class=\"number\">AutoTVM series</th>");
	html_printf(page, "</tr></thead><tbody>\n");
	json_array_foreach(targets, i, target) {
		html_printf(page,
			    "<tr><td>%s<br><code class=\"muted\">%s</code></td>"
			    "<td class=\"number\">%lld</td><td class=\"number\">%lld</td>",
			    json_get_string(target, "machine"), json_get_string(target, "target"),
			    json_get_count(target, "series"), json_get_count(target, "trials"));
		if (has_autotvm)
			html_printf(page, "<td class=\"number\">%lld</td>",
				    json_get_count(target, "autotvm_series"));
		html_printf(page, "</tr>\n");
	}
	html_printf(page, "</tbody></table>");
	if (has_autotvm)
		html_printf(
			page,
			"<p class=\"muted\">AutoTVM's series are counted here, and not drawn.</p>");
	html_printf(page, "</section>\n");
}

void html_add_coverage(struct text *page, const json_t *report)
{
	const json_t *coverage = json_object_get(report, "coverage"),
		     *left_out = json_object_get(report, "left_out");
	autojson *tasks = distinct(coverage, NULL, "task");
	json_t *task;
	size_t i;

	page->failed |= !tasks;
	html_printf(page, "<article id=\"coverage\"><h2>Coverage by target</h2>\n");
	if (json_get_count(left_out, "coverage") > 0)
		html_printf(page,
			    "<p class=\"note\">The grids leave out the oldest %lld series.</p>\n",
			    json_get_count(left_out, "coverage"));
	if (json_get_count(left_out, "targets") > 0)
		html_printf(page,
			    "<p class=\"note\">The list of targets leaves out %lld more.</p>\n",
			    json_get_count(left_out, "targets"));
	json_array_foreach(tasks, i, task)
		add_grid(page, coverage, task);
	add_targets(page, json_object_get(report, "targets"));
	html_printf(page, "</article>\n");
}
