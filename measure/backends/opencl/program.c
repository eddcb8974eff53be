#include "measure/backends/opencl/program.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "measure/device/accelerator.h"

#define LATE_COMPILE_SECONDS 30
#define LATE_COMPILE_POLL_SECONDS 0.0005

struct program {
	cl_program cl;
	cl_kernel kernels[TASK_MAX_CALLS];
	bool has_run[TASK_MAX_CALLS];
};

int opencl_make_kernel(cl_program program, const struct call *call, cl_kernel *out,
		       struct error *err)
{
	cl_uint count = 0;
	cl_int code;

	*out = clCreateKernel(program, call->launch.entry, &code);
	if (code == CL_INVALID_KERNEL_NAME)
		return fail(err, ERR_CANDIDATE, "the source has no kernel '%s'",
			    call->launch.entry);
	if (opencl_check(code, ERR_CANDIDATE, call->launch.entry, err) < 0)
		return failure(err);
	clGetKernelInfo(*out, CL_KERNEL_NUM_ARGS, sizeof(count), &count, NULL);
	if (count != call->operand_count)
		return fail(err, ERR_CANDIDATE, "%s takes %u arguments, but the task gives it %zu",
			    call->launch.entry, count, call->operand_count);
	return 0;
}

static int load_kernel(struct context *context, struct program *program, const struct call *call,
		       struct error *err)
{
	cl_kernel *kernel = &program->kernels[call->index];
	size_t max_threads = SIZE_MAX;
	cl_ulong shared_bytes = 0;

	if (opencl_make_kernel(program->cl, call, kernel, err) < 0)
		return failure(err);
	clGetKernelWorkGroupInfo(*kernel, context->id, CL_KERNEL_WORK_GROUP_SIZE,
				 sizeof(max_threads), &max_threads, NULL);
	clGetKernelWorkGroupInfo(*kernel, context->id, CL_KERNEL_LOCAL_MEM_SIZE,
				 sizeof(shared_bytes), &shared_bytes, NULL);
	/* That leaves out the local arguments, which are not set yet. */
	for (size_t i = 0; i < call->operand_count; i++)
		shared_bytes += call->operands[i].local_bytes;
	return accelerator_check_launch(context->device, &call->launch, max_threads, shared_bytes,
					err);
}

int opencl_load(struct context *context, const char *path, const struct call *calls, size_t count,
		struct program **out, struct error *err)
{
	autotext binary = { 0 };
	struct program *program;
	cl_int code;
	int status;

	if (file_read(path, SIZE_MAX, &binary, err) < 0) {
		err->kind = ERR_FAILED;
		return failure(err);
	}
	program = xcalloc(1, sizeof(*program));
	program->cl = clCreateProgramWithBinary(
		context->cl, 1, &context->id, &binary.length,
		&(const unsigned char *){ (unsigned char *)binary.data }, NULL, &code);
	/* NULL stands for the options that made the binary. Any others have no defined effect. */
	if (code == CL_SUCCESS)
		code = clBuildProgram(program->cl, 1, &context->id, NULL, NULL, NULL);
	status = opencl_check(code, ERR_CANDIDATE, "cannot load the binary", err);
	for (size_t i = 0; i < count && status == 0; i++)
		status = load_kernel(context, program, &calls[i], err);
	if (status == 0)
		*out = program;
	else
		opencl_unload(program);
	return status;
}

void opencl_unload(struct program *program)
{
	for (size_t i = 0; i < TASK_MAX_CALLS; i++)
		if (program->kernels[i])
			clReleaseKernel(program->kernels[i]);
	opencl_release_program(&program->cl);
	free(program);
}

static cl_int set_operand(cl_kernel kernel, cl_uint index, const struct operand *operand)
{
	if (operand->local_bytes > 0)
		return clSetKernelArg(kernel, index, operand->local_bytes, NULL);
	if (operand->is_buffer)
		return clSetKernelArg(kernel, index, sizeof(cl_mem), &operand->memory->inner);
	return clSetKernelArg(kernel, index, operand->type->bits / 8, &operand->scalar);
}

