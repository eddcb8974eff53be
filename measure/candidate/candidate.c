#include "measure/candidate/candidate.h"

#include "base/clock.h"

/* A throttled device gets this long to cool, and twice as long each further time. */
#define FIRST_PAUSE_SECONDS 0.05
#define MAX_PAUSES 3

/* Runs the kernel's code under the daemon's watch. */
static int run(struct entrant *entrant, const struct call *calls, size_t count, double *seconds,
	       struct error *err)
{
	struct station *station = &entrant->buffers->station;
	struct heartbeat *heartbeat = entrant->buffers->heartbeat;
	int status;

	heartbeat->config = entrant->number;
	heartbeat->beats++;
	heartbeat->in_kernel = true;
	status = station->backend->run(station->context, entrant->program, calls, count, seconds,
				       err);
	heartbeat->beats++;
	heartbeat->in_kernel = false;
	/* After a fault, a device may be of no more use to this process. */
	if (status < 0 && station->backend->has_crashed)
		entrant->buffers->has_crashed = station->backend->has_crashed(station->context);
	entrant->buffers->spoiled |=
		station->backend->has_crashed ? entrant->buffers->has_crashed : status < 0;
	return status;
}

int entrant_prepare(struct entrant *entrant, struct error *err)
{
	struct call *call = entrant->plan.calls;
	double seconds;

	for (size_t i = 0; i < workload_buffers_arg_count(entrant->buffers); i++) {
		struct buffer *prepared = &entrant->own[i];

		if (entrant->plan.prepared_counts[i] == 0)
			continue;
		call->operands[0].memory = entrant->buffers->buffers[i].memory;
		call->operands[1].memory = prepared->memory;
		if (buffer_set(prepared, poison_bytes[0], err) < 0 ||
		    run(entrant, call++, 1, &seconds, err) < 0 || buffer_seal(prepared, err) < 0)
			return failure(err);
	}
	return 0;
}

static int make_scratch(struct entrant *entrant, unsigned index, struct error *err)
{
	const struct argument *argument = &entrant->plan.arguments[index];

	if (buffer_init(&entrant->own[index], &entrant->buffers->station, argument, argument->count,
			index, err) < 0)
		return failure(err);
	return buffer_randomise(&entrant->own[index], argument->grid, index, err);
}

static int bind_arguments(struct entrant *entrant, struct error *err)
{
	const struct task *task = entrant->buffers->workload->task;
	struct plan *plan = &entrant->plan;

	for (unsigned i = 0; i < task->arg_count; i++) {
		if (!plan->operand_of[i])
			continue;
		if (task->args[i].access == ACCESS_SCRATCH && make_scratch(entrant, i, err) < 0)
			return failure(err);
		if (plan->prepared_counts[i] > 0 &&
		    buffer_init(&entrant->own[i], &entrant->buffers->station, &plan->arguments[i],
				plan->prepared_counts[i], TASK_MAX_ARGS + i, err) < 0)
			return failure(err);
		plan->operand_of[i]->memory = entrant->own[i].memory
						      ? entrant->own[i].memory
						      : entrant->buffers->buffers[i].memory;
	}
	return 0;
}

int entrant_load(struct entrant *entrant, struct workload_buffers *buffers, unsigned number,
		 const struct config *config, const char *path, struct error *err)
{
	struct station *station = &buffers->station;
	struct plan *plan = &entrant->plan;

	*entrant = (struct entrant){ .buffers = buffers, .number = number, .path = path };
	buffers->heartbeat->config = number;
	if (plan_init(plan, buffers->workload, config, buffers->for_reference, err) < 0 ||
	    station->backend->load(station->context, path, plan->calls, plan->call_count,
				   &entrant->program, err) < 0)
		return failure(err);
	return bind_arguments(entrant, err) < 0 ? failure(err) : entrant_prepare(entrant, err);
}

int entrant_change_inputs(struct entrant *entrant, enum input_set inputs, enum outlier outlier,
			  struct error *err)
{
	const struct config config = entrant->plan.config;

	entrant_free(entrant);
	if (workload_buffers_return_to_scratch(entrant->buffers, err) < 0 ||
	    workload_buffers_redraw(entrant->buffers, inputs, outlier, err) < 0)
		return failure(err);
	return entrant_load(entrant, entrant->buffers, entrant->number, &config, entrant->path,
			    err);
}

void entrant_free(struct entrant *entrant)
{
	for (size_t i = 0; i < TASK_MAX_ARGS; i++)
		buffer_free(&entrant->own[i]);
	if (entrant->program)
		entrant->buffers->station.backend->unload(STEAL(entrant->program));
	plan_free(&entrant->plan);
}

int entrant_call(struct entrant *entrant, unsigned poison, double *seconds, struct error *err)
{
	const struct call *calls = entrant->plan.calls + entrant->plan.prepare_count;
	size_t count = entrant->plan.call_count - entrant->plan.prepare_count;
	struct workload_buffers *buffers = entrant->buffers;

	if (workload_buffers_reset(buffers, poison, err) < 0 ||
	    (buffers->cache == CACHE_COLD && !buffers->is_nearby &&
	     buffers->station.backend->flush(buffers->station.context, calls, count, err) < 0))
		return failure(err);
	return run(entrant, calls, count, seconds, err);
}

int entrant_time(struct entrant *entrant, unsigned poison, double *seconds, struct error *err)
{
	int status = entrant_call(entrant, poison, seconds, err);

	for (int pauses = 0;
	     status == RUN_WAS_HELD_BACK && !entrant->buffers->is_held_back && pauses < MAX_PAUSES;
	     pauses++) {
		clock_sleep(FIRST_PAUSE_SECONDS * (1 << pauses));
		status = entrant_call(entrant, poison, seconds, err);
	}
	entrant->buffers->is_held_back = status == RUN_WAS_HELD_BACK;
	return status;
}

int entrant_check_bounds(struct entrant *entrant, struct error *err)
{
	struct workload_buffers *buffers = entrant->buffers;

	for (size_t i = 0; i < buffers->workload->task->arg_count; i++) {
		if (buffer_check(&buffers->buffers[i], err) < 0 ||
		    buffer_check(&buffers->originals[i], err) < 0 ||
		    buffer_check(&entrant->own[i], err) < 0) {
			buffers->spoiled = true;
			return failure(err);
		}
	}
	return 0;
}
