#include "measure/candidate/candidate.h"

#include "base/clock.h"

/* A throttled device gets this long to cool, and twice as long each further time. */
#define FIRST_PAUSE_SECONDS 0.05
#define MAX_PAUSES 3

void candidate_use_threads(const struct candidate *candidate)
{
	const struct device_handle *handle = &candidate->buffers->handle;

	if (candidate->plan.threads > 0 && handle->backend->use_threads)
		handle->backend->use_threads(handle->context, candidate->program,
					     candidate->plan.threads);
}

/* Runs the kernel's code under the daemon's watch. */
static int run(struct candidate *candidate, const struct call *calls, size_t count, double *seconds,
	       struct error *err)
{
	struct device_handle *handle = &candidate->buffers->handle;
	struct heartbeat *heartbeat = candidate->buffers->heartbeat;
	int status;

	heartbeat->config = candidate->number;
	heartbeat->beats++;
	heartbeat->in_kernel = true;
	status = handle->backend->run(handle->context, candidate->program, calls, count, seconds,
				      err);
	heartbeat->beats++;
	heartbeat->in_kernel = false;
	/* After a fault, a device may be of no more use to this process. */
	if (status < 0 && handle->backend->has_crashed)
		candidate->buffers->has_crashed = handle->backend->has_crashed(handle->context);
	candidate->buffers->is_corrupt |=
		handle->backend->has_crashed ? candidate->buffers->has_crashed : status < 0;
	return status;
}

int candidate_prepare(struct candidate *candidate, struct error *err)
{
	struct call *call = candidate->plan.calls;
	double seconds;

	candidate_use_threads(candidate);
	for (size_t i = 0; i < workload_buffers_arg_count(candidate->buffers); i++) {
		struct buffer *prepared = &candidate->own[i];

		if (candidate->plan.prepared_counts[i] == 0)
			continue;
		call->operands[0].memory = candidate->buffers->args[i].memory;
		call->operands[1].memory = prepared->memory;
		if (buffer_set(prepared, poison_bytes[0], err) < 0 ||
		    run(candidate, call++, 1, &seconds, err) < 0 || buffer_seal(prepared, err) < 0)
			return failure(err);
	}
	return 0;
}

static int randomise_scratch(struct candidate *candidate, struct error *err)
{
	const struct plan *plan = &candidate->plan;

	for (unsigned i = 0; i < workload_buffers_arg_count(candidate->buffers); i++)
		if (plan->operand_of[i] && plan->operand_of[i]->is_scratch &&
		    buffer_randomise(&candidate->own[i], plan->arguments[i].grid, i, err) < 0)
			return failure(err);
	return 0;
}

static int make_own_buffers(struct candidate *candidate, struct error *err)
{
	const struct task *task = candidate->buffers->workload->task;
	struct plan *plan = &candidate->plan;
	struct value slots[SLOT_COUNT];

	workload_bind(plan->workload, &plan->config, slots);
	for (unsigned i = 0; i < task->arg_count; i++) {
		if (!plan->operand_of[i])
			continue;
		if (task_arg_is_output(&task->args[i]) && !candidate->buffers->args[i].memory &&
		    workload_buffers_make_output(candidate->buffers, i, slots, &candidate->own[i],
						 &candidate->originals[i], err) < 0)
			return failure(err);
		if (task->args[i].access == ACCESS_SCRATCH &&
		    buffer_init(&candidate->own[i], &candidate->buffers->handle,
				&plan->arguments[i], plan->arguments[i].count, i, err) < 0)
			return failure(err);
		if (plan->prepared_counts[i] > 0 &&
		    buffer_init(&candidate->own[i], &candidate->buffers->handle,
				&plan->arguments[i], plan->prepared_counts[i], TASK_MAX_ARGS + i,
				err) < 0)
			return failure(err);
	}
	return randomise_scratch(candidate, err);
}

/* Before each call, since buffers get new memory during a race. */
static void bind_operands(struct candidate *candidate)
{
	struct plan *plan = &candidate->plan;

	for (size_t i = 0; i < workload_buffers_arg_count(candidate->buffers); i++)
		if (plan->operand_of[i])
			plan->operand_of[i]->memory = candidate->own[i].memory
							      ? candidate->own[i].memory
							      : candidate->buffers->args[i].memory;
	plan_share_memory(plan);
}

int candidate_load(struct candidate *candidate, struct workload_buffers *buffers, unsigned number,
		   const struct config *config, const char *path, struct error *err)
{
	struct device_handle *handle = &buffers->handle;
	struct plan *plan = &candidate->plan;

	*candidate = (struct candidate){ .buffers = buffers, .number = number, .path = path };
	buffers->heartbeat->config = number;
	if (plan_init(plan, buffers->workload, config, buffers->for_reference, err) < 0 ||
	    handle->backend->load(handle->context, path, plan->calls, plan->call_count,
				  &candidate->program, err) < 0)
		return failure(err);
	return make_own_buffers(candidate, err) < 0 ? failure(err)
						    : candidate_prepare(candidate, err);
}

