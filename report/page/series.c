/* One series' part of the page. */
#include "cli/output/format.h"
#include "report/page/chart.h"
#include "report/page/page.h"

static void add_heading(struct text *page, const json_t *series)
{
	static const char *const parts[] = { "target", "compiler", "driver", "method", "package" };
	long long reported = json_get_count(series, "reported"),
		  contended = json_get_count(series, "contended");

	html_printf(page, "<h2>%s <small>", json_get_string(series, "task"));
	html_add_pairs(page, json_object_get(series, "shape"), NULL);
	html_printf(page,
		    "</small></h2>\n<details><summary>%s <span class=\"tag "
		    "%s\">%s</span></summary><dl>",
		    json_get_string(series, "machine"), json_get_string(series, "origin"),
		    json_get_string(series, "origin"));
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (*json_get_string(series, parts[i]))
			html_printf(page, "<dt>%s</dt><dd>%s</dd>", parts[i],
				    json_get_string(series, parts[i]));
	html_printf(page, "</dl></details>\n");
	if (reported > 0)
		html_printf(page,
			    "<p class=\"note\">Others reported %lld trial%s here, which autotuned "
			    "neither timed nor checked.</p>\n",
			    reported, plural(reported));
	if (contended > 0)
		html_printf(page,
			    "<p class=\"note\">%lld trial%s ran without the device's lock.</p>\n",
			    contended, plural(contended));
}

/* The play-off's word on the default is better than that of its one trial. */
static const json_t *default_relative(const json_t *series)
{
	json_t *leader;
	size_t i;

	json_array_foreach(json_object_get(series, "leaders"), i, leader)
		if (json_get_bool(leader, "default"))
			return json_object_get(leader, "relative");
	return json_object_get(json_object_get(series, "default"), "relative");
}

static void add_headlines(struct text *page, const json_t *series)
{
	const json_t *best = json_array_get(json_object_get(series, "leaders"), 0),
		     *relative = default_relative(series);
	const char *goal = json_get_string(series, "goal");
	struct axis axis = axis_of_series(series);

	html_printf(page, "<div class=\"headlines\">");
	if (best)
		html_printf(page, "<p><b>%s</b> %s</p>", result_format(best).string,
			    streq(goal, "time")	      ? "the leader's time"
			    : streq(goal, "maximise") ? "the leader's figure; higher is better"
						      : "the leader's figure; lower is better");
	if (json_is_number(relative))
		html_printf(page, "<p><b>%s</b> %s</p>",
			    axis_label(&axis, json_number_value(relative)).string,
			    streq(goal, "time") ? "the default's speed"
			    : axis.is_ratio	? "as good as the default"
						: "better than the default");
	html_printf(page, "<p><b>%lld</b> trial%s</p><p><b>%lld</b> failed</p></div>\n",
		    json_get_count(series, "trials"), plural(json_get_count(series, "trials")),
		    json_get_count(series, "failed"));
}

static void add_convergence(struct text *page, const json_t *series)
{
	const json_t *convergence = json_object_get(series, "convergence"),
		     *preset = json_object_get(series, "default");

	html_printf(page, "<section class=\"card convergence\"><h3>Convergence</h3>\n");
	if (!json_is_object(convergence)) {
		html_printf(page, "<p class=\"muted\">A package does not keep the order of its "
				  "trials.</p></section>\n");
		return;
	}
	html_printf(page, "<p class=\"muted\">How far each trial was from the best one, in order. "
			  "Lower is better.");
	if (json_get_count(convergence, "every") > 1)
		html_printf(page, " One trial in %lld is drawn.",
			    json_get_count(convergence, "every"));
	if (json_is_object(preset) && !streq(json_get_string(preset, "status"), "ok"))
		html_printf(page, " The default failed.");
	html_printf(page, "</p>\n");
	chart_convergence(page, series);
	html_printf(page, "</section>\n");
}

