#include "graph/run/compile.h"

#include "base/clock.h"
#include "base/directory.h"
#include "base/memory.h"
#include "graph/compile/interface.h"
#include "graph/compile/kernels.h"
#include "graph/compile/link.h"
#include "graph/compile/sites.h"
#include "graph/onnx/support.h"
#include "graph/run/report.h"
#include "task/target/parse.h"

/* Without --multithread, work is cut into a part for each core, within these limits. */
#define FEWEST_PARTS 2
#define MOST_PARTS 8

static const struct option_spec library_name_option = {
	.name = "name",
	.value = "NAME",
	.help = "what the files and the functions are named after (net)",
};

static const struct option_spec directory_option = {
	.name = "output",
	.letter = 'o',
	.value = "DIR",
	.help = "where NAME.h, libNAME.so, libNAME.a and NAME.weights go",
};

struct compiler {
	struct run run;
	struct compiled_model model;
	struct pass_options passes;
	const char *path, *dir;
	bool keeps_one_body;
};

static void compiler_free(struct compiler *compiler)
{
	compiled_model_free(&compiler->model);
	run_free(&compiler->run);
}

static int load_at(struct compiler *compiler, const int64_t *sizes, struct graph *graph,
		   struct error *err)
{
	autofree char *shapes = open_sizes_spell(&compiler->model.sizes, sizes);
	struct model_summary summary;
	struct error refusal;

	if (onnx_load(compiler->path, graph, &summary, err) < 0)
		return failure(err);
	graph->has_open_sizes = compiler->model.sizes.combinations > 1;
	if (graph_bind_shapes(graph, shapes, err) == 0)
		return 0;
	if (graph_check_support(graph, &refusal) < 0)
		*err = refusal;
	return fail_at(err, "%s", compiler->path);
}

/* A range is for whichever size of the inputs changes with it. */
static int find_open_sizes(struct compiler *compiler, struct error *err)
{
	struct open_sizes *sizes = &compiler->model.sizes;
	int64_t values[MAX_OPEN_SIZES];
	autotext words = { 0 };
	const char *word;

	for (size_t next = 0; (word = run_option_next(compiler->run.invocation, RUN_SHAPE, &next));)
		text_printf(&words, "%s%s", words.length > 0 ? ";" : "", word);
	if (open_sizes_parse(sizes, text_string(&words), err) < 0)
		return failure(err);
	open_sizes_at(sizes, 0, values);
	if (load_at(compiler, values, &compiler->run.graph, err) < 0)
		return failure(err);
	for (size_t i = 0; i < sizes->count; values[i++]--) {
		autograph changed = { 0 };

		values[i]++;
		if (load_at(compiler, values, &changed, err) < 0)
			return failure(err);
		open_size_locate(&sizes->items[i], &compiler->run.graph, &changed);
		if (!sizes->items[i].name)
			return fail_input(err, "--shape %s: no input has that size", sizes->words);
	}
	open_sizes_sort(sizes);
	return 0;
}

static int plan(struct compiler *compiler, struct graph *graph, struct error *err)
{
	struct pass_result result;

	for (enum pass_id id = 0; id < PASS_COUNT; id++)
		if (pass_apply(graph, id, &compiler->passes, &result, err) < 0)
			return fail_at(err, "%s", compiler->path);
	return 0;
}

static int trace_at(struct compiler *compiler, const int64_t *sizes, struct error *err)
{
	struct compiled_model *model = &compiler->model;
	const struct tracer tracer = { model->layers, model->runtime, &model->weights,
				       model->most_threads, compiler->keeps_one_body };
	CLEANUP(trace_freep) struct trace *trace = xcalloc(1, sizeof(*trace));

	if (load_at(compiler, sizes, &trace->graph, err) == 0 &&
	    plan(compiler, &trace->graph, err) == 0 && trace_make(trace, &tracer, err) == 0)
		return forms_add(&model->forms, STEAL(trace), err);
	report_missing(&compiler->run, &trace->graph, false);
	return failure(err);
}

static int find_forms(struct compiler *compiler, struct error *err)
{
	struct compiled_model *model = &compiler->model;
	int64_t values[MAX_OPEN_SIZES];
	autotext where = { 0 };

	forms_free(&model->forms);
	model->forms = (struct forms){ .capacity = model->sizes.combinations };
	for (size_t i = 0; i < model->sizes.combinations; i++) {
		open_sizes_at(&model->sizes, i, values);
		if (trace_at(compiler, values, err) == 0)
			continue;
		text_add_open_sizes(&where, &model->sizes, values);
		return where.length > 0 ? fail_at(err, "at %s", where.data) : failure(err);
	}
	return 0;
}

/* Kernels that suit only some sizes multiply the forms. If there are too many, it does without. */
static int trace_all_sizes(struct compiler *compiler, struct error *err)
{
	struct compiled_model *model = &compiler->model;
	double start = clock_now();

	if (find_forms(compiler, err) < 0) {
		compiler->keeps_one_body = true;
		if (model->forms.count < MAX_FORMS || find_forms(compiler, err) < 0)
			return failure(err);
	}
	report_line(&compiler->run, "plan: %.1f s; combinations of sizes: %zu; forms: %zu",
		    clock_now() - start, model->sizes.combinations, model->forms.count);
	return model_check_types(model, err);
}

