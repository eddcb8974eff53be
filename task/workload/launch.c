#include "task/workload/launch.h"

#include <inttypes.h>

static int evaluate_bytes(const struct expr *expr, const struct value *slots, size_t *out,
			  struct error *err)
{
	struct value bytes;

	*out = 0;
	if (!expr || (expr_number(expr, slots, &bytes, err) == 0 && value_number(bytes) == 0))
		return 0;
	return expr_count(expr, slots, out, err);
}

int launch_evaluate(const struct task_launch *step, const struct value *slots, struct launch *out,
		    struct error *err)
{
	bool wanted = step->entry;

	*out = (struct launch){ 0 };
	if (step->when && expr_truth(step->when, slots, &wanted, err) < 0)
		return fail_at(err, "when");
	if (!wanted)
		return 0;
	out->entry = step->entry;
	out->dims = step->global.count;
	for (size_t i = 0; i < step->global.count; i++)
		if (expr_count(step->global.items[i], slots, &out->global[i], err) < 0)
			return fail_at(err, "global[%zu]", i);
	for (size_t i = 0; i < step->local.count; i++)
		if (expr_count(step->local.items[i], slots, &out->local[i], err) < 0)
			return fail_at(err, "local[%zu]", i);
	if (evaluate_bytes(step->dynamic_shared_bytes, slots, &out->dynamic_shared_bytes, err) < 0)
		return fail_at(err, "dynamic_shared_bytes");
	return 0;
}

int launch_threads(const struct task *task, const struct value *slots, size_t *out,
		   struct error *err)
{
	*out = 0;
	return task->threads && expr_count(task->threads, slots, out, err) < 0
		       ? fail_at(err, "threads")
		       : 0;
}

int tensor_map_evaluate(const struct task_tensor_map *spec, const struct value *slots, size_t count,
			struct tensor_map *out, struct error *err)
{
	bool wanted = true;
	double covered = 1;

	*out = (struct tensor_map){ .swizzle_bytes = (size_t)spec->swizzle_bytes };
	if (spec->when && expr_truth(spec->when, slots, &wanted, err) < 0)
		return fail_at(err, "tensor_map: when");
	for (; wanted && out->rank < spec->sizes.count; out->rank++) {
		size_t i = out->rank;

		if (expr_count(spec->sizes.items[i], slots, &out->sizes[i], err) < 0 ||
		    expr_count(spec->box.items[i], slots, &out->box[i], err) < 0)
			return fail_at(err, "tensor_map: dimension %zu", i);
		covered *= (double)out->sizes[i];
	}
	if (out->rank > 0 && covered > (double)count)
		return fail_input(err,
				  "tensor_map: it covers %.0f elements, and the buffer has %zu",
				  covered, count);
	return 0;
}

static int check_limit(const struct target *target, enum fact fact, double needed, const char *unit,
		       struct error *err)
{
	int64_t limit = target->facts[fact];

	if (limit != NO_LIMIT && needed > (double)limit)
		return fail(err, ERR_NO_ANSWER, "it needs %.0f %s, and the limit is %" PRId64,
			    needed, unit, limit);
	return 0;
}

static int check_group(const struct task_launch *step, const struct target *target,
		       const struct value *slots, struct error *err)
{
	struct launch launch;
	double threads = 1;

	if (step->local.count == 0 && !step->dynamic_shared_bytes)
		return 0;
	if (launch_evaluate(step, slots, &launch, err) < 0)
		return failure(err);
	for (size_t i = 0; i < launch.dims; i++) {
		if (check_limit(target, FACT_MAX_BLOCK_X + i, (double)launch.local[i],
				"threads along one side of a block", err) < 0)
			return failure(err);
		if (launch.local[i] > 0 && launch.global[i] % launch.local[i] != 0)
			return fail(err, ERR_NO_ANSWER,
				    "the local size %zu does not divide the global size %zu",
				    launch.local[i], launch.global[i]);
		threads *= (double)launch.local[i];
	}
	if (check_limit(target, FACT_MAX_THREADS, threads, "threads per block", err) < 0)
		return failure(err);
	return check_limit(target, FACT_MAX_SHARED_BYTES, (double)launch.dynamic_shared_bytes,
			   "bytes of shared memory", err);
}

int launch_check_limits(const struct task *task, const struct target *target,
			const struct value *slots, struct error *err)
{
	struct value bytes;

	for (size_t i = 0; i < task->launch_count; i++)
		if (check_group(&task->launches[i], target, slots, err) < 0)
			return failure(err);
	for (size_t i = 0; i < task->arg_count; i++)
		if (check_group(&task->args[i].prepare, target, slots, err) < 0)
			return failure(err);
	if (!task->shared_bytes)
		return 0;
	if (expr_number(task->shared_bytes, slots, &bytes, err) < 0)
		return fail_at(err, "shared_bytes");
	return check_limit(target, FACT_MAX_SHARED_BYTES, value_number(bytes),
			   "bytes of shared memory", err);
}