/* @gate, if there is one, is an event to wait for. */
static int enqueue(struct context *context, cl_kernel kernel, const struct call *call,
		   const cl_event *gate, cl_event *event, struct error *err)
{
	const struct launch *launch = &call->launch;

	for (cl_uint i = 0; i < call->operand_count; i++) {
		cl_int code = set_operand(kernel, i, &call->operands[i]);

		if (opencl_check(code, ERR_CANDIDATE, "its type is not the task's", err) < 0)
			return fail_at(err, "%s: argument %u", launch->entry, i);
	}
	return opencl_check(clEnqueueNDRangeKernel(context->queue, kernel, (cl_uint)launch->dims,
						   NULL, launch->global,
						   launch->local[0] > 0 ? launch->local : NULL,
						   gate != NULL, gate, event),
			    ERR_CANDIDATE, launch->entry, err);
}

static cl_int execution_status(cl_event event)
{
	cl_int status = CL_COMPLETE;

	clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status), &status, NULL);
	return status;
}

/*
 * A CPU's driver may compile between a kernel's first launch and its start, and that must not count
 * against the trial's timeout. GPUs' drivers do not all report the start.
 */
static void wait_for_late_compile(struct context *context, cl_event event)
{
	double give_up = clock_now() + LATE_COMPILE_SECONDS;

	clFlush(context->queue);
	while (context->heartbeat && context->device->uses_host_cores &&
	       execution_status(event) > CL_RUNNING && clock_now() < give_up) {
		context->heartbeat->beats++;
		clock_sleep(LATE_COMPILE_POLL_SECONDS);
	}
}

/* From the first kernel's start to the last one's end, by the device's clock. */
static int wait_and_time(const cl_event *events, size_t count, double *seconds, struct error *err)
{
	cl_int code = clWaitForEvents((cl_uint)count, events);
	cl_ulong start = 0, end = 0;

	for (size_t i = 0; i < count; i++)
		if (execution_status(events[i]) < 0)
			code = execution_status(events[i]);
	if (opencl_check(code, ERR_CANDIDATE, "the kernel faulted", err) < 0)
		return failure(err);
	code = clGetEventProfilingInfo(events[0], CL_PROFILING_COMMAND_START, sizeof(start), &start,
				       NULL);
	if (code == CL_SUCCESS)
		code = clGetEventProfilingInfo(events[count - 1], CL_PROFILING_COMMAND_END,
					       sizeof(end), &end, NULL);
	*seconds = end > start ? (double)(end - start) / 1e9 : 0;
	return opencl_check(code, ERR_FAILED, "cannot read the device's clock", err);
}

int opencl_start(struct context *context, struct program *program, const struct call *calls,
		 size_t count, struct error *err)
{
	for (size_t i = 0; i < count; i++)
		if (enqueue(context, program->kernels[calls[i].index], &calls[i], NULL, NULL, err) <
		    0)
			return failure(err);
	return 0;
}

/* No kernel starts until all are queued, so the host's delay between them is not timed. */
static int enqueue_together(struct context *context, struct program *program,
			    const struct call *calls, size_t count, cl_event *events,
			    struct error *err)
{
	cl_int code;
	cl_event gate = clCreateUserEvent(context->cl, &code);
	int status = 0;

	if (opencl_check(code, ERR_FAILED, "cannot make an event", err) < 0)
		return failure(err);
	for (size_t i = 0; i < count && status == 0; i++)
		status = enqueue(context, program->kernels[calls[i].index], &calls[i],
				 i == 0 ? &gate : NULL, &events[i], err);
	code = clSetUserEventStatus(gate, CL_COMPLETE);
	clReleaseEvent(gate);
	return status < 0 ? status
			  : opencl_check(code, ERR_FAILED, "cannot start the kernels", err);
}

int opencl_run(struct context *context, struct program *program, const struct call *calls,
	       size_t count, double *seconds, struct error *err)
{
	cl_event events[TASK_MAX_LAUNCHES] = { 0 };
	int status = enqueue_together(context, program, calls, count, events, err);

	for (size_t i = 0; i < count && status == 0; i++) {
		if (!program->has_run[calls[i].index])
			wait_for_late_compile(context, events[i]);
		program->has_run[calls[i].index] = true;
	}
	if (status == 0)
		status = wait_and_time(events, count, seconds, err);
	for (size_t i = 0; i < count; i++)
		if (events[i])
			clReleaseEvent(events[i]);
	return status;
}