static int choose_target(struct compiler *compiler, struct error *err)
{
	struct compiled_model *model = &compiler->model;
	struct run *run = &compiler->run;
	const char *text = option_value(run->invocation, &target_option);

	if (runtime_find(&run->runtime, run->options.device, run->options.threads, err) < 0)
		return failure(err);
	model->target = run->runtime.device->target;
	if (text &&
	    (target_parse(text, &run->target, err) < 0 ||
	     target_compiler_options(run->target, model->target, &model->target_options, err) < 0))
		return fail_at(err, "--target");
	if (text)
		model->target = run->target;
	compiler->passes = run_pass_options(run);
	model->most_threads =
		given(run, RUN_MULTITHREAD)
			? run->options.threads
			: (size_t)MAX(MIN(model->target->facts[FACT_CORES], MOST_PARTS),
				      FEWEST_PARTS);
	return 0;
}

static int open_directory(struct compiler *compiler, struct error *err)
{
	autofree char *path = format_string("%s/%s.weights", compiler->dir, compiler->model.name);

	if (directory_create(compiler->dir, err) < 0)
		return failure(err);
	return weights_open(&compiler->model.weights, path, err);
}

static json_t *ports_to_json(const struct compiled_model *model, size_t first, size_t end)
{
	json_t *list = json_array();

	for (size_t i = first; i < end; i++) {
		const struct port *port = &model->forms.items->trace->ports[i];
		const struct extent extent = model_port_extent(model, i);
		json_t *shape = json_array();

		for (size_t axis = 0; axis < extent.rank; axis++)
			json_array_append_new(shape, json_integer(extent.dims[axis]));
		json_array_append_new(list,
				      json_pack("{s:o, s:s, s:o}", "name", json_text(port->name),
						"type", port->array->type->name, "shape", shape));
	}
	return list;
}

static void report_library(struct compiler *compiler)
{
	const struct compiled_model *model = &compiler->model;
	const struct trace *any = model->forms.items->trace;
	struct run *run = &compiler->run;
	json_t *sizes = json_array();

	for (const struct open_size *size = model->sizes.items;
	     size < model->sizes.items + model->sizes.count; size++)
		json_array_append_new(
			sizes, json_pack("{s:o, s:I, s:I}", "name", json_text(size->name), "least",
					 (json_int_t)size->least, "most", (json_int_t)size->most));
	report_put(run, "model", json_text(compiler->path));
	report_put(run, "inputs", ports_to_json(model, 0, any->input_count));
	report_put(run, "outputs", ports_to_json(model, any->input_count, any->port_count));
	report_put(run, "sizes", sizes);
	report_put(run, "forms", json_integer((json_int_t)model->forms.count));
	report_put(run, "weight_bytes", json_integer((json_int_t)model->weights.bytes));
	report_line(run, "wrote %s.h, lib%s.so, lib%s.a and %s.weights (%.1f MB) in %s",
		    model->name, model->name, model->name, model->name,
		    (double)model->weights.bytes / 1e6, compiler->dir);
}

static int compile_in_order(struct compiler *compiler, struct error *err)
{
	struct compiled_model *model = &compiler->model;
	struct run *run = &compiler->run;

	if (!compiler->dir)
		return fail_input(err, "give the directory for the library with -o");
	if (model_check_name(model->name, err) < 0 ||
	    run_options_read(run->invocation, &run->options, err) < 0 ||
	    choose_target(compiler, err) < 0 || find_open_sizes(compiler, err) < 0 ||
	    open_directory(compiler, err) < 0 || trace_all_sizes(compiler, err) < 0 ||
	    model_find_sites(model, err) < 0 || run_choose_configs(run, err) < 0 ||
	    (run->options.tunes && run_tune(run, err) < 0) || report_matches(run, err) < 0)
		return failure(err);
	connection_close(&run->invocation->connection);
	model->filter = run->options.filter;
	if (model_add_kernels(model, err) < 0 || model_link(model, compiler->dir, err) < 0)
		return failure(err);
	report_library(compiler);
	return 0;
}

static int compile_model(struct invocation *invocation, struct error *err)
{
	const char *name = option_value(invocation, &library_name_option);
	CLEANUP(compiler_free)
	struct compiler compiler = {
		.run = { .invocation = invocation, .report = json_object() },
		.model = { .name = name ? name : "net",
			   .runtime = &compiler.run.runtime,
			   .layers = &compiler.run.layers,
			   .weights.file.fd = -1 },
		.path = invocation->words[0],
		.dir = option_value(invocation, &directory_option),
	};
	int status = compile_in_order(&compiler, err);

	report_missing(&compiler.run, &compiler.run.graph, false);
	if (status == 0 || json_object_get(compiler.run.report, "missing"))
		invocation_print_json(invocation, compiler.run.report);
	return status;
}

const struct command model_compile_command = {
	.name = "compile",
	.synopsis = "MODEL.onnx -o DIR",
	.summary = COMPILE_SUMMARY,
	.options = OPTIONS(&directory_option, &library_name_option, &run_option_specs[RUN_SHAPE],
			   &target_option, &run_option_specs[RUN_MULTITHREAD],
			   &run_option_specs[RUN_BFLOAT16], &run_option_specs[RUN_FAST_RUN],
			   &run_option_specs[RUN_POLICY], &run_option_specs[RUN_DISABLE_PASS],
			   &run_option_specs[RUN_VERBOSE], RUN_TUNING_OPTION_GROUP),
	.min_words = 1,
	.max_words = 1,
	.run = compile_model,
};
