#include "graph/compile/kernels.h"

#include "base/memory.h"
#include "graph/ops/product.h"
#include "task/source/macros.h"

static struct operand buffer(const char *name, const struct dtype *type)
{
	return (struct operand){ .name = name, .type = type, .is_buffer = true };
}

/* With the step's operands, after @first if there is one. */
static struct call call_of(struct compiled_model *model, const struct traced_step *step,
			   const char *entry, const struct operand *first)
{
	struct call call = { .launch.entry = entry,
			     .operands = xarena_alloc(&model->arena, step->operand_count + 1,
						      sizeof(struct operand)) };

	if (first)
		call.operands[call.operand_count++] = *first;
	for (size_t i = 0; i < step->operand_count; i++)
		call.operands[call.operand_count++] =
			buffer(step->operands[i].name, step->operands[i].type);
	return call;
}

/* The last of the build's calls does the work. One before it packs the weights. */
static void add_object(struct compiled_model *model, struct site *site, struct variant *variant,
		       struct build build)
{
	const struct node *node = site->step->node;

	variant->call = &build.calls[build.call_count - 1];
	variant->binary = model_add_object(model, build, false, node->name);
	if (variant == site->variants && build.call_count > 1 &&
	    node->inputs[PRODUCT_WEIGHTS]->role == CONSTANT)
		site->packer = model_add_object(model, build, true, node->name);
}

static int add_generated(struct compiled_model *model, struct site *site, struct error *err)
{
	struct call *call = xarena_alloc(&model->arena, 1, sizeof(*call));
	autojson *options = json_array();
	autotext source = { 0 };

	for (const char *const *option = model->runtime->backend->exact_options; *option; option++)
		json_array_append_new(options, json_string(*option));
	*call = call_of(model, site->step, KERNEL_ENTRY, NULL);
	text_add_form_macros(&source, site->form, site->step);
	if (text_add_own_source(&source, "operators", site->step->body, err) < 0)
		return failure(err);
	add_object(model, site, site->variants,
		   (struct build){ source.data, options, call, 1, NULL });
	return 0;
}

static void add_shape_macros(struct text *source, const struct site *site)
{
	const char *name;
	json_t *value;

	json_object_foreach(site->step->numbers, name, value)
		text_printf(source, "#define SHAPE_%s ((ptrdiff_t)%s)\n", in_capitals(name).string,
			    form_code(site->form, (size_t)json_integer_value(value)).string);
	json_object_foreach(site->step->shape, name, value) {
		if (json_is_integer(value))
			continue;
		text_printf(source, "#define SHAPE_%s %s\n", in_capitals(name).string,
			    json_is_string(value) ? json_string_value(value)
			    : json_is_real(value)
				    ? literal_of_float((float)json_real_value(value)).string
			    : json_is_true(value) ? "1"
						  : "0");
	}
	if (!json_object_get(site->step->shape, "clip_min"))
		text_add(source, "#define SHAPE_CLIP_MIN 0\n#define SHAPE_CLIP_MAX 0\n");
}

static int add_open(struct compiled_model *model, struct site *site, struct error *err)
{
	bool packs = site->kind == SITE_OPEN_CONVOLUTION;
	struct call *calls = xarena_alloc(&model->arena, 2, sizeof(*calls));
	struct operand *both = xarena_alloc(&model->arena, 2, sizeof(*both));
	const struct operand sizes = buffer(OPEN_SIZES, INT64);
	const int64_t *facts = model->target->facts;
	autotext source = { 0 };

	if (packs) {
		both[0] = both[1] = buffer("weights", FLOAT32);
		calls[0] = (struct call){ 0, { .entry = "pack_weights" }, both, 2 };
		site->packed_bytes = tensor_bytes(site->step->node->inputs[PRODUCT_WEIGHTS]);
	}
	calls[packs] = call_of(model, site->step, KERNEL_ENTRY, &sizes);
	calls[packs].index = packs;
	text_printf(&source, "#define VEC %d\n#define REGISTERS %d\n#define THREADS %zu\n",
		    (int)facts[FACT_VECTOR_BYTES], (int)facts[FACT_VECTOR_REGISTERS],
		    model->most_threads);
	add_shape_macros(&source, site);
	if (text_add_own_source(&source, "library", packs ? "convolution.c" : "product.c", err) < 0)
		return failure(err);
	add_object(model, site, site->variants,
		   (struct build){ source.data, NULL, calls, 1 + (size_t)packs, NULL });
	return 0;
}

/* Gives the plan's entry the varying numbers as its first argument, and has its macros read them.
 */
