#include "cli/output/summary.h"

#include <inttypes.h>
#include <stdio.h>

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

struct duration_text timing_format(struct timing timing)
{
	struct duration_text figure;

	if (!timing.has_figure)
		return duration_format(timing.seconds);
	snprintf(figure.string, sizeof(figure.string), "%.6g", timing.figure);
	return figure;
}

void text_add_timing_summary(struct text *text, struct timing timing, double operations)
{
	text_add(text, timing_format(timing).string);
	if (operations > 0 && timing.seconds > 0)
		text_printf(text, ", %.4g GFLOP/s", operations / timing.seconds / 1e9);
	if (timing.speedup > 0)
		text_printf(text, ", %.2fx %s", timing.speedup,
			    timing.seconds > 0 ? "the default's speed" : "as good as the default");
	if (timing.reported)
		text_add(text, ", not measured by the daemon");
}

static void add_record(struct text *text, const struct answer *answer, double operations)
{
	const struct answer_origin *origin = &answer->origin;

	text_add(text, answer->exact_shape ? ", exact shape" : ", nearest shape");
	for (unsigned rest = answer->stale; rest; rest &= rest - 1)
		text_printf(text, ", stale %s", staleness_name(rest));
	text_add(text, answer->timing.has_figure ? "\nfigure  " : "\ntime    ");
	text_add_timing_summary(text, answer->timing, operations);
	text_printf(text, " (%s)\norigin  %s", origin->method, origin->target);
	if (origin->package && *origin->package)
		text_printf(text, ", in the package %s %s", origin->package, origin->version);
}

void text_add_answer_summary(struct text *text, const struct answer *answer, double operations)
{
	size_t start = text->length;

	text_add(text, "config  ");
	text_add_config(text, answer->config);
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