static void add_leader(struct text *page, const json_t *series, const struct axis *axis,
		       size_t index)
{
	const json_t *leader = json_array_get(json_object_get(series, "leaders"), index);
	double relative = json_get_number(leader, "relative"),
	       error = json_get_number(leader, "error");

	html_printf(page,
		    "<tr class=\"%s\"><td class=\"number muted\">%lld</td><td class=\"config\">",
		    json_get_bool(leader, "playoff") ? "placed" : "single", (long long)index + 1);
	html_add_pairs(page, json_object_get(leader, "config"),
		       json_object_get(series, "constants"));
	if (json_get_bool(leader, "playoff"))
		html_printf(page, "<span class=\"tag playoff\">play-off</span> ");
	if (json_get_bool(leader, "default"))
		html_printf(page, "<span class=\"tag default\">default</span> ");
	if (json_get_bool(leader, "reported"))
		html_printf(page, "<span class=\"tag reported\">reported</span>");
	html_printf(page,
		    "</td><td class=\"number\">%s</td><td class=\"number\">%s</td><td "
		    "class=\"number\">",
		    result_format(leader).string, axis_label(axis, relative).string);
	if (json_get_number(leader, "spread") > 0)
		html_printf(page, "±%.1f%%", 100 * json_get_number(leader, "spread"));
	else
		html_printf(page, "\u2013");
	html_printf(page, "</td><td class=\"chart\">");
	chart_range(page, axis, relative - error, relative + error, relative);
	html_printf(page, "</td></tr>\n");
}

static void add_leaders(struct text *page, const json_t *series)
{
	json_t *leaders = json_object_get(series, "leaders"), *leader;
	struct axis axis = axis_of_series(series);
	size_t i;

	html_printf(page, "<section class=\"card leaders\"><h3>Leaders</h3>\n");
	if (json_array_size(leaders) == 0) {
		html_printf(page, "<p class=\"muted\">No trial succeeded.</p></section>\n");
		return;
	}
	/*
	 * The default is in a play-off however slow it is, and would squeeze the others together.
	 */
	json_array_foreach(leaders, i, leader) {
		double relative = json_get_number(leader, "relative"),
		       error = json_get_number(leader, "error");

		if (i == 0 || !json_get_bool(leader, "default")) {
			axis_include(&axis, relative - error);
			axis_include(&axis, relative + error);
		}
	}
	html_printf(page,
		    "<p class=\"muted\">%sBars are one standard deviation each way.</p>\n"
		    "<table><thead><tr><th></th><th>Config</th><th class=\"number\">%s</th>"
		    "<th class=\"number\">To first</th><th class=\"number\">Spread</th><th "
		    "class=\"chart\">",
		    json_get_bool(json_array_get(leaders, 0), "playoff")
			    ? "The play-off comes first, and then single trials, each by score. "
			    : "",
		    streq(json_get_string(series, "goal"), "time") ? "Time" : "Figure");
	chart_ruler(page, &axis);
	html_printf(page, "</th></tr></thead><tbody>\n");
	for (i = 0; i < json_array_size(leaders); i++)
		add_leader(page, series, &axis, i);
	html_printf(page, "</tbody></table></section>\n");
}

static void add_value(struct text *page, const json_t *row, const struct axis *axis)
{
	double best = json_get_number(row, "best"), middle = json_get_number(row, "median");

	html_printf(page, "<tr><th scope=\"row\">");
	html_add_value(page, json_object_get(row, "value"));
	html_printf(page, "</th><td class=\"chart\">");
	if (json_is_number(json_object_get(row, "best"))) {
		chart_range(page, axis, best, middle, best);
		html_printf(page, "</td><td class=\"number\">%s</td><td class=\"number\">%s",
			    axis_label(axis, best).string, axis_label(axis, middle).string);
	} else {
		html_printf(page,
			    "</td><td class=\"number\">\u2013</td><td class=\"number\">\u2013");
	}
	html_printf(
		page, "</td><td class=\"number\">%lld</td><td class=\"number %s\">%lld</td></tr>\n",
		json_get_count(row, "trials"), json_get_count(row, "failed") > 0 ? "bad" : "muted",
		json_get_count(row, "failed"));
}