int candidate_renew(struct candidate *candidate, struct error *err)
{
	const struct device_handle *handle = &candidate->buffers->handle;

	candidate->buffers->heartbeat->config = candidate->number;
	if (workload_buffers_return_to_scratch(candidate->buffers, err) < 0)
		return failure(err);
	/* Code that has run may hold pointers to these buffers. */
	if (handle->backend->move_code &&
	    !handle->backend->move_code(handle->context, candidate->program, candidate->path))
		return 0;
	for (size_t i = 0; i < workload_buffers_arg_count(candidate->buffers); i++)
		if (buffer_renew(&candidate->own[i], err) < 0)
			return failure(err);
	return candidate_prepare(candidate, err);
}

int candidate_change_inputs(struct candidate *candidate, enum input_set inputs,
			    enum outlier outlier, struct error *err)
{
	struct workload_buffers *buffers = candidate->buffers;
	const struct backend *backend = buffers->handle.backend;
	const struct plan *plan = &candidate->plan;

	/* Loading it again is what gives CUDA's symbols the new inputs. */
	backend->unload(STEAL(candidate->program));
	if (workload_buffers_return_to_scratch(buffers, err) < 0 ||
	    workload_buffers_redraw(buffers, inputs, outlier, err) < 0 ||
	    backend->load(buffers->handle.context, candidate->path, plan->calls, plan->call_count,
			  &candidate->program, err) < 0)
		return failure(err);
	return randomise_scratch(candidate, err) < 0 ? failure(err)
						     : candidate_prepare(candidate, err);
}

void candidate_free(struct candidate *candidate)
{
	for (size_t i = 0; i < TASK_MAX_ARGS; i++) {
		buffer_free(&candidate->own[i]);
		buffer_free(&candidate->originals[i]);
	}
	if (candidate->program)
		candidate->buffers->handle.backend->unload(STEAL(candidate->program));
	plan_free(&candidate->plan);
}

/* Poisons the outputs, and restores the readwrite ones. */
static int reset_outputs(const struct candidate *candidate, unsigned poison, struct error *err)
{
	for (size_t i = 0; i < workload_buffers_arg_count(candidate->buffers); i++) {
		const struct buffer *output = candidate_argument(candidate, i),
				    *original = candidate_original(candidate, i);

		if (workload_buffers_is_output(candidate->buffers, i) &&
		    (original->memory ? buffer_copy(output, original, err)
				      : buffer_set(output, poison_bytes[poison], err)) < 0)
			return failure(err);
	}
	return 0;
}

static int flush(const struct candidate *candidate, struct error *err)
{
	const struct workload_buffers *buffers = candidate->buffers;
	const struct plan *plan = &candidate->plan;
	struct operand cold[TASK_MAX_ARGS];
	struct call call = { .operands = cold };

	if (buffers->cache == CACHE_WARM || (buffers->is_nearby && !buffers->is_timed))
		return 0;
	for (size_t i = 0; i < plan->workload->task->arg_count; i++)
		if (plan->operand_of[i] &&
		    (buffers->cache == CACHE_COLD || plan->prepared_counts[i] > 0))
			cold[call.operand_count++] = *plan->operand_of[i];
	return call.operand_count > 0
		       ? buffers->handle.backend->flush(buffers->handle.context, &call, err)
		       : 0;
}

int candidate_call(struct candidate *candidate, unsigned poison, double *seconds, struct error *err)
{
	const struct call *calls = candidate->plan.calls + candidate->plan.prepare_count;
	size_t count = candidate->plan.call_count - candidate->plan.prepare_count;

	bind_operands(candidate);
	candidate_use_threads(candidate);
	if (reset_outputs(candidate, poison, err) < 0 || flush(candidate, err) < 0)
		return failure(err);
	return run(candidate, calls, count, seconds, err);
}

int candidate_time(struct candidate *candidate, unsigned poison, double *seconds, struct error *err)
{
	int status = candidate_call(candidate, poison, seconds, err);

	for (int pauses = 0; status == RUN_WAS_HELD_BACK && !candidate->buffers->is_held_back &&
			     pauses < MAX_PAUSES;
	     pauses++) {
		clock_sleep(FIRST_PAUSE_SECONDS * (1 << pauses));
		status = candidate_call(candidate, poison, seconds, err);
	}
	candidate->buffers->is_held_back = status == RUN_WAS_HELD_BACK;
	return status;
}

int candidate_check_bounds(struct candidate *candidate, struct error *err)
{
	struct workload_buffers *buffers = candidate->buffers;

	for (size_t i = 0; i < buffers->workload->task->arg_count; i++) {
		if (buffer_check(&buffers->args[i], err) < 0 ||
		    buffer_check(&buffers->originals[i], err) < 0 ||
		    buffer_check(&candidate->own[i], err) < 0) {
			buffers->is_corrupt = true;
			return failure(err);
		}
	}
	return 0;
}
