#include "graph/exec/schedule.h"

#include "base/paths.h"
#include "graph/ir/names.h"
#include "graph/ops/kernel.h"
#include "task/source/include.h"

struct known_kernel {
	struct digest key;
	size_t binary;
};

struct body {
	struct digest name;
	const char *source;
};

static size_t guarded(const struct schedule *schedule, size_t bytes)
{
	return roundup(bytes + SLOT_GUARD_BYTES, runtime_alignment(schedule->runtime));
}

static struct binding reserve_weights(struct schedule *schedule, size_t bytes)
{
	struct binding binding = { .region = REGION_WEIGHTS,
				   .address = schedule->weight_bytes,
				   .bytes = bytes };

	schedule->weight_bytes += guarded(schedule, bytes);
	return binding;
}

/* From *@next on, which it moves. Steps do not overlap, so each starts at the same address. */
static struct binding reserve_scratch(struct schedule *schedule, size_t *next, size_t bytes)
{
	struct binding binding = {
		.region = REGION_ARENA, .address = *next, .bytes = bytes, .is_written = true
	};

	*next += guarded(schedule, bytes);
	schedule->arena_bytes = MAX(schedule->arena_bytes, *next);
	return binding;
}

static bool can_stay_in_file(const struct schedule *schedule, const struct tensor *constant)
{
	return schedule->maps_weights && schedule->runtime->backend->is_host &&
	       constant_is_ready(constant);
}

static struct binding bind(struct schedule *schedule, const struct tensor *root, int64_t offset,
			   bool is_written)
{
	struct binding binding = { REGION_ARENA,
				   root->address,
				   tensor_bytes(root),
				   (size_t)offset * element_bytes(root->array.type),
				   NULL,
				   is_written };
	struct resident_constant *constant = &schedule->constants[root->id];

	if (root->role != CONSTANT)
		return binding;
	if (can_stay_in_file(schedule, root)) {
		binding.region = REGION_FILE;
		binding.data = root->array.data;
		return binding;
	}
	if (!constant->tensor)
		*constant = (struct resident_constant){
			root, reserve_weights(schedule, binding.bytes).address
		};
	binding.region = REGION_WEIGHTS;
	binding.address = constant->address;
	return binding;
}

static struct binding bind_tensor(struct schedule *schedule, const struct tensor *tensor,
				  bool is_written)
{
	return bind(schedule, tensor->layout.root,
		    schedule->runtime->backend->is_host ? tensor->layout.offset : 0, is_written);
}

static struct binding bind_input(struct schedule *schedule, struct step *step,
				 const struct plan *plan, size_t index, const struct tensor *input,
				 size_t *scratch)
{
	size_t packed_bytes =
		dtype_bytes(plan->arguments[index].type, plan->prepared_counts[index]);

	if (packed_bytes == 0)
		return bind_tensor(schedule, input, false);
	step->packing = plan->calls;
	step->packed_input = input;
	if (step_packs_once(step)) {
		step->unpacked.region = REGION_NONE;
		return step->packed = reserve_weights(schedule, packed_bytes);
	}
	step->unpacked = bind_tensor(schedule, input, false);
	return step->packed = reserve_scratch(schedule, scratch, packed_bytes);
}

static const struct tensor *input_named(const struct node *node, const char *name)
{
	for (size_t i = 0; i < node->input_count; i++)
		if (streq(node_task(node)->inputs[i].name, name))
			return node->inputs[i];
	return NULL;
}

static int bind_argument(struct schedule *schedule, struct step *step, const struct plan *plan,
			 size_t index, size_t *scratch, struct error *err)
{
	struct binding *binding = &step->bindings[plan->operand_of[index] - plan->operands];
	const struct argument *argument = &plan->arguments[index];
	const char *name = argument->spec->name;
	const struct tensor *input = input_named(step->node, name);

	if (argument->spec->access == ACCESS_SCRATCH)
		*binding = reserve_scratch(schedule, scratch,
					   dtype_bytes(argument->type, argument->count));
	else if (input)
		*binding = bind_input(schedule, step, plan, index, input, scratch);
	else if (streq(name, node_task(step->node)->result.name))
		*binding = bind_tensor(schedule, step->node->outputs[0], true);
	else
		return fail(err, ERR_FAILED, "it has no tensor for its task's argument %s", name);
	return 0;
}

/* A @key is the little that sets a kernel apart, so that its long source is hashed only once. */
static bool reuse_binary(const struct schedule *schedule, const char *key, struct step *step)
{
	const struct known_kernel *known = name_find(&schedule->kernels, key);

	if (known)
		step->binary = known->binary;
	return known != NULL;
}

static void add_binary(struct schedule *schedule, const char *key, const struct build *build,
		       struct step *step)
{
	struct known_kernel *known = name_add(&schedule->kernels, key);

	known->binary =
		binaries_add(&schedule->binaries, schedule->runtime, build, step->node->name);
	step->binary = known->binary;
}

static int add_task_step(struct schedule *schedule, const struct node *node,
			 const struct plan *plan, size_t scratch, struct error *err)
{
	const struct task *task = plan->workload->task;
	struct step *step = &schedule->steps[schedule->step_count++];
	autofree char *key = NULL;
	autotext source = { 0 };

	*step = (struct step){ .node = node,
			       .calls = plan->calls + plan->prepare_count,
			       .call_count = plan->call_count - plan->prepare_count,
			       .bindings = xarena_alloc(&schedule->arena, plan->operand_count,
							sizeof(struct binding)) };
	text_add_layout_macros(&source, node, schedule->runtime->backend->is_host);
	key = format_string("%td\n%s", plan - schedule->plans, text_string(&source));
	for (size_t i = 0; i < task->arg_count; i++)
		if (plan->operand_of[i] &&
		    bind_argument(schedule, step, plan, i, &scratch, err) < 0)
			return failure(err);
	if (reuse_binary(schedule, key, step))
		return 0;
	text_add_plan_source(&source, plan);
	add_binary(
		schedule, key,
		&(struct build){ source.data, task->options, plan->calls, plan->call_count, NULL },
		step);
	return 0;
}

