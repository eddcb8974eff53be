#include "measure/candidate/plan.h"

#include <stdio.h>

#include "base/memory.h"
#include "measure/compile/compile.h"
#include "task/source/macros.h"
#include "task/workload/range.h"

static void add_call(struct plan *plan, struct launch launch, struct operand *operands,
		     size_t count)
{
	plan->calls[plan->call_count] = (struct call){ plan->call_count, launch, operands, count };
	plan->call_count++;
}

static int plan_preparation(struct plan *plan, size_t index, const struct value *slots,
			    struct error *err)
{
	const struct task_arg *spec = plan->arguments[index].spec;
	struct operand *operands;
	struct launch launch;

	if (launch_evaluate(&spec->prepare, slots, &launch, err) < 0)
		return failure(err);
	if (!launch.entry)
		return 0;
	if (expr_count(spec->prepared_size, slots, &plan->prepared_counts[index], err) < 0)
		return failure(err);
	operands = xarena_alloc(&plan->arena, 2, sizeof(*operands));
	operands[0] = operands[1] = (struct operand){ .name = spec->name,
						      .type = plan->arguments[index].type,
						      .is_buffer = true };
	add_call(plan, launch, operands, 2);
	plan->prepare_count++;
	return 0;
}

/* What the entry gets may be the prepared buffer, and so this comes after the preparation. */
static int plan_delivery(struct plan *plan, size_t index, const struct value *slots,
			 struct error *err)
{
	const struct argument *argument = &plan->arguments[index];
	size_t count =
		plan->prepared_counts[index] ? plan->prepared_counts[index] : argument->count;
	struct operand *operand = plan->operand_of[index];

	operand->bytes = dtype_bytes(argument->type, MAX(count, 1));
	operand->symbol = argument->spec->symbol;
	operand->is_withheld = !argument->spec->is_passed;
	return tensor_map_evaluate(&argument->spec->tensor_map, slots, count, &operand->map, err);
}

static bool takes_all(const struct task *task, const struct task_launch *step)
{
	for (size_t i = 0; i < step->arg_count; i++)
		if (step->args[i] != i)
			return false;
	return step->arg_count == task->arg_count;
}

static struct operand size_operand(const struct shape *shape, size_t dim)
{
	return (struct operand){ .name = shape->task->dims[dim].name,
				 .type = &dtypes[DTYPE_UINT64],
				 .scalar = (uint64_t)shape->values[dim].integer };
}

/* In an open shape it is the open entry that ships, and so that is timed and checked. */
static void add_timed_call(struct plan *plan, const struct task_launch *step, struct launch launch)
{
	const struct task *task = plan->workload->task;
	struct operand *operands;
	bool is_open = shape_is_open(&plan->workload->shape) &&
		       step == &task->launches[task->launch_count - 1];
	size_t count = 0;

	if (takes_all(task, step) && !is_open) {
		add_call(plan, launch, plan->operands, plan->operand_count);
		return;
	}
	operands = xarena_alloc(&plan->arena,
				task->open_size_count + step->arg_count + task->arg_count,
				sizeof(*operands));
	if (is_open)
		launch.entry = task->open_entry;
	for (size_t i = 0; is_open && i < task->open_size_count; i++)
		operands[count++] = size_operand(&plan->workload->shape, task->open_sizes[i]);
	for (size_t i = 0; i < step->arg_count; i++)
		if (plan->operand_of[step->args[i]])
			operands[count++] = *plan->operand_of[step->args[i]];
	/* Any kernel may read a variable on the device. */
	for (size_t i = 0; i < task->arg_count; i++) {
		if (plan->operand_of[i] && task->args[i].symbol &&
		    !memchr(step->args, (int)i, step->arg_count)) {
			operands[count] = *plan->operand_of[i];
			operands[count++].is_withheld = true;
		}
	}
	add_call(plan, launch, operands, count);
}

void plan_share_memory(struct plan *plan)
{
	for (size_t i = plan->prepare_count; i < plan->call_count; i++) {
		const struct call *call = &plan->calls[i];

		for (size_t j = 0; call->operands != plan->operands && j < call->operand_count; j++)
			for (size_t k = 0; k < plan->operand_count; k++)
				if (call->operands[j].name == plan->operands[k].name)
					call->operands[j].memory = plan->operands[k].memory;
	}
}

static int plan_calls(struct plan *plan, const struct value *slots, struct error *err)
{
	const struct task *task = plan->workload->task;
	struct launch launch = { .entry = task->reference_entry };

	if (plan->is_reference) {
		add_call(plan, launch, plan->operands, plan->operand_count);
		return 0;
	}
	for (size_t i = 0; i < task->arg_count; i++) {
		if (plan->operand_of[i] && plan_preparation(plan, i, slots, err) < 0)
			return fail_at(err, "args[%zu] (%s): prepare", i, task->args[i].name);
		if (plan->operand_of[i] && plan_delivery(plan, i, slots, err) < 0)
			return fail_at(err, "args[%zu] (%s)", i, task->args[i].name);
	}
	for (size_t i = 0; i < task->launch_count; i++) {
		if (launch_evaluate(&task->launches[i], slots, &launch, err) < 0)
			return failure(err);
		if (launch.entry)
			add_timed_call(plan, &task->launches[i], launch);
	}
	return launch_threads(task, slots, &plan->threads, err);
}

