#include "task/workload/properties.h"

#include "task/workload/argument.h"

/* Far beyond any memory, and leaves room to add the largest arguments. */
#define MAX_DECLARED_BYTES ((int64_t)1 << 62)

static bool is_workspace(const struct task_arg *arg)
{
	return arg->access == ACCESS_SCRATCH && !arg->is_local;
}

static int evaluate_declared(const struct expr *expr, const struct value *slots, int64_t *out,
			     struct error *err)
{
	struct value bytes;

	if (expr_number(expr, slots, &bytes, err) < 0)
		return failure(err);
	if (!value_to_integer(bytes, out) || *out < 0 || *out > MAX_DECLARED_BYTES)
		return fail_input(err, "'%s' gives %g, which is no count of bytes", expr->text,
				  value_number(bytes));
	return 0;
}

int properties_evaluate(const struct workload *workload, const struct value *slots,
			struct config_properties *out, struct error *err)
{
	const struct task *task = workload->task;

	*out = (struct config_properties){ .reproducible = true };
	if (task->reproducible &&
	    expr_truth(task->reproducible, slots, &out->reproducible, err) < 0)
		return fail_at(err, "reproducible");
	if (task->workspace_bytes &&
	    evaluate_declared(task->workspace_bytes, slots, &out->workspace_bytes, err) < 0)
		return fail_at(err, "workspace_bytes");
	for (size_t i = 0; i < task->arg_count; i++) {
		struct argument scratch;

		if (!is_workspace(&task->args[i]))
			continue;
		if (argument_evaluate(workload, i, slots, &scratch, err) < 0)
			return failure(err);
		if (!scratch.is_empty)
			out->workspace_bytes += (int64_t)dtype_bytes(scratch.type, scratch.count);
	}
	return 0;
}

int properties_of(const struct workload *workload, const struct config *config,
		  struct config_properties *out, struct error *err)
{
	struct value slots[SLOT_COUNT];

	workload_bind(workload, config, slots);
	return properties_evaluate(workload, slots, out, err);
}

bool workspace_uses_param(const struct task *task, size_t param)
{
	for (size_t i = 0; i < task->arg_count; i++)
		if (is_workspace(&task->args[i]) && uses_param(task->args[i].size, param))
			return true;
	return uses_param(task->workspace_bytes, param);
}