static int add_body(struct schedule *schedule, const char *name, struct text *source,
		    struct error *err)
{
	struct body *body = name_add(&schedule->bodies, name);
	autofree char *tasks = NULL;
	autofree char *path = NULL;
	autotext flat = { 0 };

	if (!body->source) {
		if (path_of_own(OWN_TASKS, &tasks, err) < 0)
			return failure(err);
		path = format_string("%s/operators/%s", tasks, name);
		if (include_flatten(path, name, NULL, &flat, err) < 0)
			return failure(err);
		body->source = xarena_strdup(&schedule->arena, text_string(&flat));
	}
	text_add(source, body->source);
	return 0;
}

static int add_light_step(struct schedule *schedule, const struct node *node,
			  const struct kernel *kernel, size_t *flags, struct error *err)
{
	struct operand *operands =
		xarena_alloc(&schedule->arena, kernel->operand_count, sizeof(*operands));
	struct binding *bindings =
		xarena_alloc(&schedule->arena, kernel->operand_count, sizeof(*bindings));
	struct call *call = xarena_alloc(&schedule->arena, 1, sizeof(*call));
	struct step *step = &schedule->steps[schedule->step_count++];
	autofree char *key = NULL;
	autotext source = { 0 };

	*step = (struct step){ .node = node, .calls = call, .call_count = 1, .bindings = bindings };
	*call = (struct call){ .operands = operands, .operand_count = kernel->operand_count };
	for (size_t i = 0; i < kernel->operand_count; i++) {
		const struct kernel_operand *operand = &kernel->operands[i];

		operands[i] = (struct operand){ .type = operand->type, .is_buffer = true };
		bindings[i] = operand->root ? bind(schedule, operand->root, operand->offset,
						   operand->is_written)
					    : reserve_scratch(schedule, flags, sizeof(int32_t));
		step->fault = operand->root ? step->fault : &bindings[i];
	}
	kernel_finish(kernel, &source, &call->launch);
	key = format_string("%s\n%s", kernel->body, text_string(&source));
	if (reuse_binary(schedule, key, step))
		return 0;
	if (add_body(schedule, kernel->body, &source, err) < 0)
		return failure(err);
	add_binary(schedule, key, &(struct build){ source.data, schedule->options, call, 1, NULL },
		   step);
	return 0;
}

static int add_light_steps(struct schedule *schedule, const struct node *node, size_t *flags,
			   struct error *err)
{
	if (node->op->call && !node_is_idle(node)) {
		schedule->steps[schedule->step_count++] = (struct step){ .node = node };
		return 0;
	}
	for (size_t piece = 0; !node_is_idle(node) && piece < node_launch_count(node); piece++) {
		autokernel kernel = { .is_for_host = schedule->runtime->backend->is_host,
				      .threads = schedule->runtime->threads,
				      .piece = piece };

		node->op->emit(node, &kernel);
		if (kernel.body && add_light_step(schedule, node, &kernel, flags, err) < 0)
			return failure(err);
	}
	return 0;
}

int schedule_make(struct schedule *schedule, const struct graph *graph, const struct layers *layers,
		  struct runtime *runtime, bool maps_weights, struct error *err)
{
	size_t most_steps = 0, flags = graph->arena_bytes, scratch = flags;

	*schedule = (struct schedule){ .graph = graph,
				       .runtime = runtime,
				       .maps_weights = maps_weights,
				       .kernels = NAME_TABLE(struct known_kernel),
				       .bodies = NAME_TABLE(struct body),
				       .options = json_array(),
				       .arena_bytes = graph->arena_bytes };
	for (const char *const *option = runtime->backend->exact_options; *option; option++)
		json_array_append_new(schedule->options, json_string(*option));
	FOR_EACH_NODE(node, graph) {
		most_steps += node_launch_count(node);
		scratch += node->op->indexing ? guarded(schedule, sizeof(int32_t)) : 0;
	}
	schedule->steps = xarena_alloc(&schedule->arena, most_steps, sizeof(*schedule->steps));
	schedule->plans = xarena_alloc(&schedule->arena, layers->count, sizeof(*schedule->plans));
	schedule->constants =
		xarena_alloc(&schedule->arena, graph->tensor_count, sizeof(*schedule->constants));
	for (const struct layer *layer = layers->items; layer < layers->items + layers->count;
	     layer++)
		if (plan_init(&schedule->plans[schedule->plan_count++], layer->workload,
			      &layer->config, false, err) < 0)
			return fail_at(err, "%s", layer->words);
	FOR_EACH_NODE(node, graph) {
		const struct layer *layer = layer_of(layers, node);

		if ((layer ? add_task_step(schedule, node, &schedule->plans[layer - layers->items],
					   scratch, err)
			   : add_light_steps(schedule, node, &flags, err)) < 0)
			return fail_in_node(err, node);
	}
	return 0;
}

void schedule_free(struct schedule *schedule)
{
	for (size_t i = 0; i < schedule->plan_count; i++)
		plan_free(&schedule->plans[i]);
	binaries_free(&schedule->binaries);
	hash_table_free(&schedule->kernels);
	hash_table_free(&schedule->bodies);
	json_decref(schedule->options);
	arena_free(&schedule->arena);
}
