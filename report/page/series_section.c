#include "report/page/series_section.h"

#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "report/page/chart.h"
#include "report/page/html.h"

#define MOST_PARAMS 32 /* that are shown at once */

static struct duration_text leader_result(const struct leader *leader)
{
	struct duration_text figure;

	if (isnan(leader->figure))
		return duration_format(leader->seconds);
	snprintf(figure.string, sizeof(figure.string), "%.6g", leader->figure);
	return figure;
}

static void add_detail(struct text *page, const char *name, const char *value)
{
	if (value && *value)
		html_printf(page, "<dt>%s</dt><dd>%s</dd>", name, value);
}

static void add_heading(struct text *page, const struct series_analysis *series)
{
	const struct series_summary *summary = &series->summary;

	html_printf(page, "<h2>%s <small>", summary->task);
	html_add_pairs(page, summary->shape, NULL);
	html_printf(page,
		    "</small></h2>\n<details><summary>%s <span class=\"tag "
		    "%s\">%s</span></summary><dl>",
		    summary->machine, summary->origin, summary->origin);
	add_detail(page, "target", summary->target);
	add_detail(page, "compiler", summary->compiler);
	add_detail(page, "driver", summary->driver);
	add_detail(page, "method", summary->method);
	add_detail(page, "package", summary->package);
	html_printf(page, "</dl></details>\n");
	if (series->reported > 0)
		html_printf(page,
			    "<p class=\"note\">Others reported %zu trial%s here, which autotuned "
			    "neither timed nor checked.</p>\n",
			    series->reported, plural(series->reported));
	if (series->contended > 0)
		html_printf(page,
			    "<p class=\"note\">%zu trial%s ran without the device's lock.</p>\n",
			    series->contended, plural(series->contended));
}

/* The play-off measured the default better than its one trial did. */
static double default_relative(const struct series_analysis *series)
{
	for (size_t i = 0; i < series->leader_count; i++)
		if (series->leaders[i].is_default)
			return series->leaders[i].relative;
	return series->default_trial.relative;
}

static void add_gain(struct text *page, const struct series_analysis *series)
{
	const struct leader *first = &series->leaders[0];
	struct axis axis = axis_of_series(series);
	double relative = default_relative(series);
	const char *caption = series->goal == GOAL_TIME ? "the default's speed"
			      : axis.is_ratio		? "as good as the default"
							: "better than the default";

	if (first->speedup_low > 1)
		html_printf(page, "<p><b>%.2f×</b> %s (%.2f to %.2f, at 95%%)</p>", first->speedup,
			    series->goal == GOAL_TIME ? caption : "as good as the default",
			    first->speedup_low, first->speedup_high);
	else if (first->speedup_low <= 1)
		html_printf(page, "<p><b>Nothing</b> was gained over the default</p>");
	else if (!isnan(relative))
		html_printf(page, "<p><b>%s</b> %s%s</p>", axis_label(&axis, relative).string,
			    caption, first->is_default ? "" : ", unconfirmed");
}

static void add_headlines(struct text *page, const struct series_analysis *series)
{
	static const char *const captions[] = {
		[GOAL_TIME] = "the leader's time",
		[GOAL_MINIMISE] = "the leader's figure; lower is better",
		[GOAL_MAXIMISE] = "the leader's figure; higher is better",
	};

	html_printf(page, "<div class=\"headlines\">");
	if (series->leader_count > 0)
		html_printf(page, "<p><b>%s</b> %s</p>", leader_result(&series->leaders[0]).string,
			    captions[series->goal]);
	if (series->leader_count > 0)
		add_gain(page, series);
	html_printf(page, "<p><b>%zu</b> trial%s</p><p><b>%zu</b> failed</p></div>\n",
		    series->summary.trials, plural(series->summary.trials), series->failed);
}

static void add_convergence(struct text *page, const struct series_analysis *series)
{
	html_printf(page, "<section class=\"card convergence\"><h3>Convergence</h3>\n");
	if (series->convergence.every == 0) {
		html_printf(page, "<p class=\"muted\">A package does not keep the order of its "
				  "trials.</p></section>\n");
		return;
	}
	html_printf(page, "<p class=\"muted\">How far each trial was from the best one, in order. "
			  "Lower is better.");
	if (series->convergence.every > 1)
		html_printf(page, " One trial in %zu is drawn.", series->convergence.every);
	if (series->default_trial.config && series->default_trial.status != TRIAL_OK)
		html_printf(page, " The default failed.");
	html_printf(page, "</p>\n");
	chart_convergence(page, series);
	html_printf(page, "</section>\n");
}