static int plan_operand(struct plan *plan, size_t index, const struct value *slots,
			struct error *err)
{
	struct argument *argument = &plan->arguments[index];

	if (argument_evaluate(plan->workload, index, slots, argument, err) < 0 ||
	    argument_tolerance(argument, slots, &plan->tolerances[index], err) < 0)
		return failure(err);
	if (argument->is_absent)
		return 0;
	plan->operand_of[index] = &plan->operands[plan->operand_count++];
	*plan->operand_of[index] = (struct operand){
		.name = argument->spec->name,
		.type = argument->type,
		.is_buffer = argument->count > 0,
		.is_scratch = argument->spec->access == ACCESS_SCRATCH,
		.scalar = argument->scalar,
		.local_bytes =
			argument->spec->is_local ? dtype_bytes(argument->type, argument->count) : 0,
	};
	return 0;
}

int plan_init(struct plan *plan, const struct workload *workload, const struct config *config,
	      bool is_reference, struct error *err)
{
	const struct task *task = workload->task;
	struct value slots[SLOT_COUNT];

	*plan = (struct plan){ .workload = workload,
			       .config = *config,
			       .is_reference = is_reference };
	plan->operands = xarena_alloc(&plan->arena, task->arg_count, sizeof(*plan->operands));
	plan->calls = xarena_alloc(&plan->arena, task->arg_count + task->launch_count,
				   sizeof(*plan->calls));
	workload_bind(workload, config, slots);
	for (size_t i = 0; i < task->arg_count; i++)
		if (plan_operand(plan, i, slots, err) < 0)
			return failure(err);
	return plan_calls(plan, slots, err);
}

void plan_free(struct plan *plan)
{
	arena_free(&plan->arena);
}

void text_add_plan_source(struct text *text, const struct plan *plan)
{
	const struct task *task = plan->workload->task;
	const struct task_source *source = plan->is_reference ? &task->reference : &task->source;
	autojson *config = config_to_json(plan->workload, &plan->config);

	macros_of_shape(text, &plan->workload->shape, write_define);
	/* A reference in a file of its own has no use for parameters, and might use their names. */
	if (source->text == task->source.text)
		macros_of_config(text, config, write_define);
	text_add(text, source->text);
}

char *path_of_init_build(const struct workload *workload)
{
	autotext macros = { 0 };
	struct digest digest;

	if (task_builds_per_shape(workload->task))
		macros_of_shape(&macros, &workload->shape, write_define);
	digest = digest_of(text_string(&macros), macros.length);
	return format_string("./init-%s", digest_hex(&digest).string);
}

/* A hook takes the task's arguments as the reference does, and is C on the host too. */
static int build_hook(const struct plan *kernel, bool is_verify, const char *path,
		      struct error *err)
{
	const struct task *task = kernel->workload->task;
	autoplan plan = { 0 };

	if (plan_init(&plan, kernel->workload, &kernel->config, true, err) < 0)
		return failure(err);
	plan.calls[0].launch.entry = is_verify ? task->verify_entry : task->init_entry;
	return compile_for_host(
		&(struct compilation){ .workload = plan.workload,
				       .config = &plan.config,
				       .source = is_verify ? &task->verify : &task->init,
				       .has_params = is_verify,
				       .calls = plan.calls,
				       .call_count = 1,
				       .returns_int = is_verify,
				       .path = path },
		err);
}

/* Several workers may do this at once. */
static int build_init(const struct plan *plan, const char *path, struct error *err)
{
	autofree char *shared = path_of_init_build(plan->workload);
	autofree char *own = format_string("%s.init", path);

	if (access(shared, F_OK) == 0)
		return 0;
	if (build_hook(plan, false, own, err) < 0) {
		err->kind = err->kind == ERR_CANDIDATE ? ERR_INPUT : err->kind;
		return fail_at(err, "init does not compile");
	}
	return rename(own, shared) < 0 ? fail_errno(err, "cannot keep the build of init") : 0;
}

int plan_build(const struct plan *plan, const struct backend *backend, struct context *context,
	       const char *path, struct error *err)
{
	const struct task *task = plan->workload->task;
	const struct compilation kernel = {
		.workload = plan->workload,
		.config = &plan->config,
		.source = plan->is_reference ? &task->reference : &task->source,
		.calls = plan->calls,
		.call_count = plan->call_count,
		.path = path,
	};
	autofree char *verify = format_string("%s" VERIFY_BUILD, path);

	if ((task->init_entry && build_init(plan, path, err) < 0) ||
	    compile_for(backend, context, &kernel, err) < 0)
		return failure(err);
	if (task->verify_entry && build_hook(plan, true, verify, err) < 0)
		return fail_at(err, "verify does not compile");
	return 0;
}
