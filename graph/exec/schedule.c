#include "graph/exec/schedule.h"

#include <inttypes.h>

#include "base/paths.h"
#include "graph/ops/kernel.h"
#include "graph/passes/passes.h"
#include "task/include.h"

/* The built-in tasks' names for a product's inputs, in order. */
static const char *const input_names[][PRODUCT_INPUTS] = {
	{ "x", "weights", "bias", "residual" },
	{ "a", "b", "bias", "residual" },
};

static size_t guarded(const struct schedule *schedule, size_t bytes)
{
	return roundup(bytes + SLOT_GUARD_BYTES, machine_alignment(schedule->machine));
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
	return schedule->maps_weights && schedule->machine->backend->is_host &&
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
	struct placed_constant *constant = &schedule->constants[root->id];

	if (root->role != CONSTANT)
		return binding;
	if (can_stay_in_file(schedule, root)) {
		binding.region = REGION_FILE;
		binding.data = root->array.data;
		return binding;
	}
	if (!constant->tensor)
		*constant = (struct placed_constant){
			root, reserve_weights(schedule, binding.bytes).address
		};
	binding.region = REGION_WEIGHTS;
	binding.address = constant->address;
	return binding;
}

static struct binding bind_tensor(struct schedule *schedule, const struct tensor *tensor,
				  bool is_written)
{
	return bind(schedule, tensor->place.root,
		    schedule->machine->backend->is_host ? tensor->place.offset : 0, is_written);
}

static void add_image_macros(struct text *source, const struct node *node, bool is_host)
{
	const struct tensor *x = node->inputs[PRODUCT_DATA], *y = node->outputs[0];

	if (pixel_pitch(x) != x->array.extent.dims[1])
		text_printf(source, "#define X_PITCH ((offset)%" PRId64 ")\n", pixel_pitch(x));
	if (pixel_pitch(y) != y->array.extent.dims[1])
		text_printf(source, "#define Y_PITCH ((offset)%" PRId64 ")\n", pixel_pitch(y));
	if (!is_host && (x->place.root != x || y->place.root != y))
		text_printf(
			source,
			"#define X_START %" PRId64 "\n#define Y_START %" PRId64
			"\n#define WIDEST_PITCH %" PRId64 "\n",
			x->place.offset, y->place.offset,
			MAX(tensor_elements(x->place.root) / extent_span(&x->array.extent, 2, 4),
			    tensor_elements(y->place.root) / extent_span(&y->array.extent, 2, 4)) +
				1);
}

static struct binding bind_argument(struct schedule *schedule, struct step *step,
				    const struct plan *plan, size_t index, size_t *scratch)
{
	const struct argument *argument = &plan->arguments[index];
	const struct node *node = step->node;
	int input = name_index(input_names[node->op == &matmul_op], PRODUCT_INPUTS,
			       argument->spec->name);
	size_t packed_bytes = dtype_bytes(argument->type, plan->prepared_counts[index]);

	if (argument->spec->access == ACCESS_SCRATCH)
		return reserve_scratch(schedule, scratch,
				       dtype_bytes(argument->type, argument->count));
	if (input < 0)
		return bind_tensor(schedule, node->outputs[0], true);
	if (packed_bytes == 0)
		return bind_tensor(schedule, node->inputs[input], false);
	step->packing = plan->calls;
	if (step_packs_once(step)) {
		step->unpacked.region = REGION_NONE;
		return step->packed = reserve_weights(schedule, packed_bytes);
	}
	step->unpacked = bind_tensor(schedule, node->inputs[input], false);
	return step->packed = reserve_scratch(schedule, scratch, packed_bytes);
}

/* A @key is the little that sets a kernel apart, so that its long source is hashed only once. */
static bool reuse_binary(const struct schedule *schedule, const char *key, struct step *step)
{
	const json_t *index = json_object_get(schedule->binary_of, key);

	step->binary = (size_t)json_integer_value(index);
	return index != NULL;
}

static int add_binary(struct schedule *schedule, const char *key, const struct build *build,
		      struct step *step, struct error *err)
{
	if (binaries_add(&schedule->binaries, schedule->machine, build, step->node->name,
			 &step->binary, err) < 0)
		return failure(err);
	return json_put(schedule->binary_of, key, json_integer((json_int_t)step->binary), err);
}

static int add_heavy_step(struct schedule *schedule, const struct node *node,
			  const struct plan *plan, size_t scratch, struct error *err)
{
	const struct task *task = plan->workload->task;
	struct step *step = &schedule->steps[schedule->step_count++];
	autofree char *key = NULL;
	autotext source = { 0 };

	*step = (struct step){ .node = node,
			       .calls = plan->calls + plan->prepare_count,
			       .call_count = plan->call_count - plan->prepare_count,
			       .bindings = arena_alloc(&schedule->arena, plan->operand_count,
						       sizeof(struct binding)) };
	if (node->op == &conv_op)
		add_image_macros(&source, node, schedule->machine->backend->is_host);
	key = format_string("%td\n%s", plan - schedule->plans, text_string(&source));
	if (!step->bindings || !key || source.failed)
		return fail_memory(err);
	for (size_t i = 0; i < task->arg_count; i++)
		if (plan->operand_of[i])
			step->bindings[plan->operand_of[i] - plan->operands] =
				bind_argument(schedule, step, plan, i, &scratch);
	if (reuse_binary(schedule, key, step))
		return 0;
	text_add_plan_source(&source, plan);
	if (text_check(&source, err) < 0)
		return failure(err);
	return add_binary(
		schedule, key,
		&(struct build){ source.data, task->options, plan->calls, plan->call_count, NULL },
		step, err);
}