/* Of many parameters, it shows those that differ from the default, and folds a long list away. */
static void add_config(struct text *page, const struct series_analysis *series, json_t *config)
{
	const json_t *base = series->default_trial.config;
	autojson *changes = json_object();
	const char *name;
	json_t *value;

	if (series->param_count <= MOST_PARAMS) {
		html_add_pairs(page, config, series->constants);
		return;
	}
	json_object_foreach(config, name, value)
		if (!json_equal(value, json_object_get(base, name)))
			json_object_set(changes, name, value);
	if (json_object_size(changes) > MOST_PARAMS)
		html_printf(page, "<details><summary>%zu %s</summary>", json_object_size(changes),
			    base ? "changes to the default" : "parameters");
	html_add_pairs(page, changes, series->constants);
	if (json_object_size(changes) > MOST_PARAMS)
		html_printf(page, "</details>");
}

static double margin_of(const struct leader *leader)
{
	return isnan(leader->error) ? 0 : leader->error;
}

static void add_leader(struct text *page, const struct series_analysis *series,
		       const struct axis *axis, size_t index)
{
	const struct leader *leader = &series->leaders[index];

	html_printf(page,
		    "<tr class=\"%s\"><td class=\"number muted\">%zu</td><td class=\"config\">",
		    leader->in_playoff ? "placed" : "single", index + 1);
	add_config(page, series, leader->config);
	if (leader->in_playoff)
		html_printf(page, "<span class=\"tag playoff\">play-off</span> ");
	if (leader->is_default)
		html_printf(page, "<span class=\"tag default\">default</span> ");
	if (leader->is_reported)
		html_printf(page, "<span class=\"tag reported\">reported</span>");
	html_printf(page,
		    "</td><td class=\"number\">%s</td><td class=\"number\">%s</td><td "
		    "class=\"number\">",
		    leader_result(leader).string, axis_label(axis, leader->relative).string);
	if (leader->spread > 0)
		html_printf(page, "±%.1f%%", 100 * leader->spread);
	else
		html_printf(page, "\u2013");
	html_printf(page, "</td><td class=\"chart\">");
	chart_range(page, axis, leader->relative - margin_of(leader),
		    leader->relative + margin_of(leader), leader->relative);
	html_printf(page, "</td></tr>\n");
}

static void add_leaders(struct text *page, const struct series_analysis *series)
{
	struct axis axis = axis_of_series(series);

	html_printf(page, "<section class=\"card leaders\"><h3>Leaders</h3>\n");
	if (series->leader_count == 0) {
		html_printf(page, "<p class=\"muted\">No trial succeeded.</p></section>\n");
		return;
	}
	/* The default is in a play-off however slow it is, and would squeeze the others. */
	for (size_t i = 0; i < series->leader_count; i++) {
		const struct leader *leader = &series->leaders[i];

		if (i == 0 || !leader->is_default) {
			axis_include(&axis, leader->relative - margin_of(leader));
			axis_include(&axis, leader->relative + margin_of(leader));
		}
	}
	html_printf(page,
		    "<p class=\"muted\">%sBars are one standard deviation each way.</p>\n"
		    "<table><thead><tr><th></th><th>Config</th><th class=\"number\">%s</th>"
		    "<th class=\"number\">To first</th><th class=\"number\">Spread</th><th "
		    "class=\"chart\">",
		    series->leaders[0].in_playoff
			    ? "The play-off comes first, and then single trials, each by score. "
			    : "",
		    series->goal == GOAL_TIME ? "Time" : "Figure");
	chart_ruler(page, &axis);
	html_printf(page, "</th></tr></thead><tbody>\n");
	for (size_t i = 0; i < series->leader_count; i++)
		add_leader(page, series, &axis, i);
	html_printf(page, "</tbody></table></section>\n");
}

