#include "core/launch.h"

#include <inttypes.h>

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

	if (step->local.count == 0)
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
	return check_limit(target, FACT_MAX_THREADS, threads, "threads per block", err);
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
