#include "measure/backends/cuda/timing.h"

/* L2 does not always replace its oldest line, so reading just its size would leave some. */
#define EVICTED_PER_CACHE_BYTE 4
#define EVICTING_THREADS 256
#define EVICTED_PER_BLOCK ((size_t)16 * EVICTING_THREADS)
/* Cards leave their top clock under any heavy load. Below this share of it, they are throttled. */
#define LEAST_CLOCK_SHARE 0.75
/* Before Hopper, the nanoseconds tick only once in a microsecond. */
#define TICK_NANOSECONDS 1024

static int make_eviction_buffer(struct context *context, struct error *err)
{
	size_t cache_bytes = (size_t)json_get_integer(context->device->json, "cache_bytes");
	cudaError_t code;

	context->eviction_bytes =
		roundup(EVICTED_PER_CACHE_BYTE * MAX(cache_bytes, 1), EVICTED_PER_BLOCK);
	code = api.cudaMalloc(&context->eviction_buffer, context->eviction_bytes);
	if (code == cudaSuccess)
		code = api.cudaMemsetAsync(context->eviction_buffer, 0xff, context->eviction_bytes,
					   context->stream);
	return cuda_check(code, ERR_FAILED, "cannot allocate the buffer that flushes L2", err);
}

int cuda_flush(struct context *context, const struct call *call, struct error *err)
{
	(void)call;
	if (cuda_load_utilities(context, err) < 0 ||
	    (!context->eviction_buffer && make_eviction_buffer(context, err) < 0))
		return failure(err);
	return cuda_check(cuda_launch_utility(context, UTILITY_EVICT,
					      context->eviction_bytes / EVICTED_PER_BLOCK,
					      EVICTING_THREADS,
					      (void *[]){ &context->eviction_buffer }),
			  ERR_FAILED, "cannot flush L2", err);
}

static int make_clocks(struct context *context, struct error *err)
{
	cudaError_t code = api.cudaEventCreate(&context->start);

	if (code == cudaSuccess)
		code = api.cudaEventCreate(&context->stop);
	if (code == cudaSuccess)
		code = api.cudaDeviceGetAttribute(&context->usual_kilohertz, cudaDevAttrClockRate,
						  context->ordinal);
	if (code == cudaSuccess)
		code = api.cudaHostAlloc((void **)&context->sample, sizeof(*context->sample),
					 cudaHostAllocMapped);
	return cuda_check(code, ERR_FAILED, "cannot set up the device's clock", err);
}

bool cuda_was_held_back(const struct sample *sample, int usual_kilohertz)
{
	const struct stamp *before = &sample->before, *after = &sample->after;
	double nanoseconds = (double)(after->nanoseconds - before->nanoseconds) - TICK_NANOSECONDS;

	return sample->was_late ||
	       (after->nanoseconds != 0 &&
		(double)(after->cycles - before->cycles) <
			LEAST_CLOCK_SHARE * usual_kilohertz * 1e-6 * nanoseconds);
}

static int mark(struct context *context, cudaEvent_t event, struct error *err)
{
	return cuda_check(api.cudaEventRecord(event, context->stream), ERR_CANDIDATE,
			  "the kernel faulted", err);
}

static int launch_on_sample(struct context *context, enum utility utility, struct error *err)
{
	size_t blocks = utility == UTILITY_STAMP
				? 2 * (size_t)context->device->target->facts[FACT_CORES]
				: 1;

	return cuda_check(
		cuda_launch_utility(context, utility, blocks, 1, (void *[]){ &context->sample }),
		ERR_CANDIDATE, "the kernel faulted", err);
}

static int queue_timed(struct context *context, struct program *program, const struct call *calls,
		       size_t count, struct error *err)
{
	if (launch_on_sample(context, UTILITY_GATE, err) < 0 ||
	    mark(context, context->start, err) < 0 ||
	    cuda_start(context, program, calls, count, err) < 0 ||
	    mark(context, context->stop, err) < 0)
		return failure(err);
	return launch_on_sample(context, UTILITY_STAMP, err);
}

int cuda_run(struct context *context, struct program *program, const struct call *calls,
	     size_t count, double *seconds, struct error *err)
{
	float milliseconds = 0;
	int status;

	if (cuda_load_utilities(context, err) < 0 ||
	    (!context->sample && make_clocks(context, err) < 0))
		return failure(err);
	/* No gate for a first launch: to load code or grow stacks, it may need an idle device. */
	*context->sample =
		(struct sample){ .is_queued = !program->calls[calls->index].has_started };
	status = queue_timed(context, program, calls, count, err);
	__atomic_store_n(&context->sample->is_queued, 1, __ATOMIC_SEQ_CST);
	if (status < 0 || cuda_finish(context, err) < 0 ||
	    cuda_check(api.cudaEventElapsedTime(&milliseconds, context->start, context->stop),
		       ERR_FAILED, "cannot read the device's clock", err) < 0)
		return failure(err);
	*seconds = milliseconds / 1e3;
	return cuda_was_held_back(context->sample, context->usual_kilohertz) ? RUN_WAS_HELD_BACK
									     : 0;
}
