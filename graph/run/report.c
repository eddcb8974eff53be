#include "graph/run/report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/log.h"
#include "graph/onnx/lacks.h"

void report_put(struct run *run, const char *key, json_t *value)
{
	json_object_set_new(run->report, key, value);
}

void report_line(struct run *run, const char *format, ...)
{
	char line[4096];
	va_list args;

	if (option_given(run->invocation, &json_option) || given(run, RUN_LIST_WORKLOADS))
		return;
	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	invocation_print(run->invocation, "%s", line);
}

static void add_bytes(struct text *text, int64_t bytes)
{
	if (bytes < 1000)
		text_printf(text, "%" PRId64 " B", bytes);
	else if (bytes < 1000000)
		text_printf(text, "%.1f kB", (double)bytes / 1e3);
	else
		text_printf(text, "%.1f MB", (double)bytes / 1e6);
}

static void add_figure(struct text *text, const char *name, int64_t figure)
{
	const char *of_bytes = after_prefix(name, "bytes");

	text_add(text, "; ");
	if (of_bytes)
		add_bytes(text, figure);
	for (const char *at = of_bytes ? of_bytes : name; *at; at++)
		text_add_bytes(text, *at == '_' ? " " : at, 1);
	if (!of_bytes)
		text_printf(text, ": %" PRId64, figure);
}

static json_t *report_pass(struct run *run, const struct pass *pass,
			   const struct pass_result *result)
{
	json_t *entry =
		json_pack("{s:s, s:b, s:I, s:I}", "name", pass->name, "enabled", result->is_enabled,
			  "nodes_before", (json_int_t)result->nodes_before, "nodes_after",
			  (json_int_t)result->nodes_after);
	autotext figures = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(pass->figures) && pass->figures[i]; i++) {
		if (result->figures[i] != 0)
			add_figure(&figures, pass->figures[i], result->figures[i]);
		json_object_set_new(entry, pass->figures[i], json_integer(result->figures[i]));
	}
	report_line(run, "  %-12s nodes: %zu -> %zu%s%s", pass->name, result->nodes_before,
		    result->nodes_after, result->is_enabled ? "" : "; off", text_string(&figures));
	return entry;
}

int report_load(struct run *run, const struct model_summary *summary,
		const struct pass_result *results, double seconds, struct error *err)
{
	json_t *list = json_array();
	autotext weights = { 0 };

	add_bytes(&weights, (int64_t)summary->weight_bytes);
	report_line(run, "load: %.3f ms; opset %" PRId64 ", %zu nodes, %s of weights",
		    seconds * 1e3, run->graph.opset, summary->nodes, text_string(&weights));
	for (size_t id = 0; id < PASS_COUNT; id++)
		json_array_append_new(list, report_pass(run, passes[id], &results[id]));
	report_put(run, "model", json_text(run->invocation->words[0]));
	report_put(run, "device", json_string(run->runtime.device->id));
	report_put(run, "threads", json_integer((json_int_t)run->options.threads));
	report_put(run, "load_seconds", json_real(seconds));
	report_put(run, "passes", list);
	return invocation_flush(run->invocation, err);
}

void report_missing(struct run *run, const struct graph *graph, bool goes_on)
{
	static const char *const kinds[] = { "opset", "operator", "attribute", "type", "use" };
	autotext lines = { 0 };
	json_t *list;

	if (!graph->missing)
		return;
	report_put(run, "model", json_text(run->invocation->words[0]));
	report_put(run, "missing", list = json_array());
	for (const struct lack *lack = graph->missing; lack; lack = lack->next)
		json_array_append_new(
			list, json_pack("{s:s, s:s, s:s, s:s, s:I}", "kind", kinds[lack->kind],
					"name", lack->name, "description", lack->what, "first",
					lack->user, "count", (json_int_t)lack->count));
	if (!goes_on)
		return;
	report_put(run, "nodes_left_out", json_integer((json_int_t)graph->nodes_left_out));
	text_add_lacks(&lines, graph->missing);
	log_warning("nodes that are left out, being unsupported or of unknown shape: %zu; the "
		    "model needs:%s",
		    graph->nodes_left_out, text_string(&lines));
}

