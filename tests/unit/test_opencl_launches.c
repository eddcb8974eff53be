/* What the OpenCL back end asks of a driver, seen by functions that stand before the loader's. */
#include <dlfcn.h>

#include "base/clock.h"
#include "measure/backends/opencl/context.h"
#include "tests/support/compiling.h"
#include "tests/support/in_process.h"

#define LOADERS(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))
/* Time enough for a free kernel to start. A held one stays held however long this is. */
#define HOST_DELAY_SECONDS 0.2

static struct {
	cl_event first; /* of the call whose second kernel is yet to be queued */
	size_t calls, early_starts;
	size_t rebuilds, rebuilds_with_options;
} seen;

static bool is_called(cl_kernel kernel, const char *wanted)
{
	char name[64] = "";

	clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof(name), name, NULL);
	return streq(name, wanted);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dims,
			      const size_t *offsets, const size_t *global, const size_t *local,
			      cl_uint wait_count, const cl_event *waits, cl_event *event)
{
	cl_int code, status = CL_COMPLETE;

	if (event && is_called(kernel, "second")) {
		clFlush(queue);
		clock_sleep(HOST_DELAY_SECONDS);
		clGetEventInfo(seen.first, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status),
			       &status, NULL);
		seen.calls++;
		seen.early_starts += status <= CL_RUNNING;
	}
	code = LOADERS(clEnqueueNDRangeKernel)(queue, kernel, dims, offsets, global, local,
					       wait_count, waits, event);
	if (event && is_called(kernel, "first"))
		seen.first = *event;
	return code;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
		      const char *options, void (*notify)(cl_program, void *), void *data)
{
	size_t source_bytes = 0;

	clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &source_bytes);
	if (source_bytes <= 1) {
		seen.rebuilds++;
		seen.rebuilds_with_options += options != NULL;
	}
	return LOADERS(clBuildProgram)(program, count, devices, options, notify, data);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static const struct race_result *check_two_kernels(const char *attribute)
{
	memset(&seen, 0, sizeof(seen));
	write_task("t",
		   "'backend': 'opencl', 'entry': 'second', 'global': [1], 'local': [1], 'before': "
		   "[{'entry': 'first', 'global': [1]}], "
		   "'args': [{'name': 'y', 'type': 'int32', 'size': 1, 'access': 'write'}]",
		   format("kernel void first(global int *y) { *y = 1; }\n"
			  "kernel %s void second(global int *y) { *y += 1; }",
			  attribute));
	return race_here(open_session(load_task("t"), first_device("opencl"),
				      "'role': 'build', 'cache': 'warm'"),
			 (struct race){ .kind = RACE_CHECK, .count = 1 });
}

static void no_kernel_of_a_call_starts_until_all_are_queued(STATE)
{
	assert_int_equal(check_two_kernels("")->failed, -1);
	assert_true(seen.calls > 0);
	assert_int_equal(seen.early_starts, 0);
}

static void a_refused_launch_leaves_no_kernel_waiting(STATE)
{
	const struct race_result *result =
		check_two_kernels("__attribute__((reqd_work_group_size(2, 1, 1)))");

	assert_int_equal(result->outcomes[0].status, TRIAL_LAUNCH);
	assert_int_equal(seen.calls, 1);
}

static void a_binary_keeps_the_options_that_made_it(STATE)
{
	check_two_kernels("");
	assert_true(seen.rebuilds > 0);
	assert_int_equal(seen.rebuilds_with_options, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(no_kernel_of_a_call_starts_until_all_are_queued),
		TEST(a_refused_launch_leaves_no_kernel_waiting),
		TEST(a_binary_keeps_the_options_that_made_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
