#include "cli/output/summary.h"

#include <inttypes.h>
#include <stdio.h>

/* On a speedup. */
#define USELESS_BOUND 2
#define MOST_ON_ONE_LINE 32 /* parameters */
#define WRAP_AFTER 90

void text_add_config(struct text *text, json_t *config)
{
	json_t *knobs = json_object_get(config, json_object_get(config, "entity") ? "entity" : "e"),
	       *knob;
	autojson *pairs = json_is_array(knobs) ? json_object() : json_incref(config);
	size_t i;

	json_array_foreach(knobs, i, knob)
		json_object_set(pairs, json_string_value(json_array_get(knob, 0)),
				json_array_get(knob, 2));
	text_add_pairs(text, pairs);
}

void text_add_changes(struct text *text, json_t *config, const json_t *base, size_t most)
{
	autojson *shown = json_object();
	size_t changed = 0;
	const char *name;
	json_t *value;

	json_object_foreach(config, name, value)
		if (!json_equal(value, json_object_get(base, name)) && (!base || changed++ < most))
			json_object_set(shown, name, value);
	text_add_pairs(text, shown);
	if (changed > most)
		text_printf(text, " and %zu more changes", changed - most);
	else if (base && changed == 0)
		text_add(text, "the default");
}

/* Over several lines if it is long. */
static void add_config_lines(struct text *text, json_t *config, const json_t *base)
{
	size_t line_start = text->length, count = 0;
	const char *name;
	json_t *value;

	text_add(text, "config ");
	json_object_foreach(config, name, value) {
		autojson *pair = json_pack("{s:O}", name, value);

		if (json_equal(value, json_object_get(base, name)))
			continue;
		if (text->length - line_start + strlen(name) > WRAP_AFTER) {
			text_add(text, "\n       ");
			line_start = text->length - strlen("       ");
		}
		text_add(text, " ");
		text_add_pairs(text, pair);
		count++;
	}
	if (base && count > 0)
		text_printf(text, "\n        and the default's values for the other %zu",
			    json_object_size(config) - count);
	else if (base)
		text_add(text, " the default");
}

struct duration_text timing_format(struct timing timing)
{
	struct duration_text figure = { "-" };

	/* A range has no one time. */
	if (!timing.has_figure)
		return timing.seconds > 0 ? duration_format(timing.seconds) : figure;
	snprintf(figure.string, sizeof(figure.string), "%.6g", timing.figure);
	return figure;
}

void text_add_timing_summary(struct text *text, struct timing timing, double operations)
{
	text_add(text, timing_format(timing).string);
	if (operations > 0 && timing.seconds > 0)
		text_printf(text, ", %.4g GFLOP/s", operations / timing.seconds / 1e9);
	if (timing.speedup > 0)
		text_printf(text, ", %s%.2fx %s",
			    timing.speedup == 1 || interval_is_set(timing.speedup_interval)
				    ? ""
				    : "an unconfirmed ",
			    timing.speedup,
			    timing.seconds > 0 ? "the default's speed" : "as good as the default");
	if (timing.reported)
		text_add(text, ", not measured by the daemon");
}

void text_add_interval(struct text *text, struct interval interval)
{
	text_printf(text, "%.3fx to %.3fx, with 95%% confidence", interval.low, interval.high);
}

static void add_gain(struct text *text, struct timing timing)
{
	const struct interval interval = timing.speedup_interval;

	if (interval.low > 1) {
		text_add(text, "\ngain    ");
		text_add_interval(text, interval);
	} else if (interval_is_set(interval)) {
		text_add(text, "\ngain    nothing was gained, so the default stays");
		if (interval.high >= USELESS_BOUND)
			text_add(text,
				 "; the runs were too few or too noisy to rule a gain out, and a "
				 "longer --budget may show one");
		else if (interval.high > 1)
			text_printf(text, "; its best rival gains %.1f%% at most",
				    100 * (interval.high - 1));
	}
}

static void add_region(struct text *text, const struct regions *regions,
		       const struct region *region)
{
	json_t *config;

	text_add(text, "region  ");
	text_add_box(text, regions, &region->box);
	if (region->is_default) {
		text_add(text, ", where nothing is known to beat the default");
	} else if (region->speedup > 0) {
		text_printf(text, ", %.2fx as good as the default at ", region->speedup);
		text_add_box(text, regions,
			     &(struct range_box){ region->confirmed_at, region->confirmed_at });
	}
	for (size_t i = 0; (config = region_config_at(region, i)); i++) {
		if (regions->count == 1 && !region->fallbacks)
			break;
		text_add(text, i == 0 ? "\n        " : "\n        or where that is illegal, ");
		text_add_config(text, config);
	}
}

static void add_regions(struct text *text, const struct regions *regions)
{
	const struct regret *regret = &regions->regret;

	for (size_t i = 0; i < regions->count; i++) {
		text_add(text, i > 0 || regions->count == 1 ? "\n" : "");
		add_region(text, regions, &regions->items[i]);
	}
	if (regret->mean > 0)
		text_printf(text, "\nregret  %.3f in the mean and %.3f at worst, at sizes that %s",
			    regret->mean, regret->worst,
			    regret->is_unseen ? "took no part in the choice" : "were tuned");
}

static void add_record(struct text *text, const struct answer *answer, double operations)
{
	const struct answer_origin *origin = &answer->origin;
	bool is_ranged = answer->regions.count > 0;

	if (is_ranged)
		text_add(text, answer->exact_shape ? ", tuned range" : ", tuned in part");
	else
		text_add(text, answer->exact_shape ? ", exact shape" : ", nearest shape");
	for (unsigned rest = answer->stale; rest; rest &= rest - 1)
		text_printf(text, ", stale %s", staleness_name(rest));
	if (!is_ranged) {
		text_add(text, answer->timing.has_figure ? "\nfigure  " : "\ntime    ");
		text_add_timing_summary(text, answer->timing, operations);
		text_printf(text, " (%s)", origin->method);
	}
	add_gain(text, answer->timing);
	text_printf(text, "\norigin  %s", origin->target);
	if (origin->package && *origin->package)
		text_printf(text, ", in the package %s %s", origin->package, origin->version);
}

void text_add_answer_summary(struct text *text, const struct answer *answer, double operations)
{
	text_add_answer_changes(text, answer, NULL, operations);
}

void text_add_answer_changes(struct text *text, const struct answer *answer, const json_t *base,
			     double operations)
{
	size_t start = text->length;

	if (answer->regions.count <= 1 && json_object_size(answer->config) > MOST_ON_ONE_LINE) {
		add_config_lines(text, answer->config, base);
	} else if (answer->regions.count <= 1) {
		text_add(text, "config  ");
		text_add_config(text, answer->config);
	}
	add_regions(text, &answer->regions);
	if (answer->properties.workspace_bytes > 0)
		text_printf(text, "\nneeds   %" PRId64 " bytes of workspace",
			    answer->properties.workspace_bytes);
	if (answer->has_properties && !answer->properties.reproducible)
		text_add(text, "\nresults may differ from run to run");
	text_printf(text, "\nmatch   %s%s", match_name(answer->match),
		    answer->adapted ? ", changed to fit the filter" : "");
	if (answer->origin.target && *answer->origin.target)
		add_record(text, answer, operations);
	text_add(text, "\n");
	make_printable(text->data + start);
}