static void add_parameter(struct text *page, const json_t *param, const struct axis *axis)
{
	json_t *row;
	size_t i;

	html_printf(page, "<div><h4><span>%s</span>", json_get_string(param, "name"));
	chart_bar(page, json_get_number(param, "influence"));
	html_printf(page,
		    "<small>%.0f%%</small></h4>\n<table><thead><tr><th></th><th class=\"chart\">",
		    100 * json_get_number(param, "influence"));
	chart_ruler(page, axis);
	html_printf(page, "</th><th class=\"number\">Best</th><th class=\"number\">Median</th>"
			  "<th class=\"number\">Trials</th><th "
			  "class=\"number\">Failed</th></tr></thead><tbody>\n");
	json_array_foreach(json_object_get(param, "values"), i, row)
		add_value(page, row, axis);
	html_printf(page, "</tbody></table>");
	if (json_get_count(param, "values_left_out") > 0)
		html_printf(page, "<p class=\"muted\">And %lld more that did no better.</p>",
			    json_get_count(param, "values_left_out"));
	html_printf(page, "</div>\n");
}

static void add_effects(struct text *page, const json_t *series)
{
	json_t *params = json_object_get(series, "parameters"),
	       *constants = json_object_get(series, "constants"), *param, *row;
	struct axis axis = axis_of_series(series);
	size_t i, j;

	json_array_foreach(params, i, param)
		json_array_foreach(json_object_get(param, "values"), j, row)
			axis_include(&axis, json_get_number(row, "median"));
	html_printf(page,
		    "<section class=\"card\"><h3>Effect of each parameter</h3>\n<p "
		    "class=\"muted\">%s</p>\n<div class=\"effects\">",
		    json_array_size(params) > 0
			    ? "A dot is a value's best trial, and its line ends at the median. The "
			      "percentage is how much of the trials' order the parameter explains."
			    : "No parameter took more than one value.");
	json_array_foreach(params, i, param)
		add_parameter(page, param, &axis);
	html_printf(page, "</div>");
	if (json_object_size(constants) > 0) {
		html_printf(page, "<details><summary>%lld that never varied</summary>",
			    (long long)json_object_size(constants));
		html_add_pairs(page, constants, NULL);
		html_printf(page, "</details>");
	}
	html_printf(page, "</section>\n");
}

static void add_failures(struct text *page, const json_t *series)
{
	json_t *failure;
	size_t i;

	html_printf(page, "<section class=\"card causes\"><h3>Failures by cause</h3>\n");
	if (json_get_count(series, "failed") == 0)
		html_printf(page, "<p class=\"muted\">%s</p>",
			    json_is_object(json_object_get(series, "convergence"))
				    ? "No trial failed."
				    : "A package lists only successes.");
	json_array_foreach(json_object_get(series, "failures"), i, failure) {
		const char *cause = json_get_string(failure, "cause");

		html_printf(page, "<div><p><b>%lld</b> <span class=\"tag bad\">%s</span>",
			    json_get_count(failure, "count"), json_get_string(failure, "status"));
		chart_bar(page,
			  json_get_number(failure, "count") / json_get_number(series, "failed"));
		html_printf(page,
			    "</p><p><code>%s</code><br><span class=\"muted\">first with</span> ",
			    *cause ? cause : "no cause was given");
		html_add_pairs(page, json_object_get(failure, "config"),
			       json_object_get(series, "constants"));
		html_printf(page, "</p></div>\n");
	}
	if (json_get_count(series, "failures_left_out") > 0)
		html_printf(page, "<p class=\"muted\">And %lld more, of other causes.</p>",
			    json_get_count(series, "failures_left_out"));
	html_printf(page, "</section>\n");
}

void html_add_series(struct text *page, const json_t *series, long long number)
{
	html_printf(page, "<article id=\"series-%lld\">\n", number);
	add_heading(page, series);
	add_headlines(page, series);
	add_convergence(page, series);
	add_leaders(page, series);
	add_effects(page, series);
	add_failures(page, series);
	html_printf(page, "</article>\n");
}