static void leave_sizes_open(struct compiled_model *model, const struct site *site,
			     struct plan *plan, struct text *source)
{
	struct call *call = &plan->calls[plan->call_count - 1];
	struct operand *operands =
		xarena_alloc(&model->arena, call->operand_count + 1, sizeof(*operands));
	autojson *config = config_to_json(plan->workload, &plan->config);
	const char *name;
	json_t *number;

	operands[0] = buffer(OPEN_SIZES, INT64);
	memcpy(operands + 1, call->operands, call->operand_count++ * sizeof(*operands));
	call->operands = operands;
	text_add(source,
		 "#define HAS_OPEN_SIZES\n#define SIZES_PARAMETER const long long *" OPEN_SIZES
		 ",\n");
	macros_of_shape(source, &plan->workload->shape, write_define);
	macros_of_config(source, config, write_define);
	json_object_foreach(site->step->numbers, name, number) {
		const char *prefix = json_object_get(site->step->shape, name) ? "SHAPE_" : "";

		text_printf(source, "#undef %s%s\n#define %s%s %s\n", prefix,
			    in_capitals(name).string, prefix, in_capitals(name).string,
			    form_code(site->form, (size_t)json_integer_value(number)).string);
	}
	text_add(source, plan->workload->task->source.text);
}

static int add_task(struct compiled_model *model, struct site *site, struct variant variant,
		    const struct workload *workload, const struct config *config, struct error *err)
{
	struct plan *plan = xarena_alloc(&model->arena, 1, sizeof(*plan));
	autotext source = { 0 };

	array_grow(&model->plans, &model->plan_capacity, model->plan_count, sizeof(void *));
	model->plans[model->plan_count++] = plan;
	if (plan_init(plan, workload, config, false, err) < 0)
		return failure(err);
	site->packed_bytes = dtype_bytes(plan->arguments[PRODUCT_WEIGHTS].type,
					 plan->prepared_counts[PRODUCT_WEIGHTS]);
	if (site->kind == SITE_TASK_OPEN_SIZES) {
		leave_sizes_open(model, site, plan, &source);
	} else {
		text_add_layout_macros(&source, site->step->node, true);
		text_add_plan_source(&source, plan);
	}
	site->variants[site->variant_count] = variant;
	add_object(model, site, &site->variants[site->variant_count++],
		   (struct build){ source.data, workload->task->options, plan->calls,
				   plan->call_count, NULL });
	return 0;
}

/* The layer's own config, shared among threads as the task's default for so many would be. */
static int add_split_task(struct compiled_model *model, struct site *site, struct variant variant,
			  struct error *err)
{
	const struct layer *layer = &model->layers->items[variant.layer];
	autojson *own = config_to_json(layer->workload, &layer->config);
	autojson *shape = json_copy(layer->shape);
	const struct workload *workload;
	autojson *usual = NULL;
	struct config config;
	size_t number;

	shape_set_threads(shape, model->most_threads);
	if (layers_add(&model->split_layers, site->step->node, site->step->task, shape,
		       model->target, &number, err) < 0)
		return failure(err);
	workload = model->split_layers.items[number].workload;
	if (workload_default(workload, &config, err) < 0)
		return failure(err);
	usual = config_to_json(workload, &config);
	json_object_set(own, "THREADS", json_object_get(usual, "THREADS"));
	json_object_set(own, "SPLIT", json_object_get(usual, "SPLIT"));
	if (json_get_integer(own, "THREADS") == 1 ||
	    workload_read_config(workload, own, &config, err) < 0 ||
	    filter_check(&model->filter, workload, &config, err) < 0)
		return 0;
	variant.is_split = true;
	return add_task(model, site, variant, workload, &config, err);
}

static int add_tasks(struct compiled_model *model, struct site *site, struct error *err)
{
	const struct site chosen = *site;

	site->variant_count = 0;
	for (size_t i = 0; i < chosen.variant_count; i++) {
		const struct layer *layer = &model->layers->items[chosen.variants[i].layer];

		if ((model->most_threads > model->runtime->threads &&
		     add_split_task(model, site, chosen.variants[i], err) < 0) ||
		    add_task(model, site, chosen.variants[i], layer->workload, &layer->config,
			     err) < 0)
			return fail_at(err, "%s", layer->words);
	}
	return 0;
}

static int add_site(struct compiled_model *model, struct site *site, struct error *err)
{
	switch (site->kind) {
	case SITE_GENERATED:
		return add_generated(model, site, err);
	case SITE_OPEN_PRODUCT:
	case SITE_OPEN_CONVOLUTION:
		return add_open(model, site, err);
	default:
		return add_tasks(model, site, err);
	}
}

int model_add_kernels(struct compiled_model *model, struct error *err)
{
	for (struct site *site = model->sites; site < model->sites + model->site_count; site++)
		if (add_site(model, site, err) < 0)
			return fail_in_node(err, site->step->node);
	return 0;
}
