/* Candidates: built to a binary in one worker, and loaded and timed in another. */
#include "base/clock.h"
#include "base/file.h"
#include "measure/backends/opencl/opencl.h"
#include "measure/device/build_log.h"

#define LATE_COMPILE_SECONDS 30
#define LATE_COMPILE_POLL_SECONDS 0.0005

struct program {
	cl_program cl;
	cl_kernel kernels[TASK_MAX_CALLS];
	bool has_run[TASK_MAX_CALLS];
};

static void release_program(cl_program *program)
{
	if (*program)
		clReleaseProgram(*program);
}

static int fail_build(struct context *context, cl_program program, cl_int code, struct error *err)
{
	autofree char *log = NULL;
	struct error status;
	size_t size = 0;

	if (opencl_check(code, ERR_CANDIDATE, "the build failed", &status) != ERR_CANDIDATE) {
		*err = status;
		return failure(err);
	}
	clGetProgramBuildInfo(program, context->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
	log = calloc(size + 1, 1);
	if (!log)
		return fail_memory(err);
	clGetProgramBuildInfo(program, context->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
	return fail_with_build_log(log, status.message, err);
}

int opencl_compile(struct context *context, const char *source, const char *options,
		   cl_program *out, struct error *err)
{
	cl_int code;
	CLEANUP(release_program)
	cl_program program = clCreateProgramWithSource(context->cl, 1, &source, NULL, &code);

	if (opencl_check(code, ERR_FAILED, "cannot make a program", err) < 0)
		return failure(err);
	code = clBuildProgram(program, 1, &context->id, options, NULL, NULL);
	if (code != CL_SUCCESS)
		return fail_build(context, program, code, err);
	*out = STEAL(program);
	return 0;
}

static int make_kernel(cl_program program, const struct call *call, cl_kernel *out,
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

static int check_entries(struct context *context, cl_program program, const struct build *build,
			 const char *options, struct error *err)
{
	autotext assertions = { 0 };
	int status = 0;

	for (size_t i = 0; i < build->call_count && status == 0; i++) {
		cl_kernel kernel = NULL;

		status = make_kernel(program, &build->calls[i], &kernel, err);
		if (status == 0)
			status = opencl_check_signature(kernel, &build->calls[i], &assertions, err);
		if (kernel)
			clReleaseKernel(kernel);
	}
	return status < 0 ? status
			  : opencl_check_assertions(context, build, options, &assertions, err);
}

static int save_binary(cl_program program, const char *path, struct error *err)
{
	autofree unsigned char *binary = NULL;
	size_t size = 0;

	if (opencl_check(
		    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof(size), &size, NULL),
		    ERR_CANDIDATE, "cannot get the binary", err) < 0)
		return failure(err);
	binary = malloc(size + 1);
	if (!binary)
		return fail_memory(err);
	if (opencl_check(
		    clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(binary), &binary, NULL),
		    ERR_CANDIDATE, "cannot get the binary", err) < 0)
		return failure(err);
	return file_write(path, binary, size, err);
}

/* PoCL compiles a kernel for each local size. This has it do so now, not at the first launch. */
static void announce_local_sizes(const struct build *build)
{
	autotext sizes = { 0 };

	for (size_t i = 0; i < build->call_count; i++) {
		const struct launch *launch = &build->calls[i].launch;
		bool small = MAX(launch->global[0], MAX(launch->global[1], launch->global[2])) <
			     UINT16_MAX;

		if (launch->local[0] > 0)
			text_printf(&sizes, "%s%zu-%zu-%zu-goffs0%s", sizes.length > 0 ? "," : "",
				    launch->local[0], MAX(launch->local[1], 1),
				    MAX(launch->local[2], 1), small ? "-smallgrid" : "");
	}
	setenv("POCL_BINARY_SPECIALIZE_WG", text_string(&sizes), 1);
}

int opencl_build(struct context *context, const struct build *build, struct error *err)
{
	CLEANUP(release_program) cl_program program = NULL;
	autotext options = { 0 };

	text_add(&options, "-cl-kernel-arg-info ");
	for (size_t i = 0; i < json_array_size(build->options); i++)
		text_printf(&options, "%s ", json_string_value(json_array_get(build->options, i)));
	announce_local_sizes(build);
	if (text_check(&options, err) < 0 ||
	    opencl_compile(context, build->source, text_string(&options), &program, err) < 0 ||
	    check_entries(context, program, build, options.data, err) < 0)
		return failure(err);
	return save_binary(program, build->path, err);
}

static int load_kernel(struct context *context, struct program *program, const struct call *call,
		       struct error *err)
{
	cl_kernel *kernel = &program->kernels[call->index];
	size_t max_threads = SIZE_MAX;
	cl_ulong shared_bytes = 0;

	if (make_kernel(program->cl, call, kernel, err) < 0)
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
	program = calloc(1, sizeof(*program));
	if (!program)
		return fail_memory(err);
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
	release_program(&program->cl);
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
static void sit_out_late_compile(struct context *context, cl_event event)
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
			sit_out_late_compile(context, events[i]);
		program->has_run[calls[i].index] = true;
	}
	if (status == 0)
		status = wait_and_time(events, count, seconds, err);
	for (size_t i = 0; i < count; i++)
		if (events[i])
			clReleaseEvent(events[i]);
	return status;
}