static void add_value(struct text *page, const struct value_effect *row, const struct axis *axis)
{
	html_printf(page, "<tr><th scope=\"row\">");
	html_add_value(page, row->value);
	html_printf(page, "</th><td class=\"chart\">");
	if (!isnan(row->best)) {
		chart_range(page, axis, row->best, row->median, row->best);
		html_printf(page, "</td><td class=\"number\">%s</td><td class=\"number\">%s",
			    axis_label(axis, row->best).string,
			    axis_label(axis, row->median).string);
	} else {
		html_printf(page,
			    "</td><td class=\"number\">\u2013</td><td class=\"number\">\u2013");
	}
	html_printf(page,
		    "</td><td class=\"number\">%zu</td><td class=\"number %s\">%zu</td></tr>\n",
		    row->trials, row->failed > 0 ? "bad" : "muted", row->failed);
}

static void add_parameter(struct text *page, const struct param_effect *param,
			  const struct axis *axis)
{
	html_printf(page, "<div><h4><span>%s</span>", param->name);
	chart_bar(page, param->influence);
	html_printf(page,
		    "<small>%.0f%%</small></h4>\n<table><thead><tr><th></th><th class=\"chart\">",
		    100 * param->influence);
	chart_ruler(page, axis);
	html_printf(page, "</th><th class=\"number\">Best</th><th class=\"number\">Median</th>"
			  "<th class=\"number\">Trials</th><th "
			  "class=\"number\">Failed</th></tr></thead><tbody>\n");
	for (size_t i = 0; i < param->value_count; i++)
		add_value(page, &param->values[i], axis);
	html_printf(page, "</tbody></table>");
	if (param->values_left_out > 0)
		html_printf(page, "<p class=\"muted\">And %zu more that did no better.</p>",
			    param->values_left_out);
	html_printf(page, "</div>\n");
}

static void add_effects(struct text *page, const struct series_analysis *series)
{
	struct axis axis = axis_of_series(series);

	for (size_t i = 0; i < series->param_count; i++)
		for (size_t j = 0; j < series->params[i].value_count; j++)
			axis_include(&axis, series->params[i].values[j].median);
	html_printf(page,
		    "<section class=\"card\"><h3>Effect of each parameter</h3>\n<p "
		    "class=\"muted\">%s</p>\n<div class=\"effects\">",
		    series->param_count > 0
			    ? "A dot is a value's best trial, and its line ends at the median. The "
			      "percentage is how much of the trials' order the parameter explains."
			    : "No parameter took more than one value.");
	for (size_t i = 0; i < MIN(series->param_count, MOST_PARAMS); i++)
		add_parameter(page, &series->params[i], &axis);
	html_printf(page, "</div>");
	if (series->param_count > MOST_PARAMS)
		html_printf(
			page,
			"<p class=\"muted\">And %zu more, which explain %.0f%% or less each.</p>",
			series->param_count - MOST_PARAMS,
			ceil(100 * series->params[MOST_PARAMS].influence));
	if (json_object_size(series->constants) > 0) {
		html_printf(page, "<details><summary>%zu that never varied</summary>",
			    json_object_size(series->constants));
		html_add_pairs(page, series->constants, NULL);
		html_printf(page, "</details>");
	}
	html_printf(page, "</section>\n");
}

static void add_failures(struct text *page, const struct series_analysis *series)
{
	html_printf(page, "<section class=\"card causes\"><h3>Failures by cause</h3>\n");
	if (series->failed == 0)
		html_printf(page, "<p class=\"muted\">%s</p>",
			    series->convergence.every > 0 ? "No trial failed."
							  : "A package lists only successes.");
	for (size_t i = 0; i < series->failure_count; i++) {
		const struct failure_cause *cause = &series->failures[i];

		html_printf(page, "<div><p><b>%zu</b> <span class=\"tag bad\">%s</span>",
			    cause->count, trial_status_name(cause->status));
		chart_bar(page, (double)cause->count / (double)series->failed);
		html_printf(page,
			    "</p><p><code>%s</code><br><span class=\"muted\">first with</span> ",
			    *cause->cause ? cause->cause : "no cause was given");
		add_config(page, series, cause->config);
		html_printf(page, "</p></div>\n");
	}
	if (series->failures_left_out > 0)
		html_printf(page, "<p class=\"muted\">And %zu more, of other causes.</p>",
			    series->failures_left_out);
	html_printf(page, "</section>\n");
}

void html_add_series(struct text *page, const struct series_analysis *series, size_t number)
{
	html_printf(page, "<article id=\"series-%zu\">\n", number);
	add_heading(page, series);
	add_headlines(page, series);
	add_convergence(page, series);
	add_leaders(page, series);
	add_effects(page, series);
	add_failures(page, series);
	html_printf(page, "</article>\n");
}