static void report_config(struct run *run, const struct layer *layer)
{
	autojson *config = config_to_json(layer->workload, &layer->config);
	autotext pairs = { 0 };

	text_add_pairs(&pairs, config);
	report_line(run, "  %s: %s (%s)", layer->words, text_string(&pairs),
		    match_name(layer->match));
}

static json_t *layer_to_json(const struct layer *layer)
{
	json_t *json = json_pack("{s:s, s:O, s:I}", "task", layer->workload->task->name, "shape",
				 layer->shape, "layers", (json_int_t)layer->node_count);

	if (layer->has_config)
		json_object_update_new(
			json, json_pack("{s:o, s:s, s:b, s:b, s:b}", "config",
					config_to_json(layer->workload, &layer->config), "match",
					match_name(layer->match), "exact", layer->is_exact,
					"locked", layer->is_locked, "reverted", layer->has_lost));
	return json;
}

/* A line is what `autotune tune`, `get` and `lock` take. */
void report_workloads(struct run *run)
{
	json_t *list = json_array();

	for (size_t i = 0; i < run->layers.count; i++) {
		const struct layer *layer = &run->layers.items[i];

		json_array_append_new(list, layer_to_json(layer));
		if (given(run, RUN_LIST_WORKLOADS) && !option_given(run->invocation, &json_option))
			invocation_print(run->invocation, "%s%s", layer->words,
					 layer->forbids_workspace ? " --workspace-limit 0" : "");
	}
	report_put(run, "workloads", list);
}

int report_matches(struct run *run, struct error *err)
{
	size_t counts[MATCH_EXACT] = { 0 }, exact = 0, locked = 0, nodes = 0;
	json_t *matches = json_object();
	autotext levels = { 0 };

	for (const struct layer *layer = run->layers.items;
	     layer < run->layers.items + run->layers.count; layer++) {
		counts[layer->match]++;
		exact += layer->is_exact;
		locked += layer->is_locked;
		nodes += layer->node_count;
	}
	for (size_t level = MATCH_EXACT; level-- > 0;) {
		text_printf(&levels, "%s%s %zu", levels.length > 0 ? ", " : "",
			    match_name((enum match)level), counts[level]);
		if (level == MATCH_MODEL)
			text_printf(&levels, " (%zu exact)", exact);
		json_object_set_new(matches, match_name((enum match)level),
				    json_integer((json_int_t)counts[level]));
	}
	if (given(run, RUN_POLICY))
		text_printf(&levels, "; %zu from the lock file", locked);
	report_workloads(run);
	report_put(run, "matches", matches);
	report_line(run, "workloads: %zu in %zu layers; matched by %s", run->layers.count, nodes,
		    text_string(&levels));
	for (size_t i = 0; given(run, RUN_VERBOSE) && i < run->layers.count; i++)
		report_config(run, &run->layers.items[i]);
	return invocation_flush(run->invocation, err);
}

int report_preparation(struct run *run, double seconds, struct error *err)
{
	const struct schedule *schedule = &run->schedule;

	report_put(run, "prepare_seconds", json_real(seconds));
	report_put(run, "kernels",
		   json_pack("{s:I, s:I, s:I}", "launches", (json_int_t)schedule->step_count,
			     "distinct", (json_int_t)schedule->binaries.count, "compiled",
			     (json_int_t)run->runtime.compiled_count));
	report_line(run, "prepare: %.3f ms; %zu launches of %zu kernels on %s, %zu compiled",
		    seconds * 1e3, schedule->step_count, schedule->binaries.count,
		    run->runtime.device->id, run->runtime.compiled_count);
	return invocation_flush(run->invocation, err);
}