static int add_body(struct schedule *schedule, const char *name, struct text *source,
		    struct error *err)
{
	autofree char *tasks = NULL;
	autofree char *path = NULL;
	autotext body = { 0 };

	if (!json_object_get(schedule->bodies, name)) {
		if (path_of_own(OWN_TASKS, &tasks, err) < 0)
			return failure(err);
		path = format_string("%s/operators/%s", tasks, name);
		if (!path)
			return fail_memory(err);
		if (include_flatten(path, name, NULL, &body, err) < 0 ||
		    json_put(schedule->bodies, name, json_text(text_string(&body)), err) < 0)
			return failure(err);
	}
	text_add(source, json_get_string(schedule->bodies, name));
	return text_check(source, err);
}

static int add_light_step(struct schedule *schedule, const struct node *node,
			  const struct kernel *kernel, size_t *flags, struct error *err)
{
	struct operand *operands =
		arena_alloc(&schedule->arena, kernel->operand_count, sizeof(*operands));
	struct binding *bindings =
		arena_alloc(&schedule->arena, kernel->operand_count, sizeof(*bindings));
	struct call *call = arena_alloc(&schedule->arena, 1, sizeof(*call));
	struct step *step = &schedule->steps[schedule->step_count++];
	autofree char *key = NULL;
	autotext source = { 0 };

	if (!operands || !bindings || !call)
		return fail_memory(err);
	*step = (struct step){ .node = node, .calls = call, .call_count = 1, .bindings = bindings };
	*call = (struct call){ .operands = operands, .operand_count = kernel->operand_count };
	for (size_t i = 0; i < kernel->operand_count; i++) {
		const struct kernel_operand *operand = &kernel->operands[i];

		operands[i] =
			(struct operand){ .type = element_dtype(operand->type), .is_buffer = true };
		bindings[i] = operand->root ? bind(schedule, operand->root, operand->offset,
						   operand->is_written)
					    : reserve_scratch(schedule, flags, sizeof(int32_t));
		step->fault = operand->root ? step->fault : &bindings[i];
	}
	kernel_finish(kernel, &source, &call->launch);
	key = format_string("%s\n%s", kernel->body, text_string(&source));
	if (!key || source.failed)
		return fail_memory(err);
	if (reuse_binary(schedule, key, step))
		return 0;
	if (add_body(schedule, kernel->body, &source, err) < 0)
		return failure(err);
	return add_binary(schedule, key,
			  &(struct build){ source.data, schedule->options, call, 1, NULL }, step,
			  err);
}

static int add_light_steps(struct schedule *schedule, const struct node *node, size_t *flags,
			   struct error *err)
{
	for (size_t part = 0; !node_is_idle(node) && part < node_part_count(node); part++) {
		autokernel kernel = { .is_for_host = schedule->machine->backend->is_host,
				      .threads = schedule->machine->threads };

		node->op->emit(node, part, &kernel);
		if (kernel.body && add_light_step(schedule, node, &kernel, flags, err) < 0)
			return failure(err);
	}
	return 0;
}

/* Integers wrap, and nothing is fused or reordered unless the source says so. */
static json_t *light_options(const struct backend *backend)
{
	if (streq(backend->name, "cuda"))
		return json_pack("[s]", "--fmad=false");
	if (!backend->is_host)
		return json_array();
	return json_pack("[s, s, s, s, s]", "-O3", "-fwrapv", "-ffp-contract=off",
			 "-fno-math-errno", "-fno-trapping-math");
}

int schedule_make(struct schedule *schedule, const struct graph *graph, const struct layers *layers,
		  struct machine *machine, bool maps_weights, struct error *err)
{
	size_t most_steps = 1, flags = graph->arena_bytes, scratch = flags;

	*schedule = (struct schedule){ .graph = graph,
				       .machine = machine,
				       .maps_weights = maps_weights,
				       .binary_of = json_object(),
				       .bodies = json_object(),
				       .options = light_options(machine->backend),
				       .arena_bytes = graph->arena_bytes };
	FOR_EACH_NODE(node, graph) {
		most_steps += node_part_count(node);
		scratch += node->op == &gather_op ? guarded(schedule, sizeof(int32_t)) : 0;
	}
	schedule->steps = arena_alloc(&schedule->arena, most_steps, sizeof(*schedule->steps));
	schedule->plans =
		arena_alloc(&schedule->arena, layers->count + 1, sizeof(*schedule->plans));
	schedule->constants =
		arena_alloc(&schedule->arena, graph->tensor_count, sizeof(*schedule->constants));
	if (!schedule->steps || !schedule->plans || !schedule->constants || !schedule->options)
		return fail_memory(err);
	for (const struct layer *layer = layers->items; layer < layers->items + layers->count;
	     layer++)
		if (plan_init(&schedule->plans[schedule->plan_count++], layer->workload,
			      &layer->config, false, err) < 0)
			return fail_at(err, "%s", layer->words);
	FOR_EACH_NODE(node, graph) {
		const struct layer *layer = layer_of(layers, node);

		if ((layer ? add_heavy_step(schedule, node, &schedule->plans[layer - layers->items],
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
	json_decref(schedule->binary_of);
	json_decref(schedule->bodies);
	json_decref(schedule->options);
	arena_free(&schedule->arena);
}
