/* What only OpenCL has: devices, limits and drivers. Oclgrind is a platform, and a checker. */
#include <math.h>
#include <signal.h>

#include "base/clock.h"
#include "measure/candidate/plan.h"
#include "measure/device/accelerator.h"
#include "task/load/load.h"
#include "task/source/macros.h"
#include "tests/support/gated.h"
#include "tuner/space.h"

#define OCLGRIND_ICD "/usr/lib/oclgrind/liboclgrind-rt-icd.so"
#define OUTPUT "'args': [{'name': 'y', 'type': 'int32', 'size': 256, 'access': 'write'}]"

static void use_both_platforms(void)
{
	if (access(OCLGRIND_ICD, F_OK) < 0)
		skip();
	write_file("vendors/pocl.icd", read_file(POCL_ICD));
	write_file("vendors/oclgrind.icd", OCLGRIND_ICD "\n");
	setenv("OCL_ICD_VENDORS", format("%s/vendors", getenv("HOME")), 1);
	setenv("OCLGRIND_MAX_WGSIZE", "64", 1);
	setenv("OCLGRIND_LOCAL_MEM_SIZE", "4096", 1);
}

static json_t *device_called(const char *part)
{
	json_t *device;
	size_t i;

	json_array_foreach(at(run_ok("autotune devices --json").json, "devices"), i, device)
		if (strstr(string_at(device, "id"), part))
			return device;
	fail_test(__FILE__, __LINE__, "there is no device like %s", part);
}

static json_t *tune_all(const char *device, const char *options)
{
	return run("autotune tune t.json --strategy exhaustive --json --device %s %s",
		   string_at(device_called(device), "id"), options)
		.json;
}

static void write_opencl_task(const char *fields, const char *source)
{
	write_task("t", format("'backend': 'opencl', 'entry': 'f', %s", fields), source);
}

static void devices_are_listed_with_their_real_limits(STATE)
{
	const char *listing;

	use_both_platforms();
	setenv("POCL_MAX_WORK_GROUP_SIZE", "128", 1);
	assert_contains(string_at(device_called("oclgrind"), "target"),
			"-max_shared_memory_per_block=4096 -max_threads_per_block=64");
	assert_contains(string_at(device_called("pocl"), "target"), "-max_threads_per_block=128");
	assert_contains(string_at(device_called("pocl"), "driver"), "Portable Computing Language");
	listing = run_ok("autotune devices").out;
	assert_contains(listing, "opencl:1");
	assert_contains(listing, "64 threads and 4 KiB");
}

static void a_device_keeps_its_records_when_its_index_changes(STATE)
{
	const char *id = string_at(device_called("pocl"), "id");

	write_opencl_task("'global': [256], " OUTPUT,
			  "kernel void f(global int *y) { y[get_global_id(0)] = 1; }");
	run_ok("autotune tune t.json --device opencl:0");
	use_both_platforms();
	assert_string_equal(string_at(device_called("pocl"), "alias"), "opencl:1");
	run_ok("autotune get t --require exact --device opencl:1 && autotune get t --require exact "
	       "--device %s",
	       id);
	run_expecting(3, "autotune get t --require model --device opencl:0");
}

static void with_no_platform_everything_else_works(STATE)
{
	run_ok("mkdir none");
	setenv("OCL_ICD_VENDORS", format("%s/none", getenv("HOME")), 1);
	start_daemon("");
	assert_contains(run_ok("autotune devices").out,
			"opencl      none: no OpenCL platform is installed");
	assert_contains(run_expecting(2, "autotune tune gemm --device opencl").err,
			"no OpenCL platform");
	assert_string_equal(
		string_at(run_ok("autotune get gemm --target opencl --json").json, "match"),
		"default");
	run_ok("autotune tune gemm m=4 n=4 k=4 --trials 1");
}

static void a_reload_that_offers_another_device_changes_remembered_answers(STATE)
{
	const char *query = "/v1/best?task=t&device=opencl";
	const char *first;
	pid_t daemon;

	use_both_platforms();
	configure("[daemon]\ndevices = opencl:0\n");
	write_task("t",
		   "'backend': 'opencl', 'entry': 'k', 'global': [256], 'default': {}, " OUTPUT,
		   "kernel void k(global int *y) { y[get_global_id(0)] = 1; }");
	daemon = start_daemon("");
	run_ok("autotune tune t.json --device opencl");
	first = http("GET", query, NULL).out;
	assert_contains(first, "\"model\"");
	configure("devices = opencl:1\n");
	kill(daemon, SIGHUP);
	for (int i = 0; i < 600 && streq(http("GET", query, NULL).out, first); i++)
		clock_sleep(0.05);
	assert_string_not_equal(http("GET", query, NULL).out, first);
}

static void pocl_is_found_without_a_home_directory(STATE)
{
	unsetenv("POCL_CACHE_DIR");
	unsetenv("XDG_CACHE_HOME");
	assert_contains(run_ok("mkdir tmp && HOME=/proc/none TMPDIR=tmp autotune devices").out,
			"opencl:0");
	assert_string_equal(run_ok("ls -A tmp").out, "");
}

static void a_driver_that_crashes_costs_only_its_back_end(STATE)
{
	write_file("driver.c",
		   "__attribute__((constructor)) void crash(void) { __builtin_trap(); }");
	run_ok("mkdir vendors && cc -shared -fPIC driver.c -o driver.so && echo \"$PWD/driver.so\" "
	       "> vendors/bad.icd");
	setenv("OCL_ICD_VENDORS", format("%s/vendors", getenv("HOME")), 1);
	start_daemon("");
	assert_contains(string_at(run_ok("autotune devices --json").json, "unavailable.opencl"),
			"was killed by");
	assert_contains(run_ok("autotune get gemm").out, "match   default");
}

static json_t *described(const char *name, const char *vendor, json_t *devices)
{
	accelerator_describe(&(struct accelerator){ .backend = "opencl",
						    .name = name,
						    .vendor = vendor,
						    .compiler = "",
						    .driver = "",
						    .is_gpu = true,
						    .memory_bytes = (uint64_t)32 << 30,
						    .max_buffer_bytes = (uint64_t)8 << 30,
						    .cache_bytes = 4 << 20 },
			     devices);
	return json_array_get(devices, json_array_size(devices) - 1);
}

static void tophubs_names_are_derived_and_twins_told_apart(STATE)
{
	json_t *devices = parse("[]");

	assert_contains(string_at(described("Mali-G52 r1p0", "ARM", devices), "target"),
			"-model=mali-g52-r1p0 -device=mali");
	assert_contains(
		string_at(described("QUALCOMM Adreno(TM) 640", "QUALCOMM", devices), "target"),
		"-device=adreno");
	assert_contains(
		string_at(described("Intel(R) UHD Graphics 630", "Intel(R) Corporation", devices),
			  "target"),
		"-device=intel_graphics");
	assert_lacks(string_at(described("gfx1100", "AMD", devices), "target"), "-device");
	assert_string_equal(string_at(described("gfx1100", "AMD", devices), "id"),
			    "opencl:gfx1100.2");
}

/* The driver reports the 4 MB level, as GPUs' drivers do, and not the 256 MB behind it. */
static void the_flush_covers_a_last_level_that_the_driver_hides(STATE)
{
	CLEANUP(device_freep) struct device *device = NULL;
	json_t *json = described("gfx942", "AMD", parse("[]"));

	assert_ok(device_from_json(json, &device, &test_error));
	assert_true(accelerator_flush_bytes(device) >= (size_t)2 * 256 << 20);
	json_object_set_new(json, "cache_bytes", json_integer(1 << 30));
	assert_true(accelerator_flush_bytes(device) >= (size_t)2 << 30);
}

static void an_empty_name_for_pocls_cache_counts_as_none(STATE)
{
	setenv("POCL_CACHE_DIR", "", 1);
	write_opencl_task("'params': {'V': [1]}, 'global': [256], " OUTPUT,
			  "kernel void f(global int *y)\n{\n\ty[get_global_id(0)] = V;\n}\n");
	assert_string_equal(statuses_of(tune_all("pocl", "")), "ok");
}

static void limits_drop_a_config_where_known_and_fail_its_launch_otherwise(STATE)
{
	const char *source =
		"kernel void f(global int *y)\n{\n\tlocal int tile[WORDS];\n\ttile[get_local_id(0) "
		"% WORDS] = 1;\n"
		"\tbarrier(CLK_LOCAL_MEM_FENCE);\n\ty[get_global_id(0)] = tile[0];\n}\n";
	const char *fields = "'params': {'L': [64, 128, 48], 'WORDS': [64, 2048]}, 'global': "
			     "[256], 'local': ['L'], " OUTPUT;
	json_t *job;

	use_both_platforms();
	write_opencl_task(fields, source);
	job = tune_all("oclgrind", "");
	assert_string_equal(statuses_of(job), "ok launch");
	assert_contains(string_at(job, "trials.1.reason"),
			"8192 bytes of shared memory, and the limit is 4096");
	write_opencl_task(format("'shared_bytes': '4 * WORDS', %s", fields), source);
	assert_string_equal(statuses_of(tune_all("oclgrind", "")), "ok");
	assert_string_equal(statuses_of(tune_all("pocl", "")), "ok ok ok ok");
}

static void a_local_argument_counts_against_the_limit(STATE)
{
	static const char *const devices[] = { "oclgrind", "pocl" };

	use_both_platforms();
	write_opencl_task("'params': {'WORDS': [64, 4194304]}, 'global': [64], 'local': [64], "
			  "'args': [{'name': 'y', 'type': 'int32', 'size': 64, 'access': 'write'}, "
			  "{'name': 'tile', 'type': 'int32', 'size': 'WORDS', 'access': 'scratch', "
			  "'local': true}]",
			  "kernel void f(global int *y, local int *tile)\n{\n"
			  "\ttile[get_local_id(0)] = 1;\n\tbarrier(CLK_LOCAL_MEM_FENCE);\n"
			  "\ty[get_global_id(0)] = tile[0];\n}\n");
	for (size_t i = 0; i < ARRAY_SIZE(devices); i++) {
		json_t *job = tune_all(devices[i], "");

		assert_contains(string_at(job, "trials.1.reason"),
				"16777216 bytes of shared memory, and the limit is");
		assert_string_equal(statuses_of(job), "ok launch");
	}
}

static void a_compile_failure_keeps_the_build_log(STATE)
{
	json_t *job;

	write_opencl_task(
		"'params': {'P': [0, 1, 2, 3]}, 'options': ['-DONE=1'], 'global': [256], " OUTPUT,
		"#if P == 2\n#define f g\n#endif\nkernel void f(global int *y\n#if P == 3\n, int "
		"more\n#endif\n) {\n"
		"#if P == 1\nfirst_mistake = second_mistake;\n#endif\ny[get_global_id(0)] = ONE; "
		"}");
	job = tune_all("pocl", "");
	assert_string_equal(statuses_of(job), "ok compile compile compile");
	assert_contains(string_at(job, "trials.1.reason"), "t.c:10:");
	assert_contains(string_at(job, "trials.1.reason"), "second_mistake");
	assert_contains(string_at(job, "trials.2.reason"), "no kernel 'f'");
	assert_contains(string_at(job, "trials.3.reason"), "takes 2 arguments");
}

static void several_launches_scratch_and_preparation_work_together(STATE)
{
	write_file("r.c", "void r(const int *x, int *parts, int *y) { *y = 0; for (int i = 0; i < "
			  "64; i++) *y += 2 * x[i]; }");
	write_opencl_task(
		"'params': {'PARTS': [2, 8]}, 'global': [1], 'before': [{'entry': 'partial', "
		"'global': ['PARTS']}],"
		"'reference': {'source': 'r.c', 'entry': 'r'}, 'args': ["
		"{'name': 'x', 'type': 'int32', 'size': 64, 'access': 'read', 'prepare': {'entry': "
		"'twice', 'size': 64, 'global': [64]}},"
		"{'name': 'parts', 'type': 'int32', 'size': 'PARTS', 'access': 'scratch'},"
		"{'name': 'y', 'type': 'int32', 'size': 1, 'access': 'write'}]",
		"#define ARGS global const int *x, global int *parts, global int *y\n"
		"kernel void twice(global const int *in, global int *out) { out[get_global_id(0)] "
		"= 2 * in[get_global_id(0)]; }\n"
		"kernel void partial(ARGS) { int s = 0; for (int i = get_global_id(0); i < 64; i "
		"+= PARTS) s += x[i]; parts[get_global_id(0)] = s; }\n"
		"kernel void f(ARGS) { *y = 0; for (int i = 0; i < PARTS; i++) *y += parts[i]; "
		"}\n");
	assert_string_equal(statuses_of(tune_all("pocl", "")), "ok ok");
}

/* While the CPU's job is in a timing, PoCL's job runs but cannot have a trial, until the lock is
 * off. */
static void devices_tune_side_by_side_but_take_turns_on_shared_cores(STATE)
{
	const char *opencl_job = "autotune tune gemm m=4 n=4 k=4 --device opencl --trials 1 --json";
	pid_t daemon = start_daemon("");

	write_gated_task("[" GATED "]", 1003);
	run_ok("autotune tune t.json --detach --trial-timeout 5m");
	wait_for_file("reached");
	/* On a busy machine, a budget may end before the lock is asked for. */
	for (int seconds = 2; !strstr(run_expecting(1, "%s --budget %ds", opencl_job, seconds).err,
				      "holds the device's lock");
	     seconds *= 2)
		assert_in_range(seconds, 2, 32);
	finish(daemon, SIGTERM);

	unlink("outbox/reached");
	configure("device_lock = off");
	start_daemon("");
	wait_for_file("reached");
	assert_string_equal(statuses_of(run_ok("%s", opencl_job).json), "ok");
	assert_string_equal(string_at(run_ok("autotune jobs 1 --json").json, "state"), "running");
}

/* Oclgrind sees no overrun into a worker's guard bands, so these buffers are exact. */
static const char host_program[] =
	"#define CL_TARGET_OPENCL_VERSION 120\n#include <CL/cl.h>\n#include <stdio.h>\n#include "
	"<stdlib.h>\n"
	"int main(int argc, char **argv)\n{\n"
	"\tstatic char text[99999];\n\tconst char *source = text;\n\tsize_t n[9];\n"
	"\tcl_platform_id platform;\n\tcl_device_id device;\n"
	"\tif (!fread(text, 1, sizeof(text) - 1, stdin)) return 1;\n"
	"\tfor (int i = 0; i < 9; i++) n[i] = atoi(argv[i + 1]);\n"
	"\tclGetPlatformIDs(1, &platform, 0);\n\tclGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, "
	"&device, 0);\n"
	"\tcl_context context = clCreateContext(0, 1, &device, 0, 0, 0);\n"
	"\tcl_command_queue queue = clCreateCommandQueue(context, device, 0, 0);\n"
	"\tcl_program program = clCreateProgramWithSource(context, 1, &source, 0, 0);\n"
	"\tif (clBuildProgram(program, 0, 0, \"\", 0, 0)) return 2;\n"
	"\tcl_kernel kernel = clCreateKernel(program, \"gemm\", 0);\n"
	"\tfor (int i = 0; i < 3; i++) {\n"
	"\t\tcl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, n[i], calloc(n[i], 1), "
	"0);\n"
	"\t\tclSetKernelArg(kernel, i, sizeof(buffer), &buffer);\n\t}\n"
	"\treturn clEnqueueNDRangeKernel(queue, kernel, 3, 0, n + 3, n + 6, 0, 0, 0) || "
	"clFinish(queue);\n}\n";

/* Oclgrind exits 0 whatever it finds, so what counts is that it says nothing. */
static const char *complaints_about(const struct workload *workload, const struct config *config,
				    const char *edit)
{
	autoplan plan = { 0 };
	autotext source = { 0 };
	const struct launch *launch;

	assert_ok(plan_init(&plan, workload, config, false, &test_error));
	launch = &plan.calls[0].launch;
	macros_of_shape(&source, &workload->shape, write_define);
	macros_of_config(&source, keep_json(config_to_json(workload, config)), write_define);
	text_add(&source, workload->task->source.text);
	write_file("gemm.cl", source.data);
	return run_ok("sed '%s' gemm.cl | oclgrind --data-races --uniform-writes ./host %zu %zu "
		      "%zu %zu %zu %zu %zu %zu %zu",
		      edit, 4 * plan.arguments[0].count, 4 * plan.arguments[1].count,
		      4 * plan.arguments[workload->task->arg_count - 1].count, launch->global[0],
		      launch->global[1], launch->global[2], launch->local[0], launch->local[1],
		      launch->local[2])
		.err;
}

static void our_gemm_has_no_overruns_or_races(STATE)
{
	static const char *const shapes[] = {
		"m=19 n=37 k=11",
		"m=33 n=9 k=17 trans_a=1 batch=2",
		"m=5 n=70 k=33 trans_b=1",
		"m=32 n=32 k=16",
		"m=1 n=1 k=1",
	};
	static const char *const targets[] = { "opencl -max_threads_per_block=64",
					       "opencl -keys=opencl,cpu -vector_bytes=32" };
	const struct cancel_token cancel = { .deadline = INFINITY };
	struct random random = { 5 };
	autotask *task = NULL;
	struct workload *workload;
	struct config config;
	struct space space;

	if (access(OCLGRIND_ICD, F_OK) < 0)
		skip();
	write_file("host.c", host_program);
	run_ok("cc host.c -o host -lOpenCL");
	assert_ok(task_load(source_path("kernels/gemm/opencl.json"), &task, &test_error));
	for (size_t i = 0; i < 30; i++) {
		workload = workload_of(task, shapes[i % ARRAY_SIZE(shapes)],
				       targets[i % ARRAY_SIZE(targets)]);
		space_init(&space, workload, &cancel, &test_error);
		assert_ok(i < 10 ? workload_default(workload, &config, &test_error)
				 : space_draw(&space, &random, SIZE_MAX, &config));
		assert_string_equal(complaints_about(workload, &config, ""), "");
	}

	workload = workload_of(task, shapes[0], targets[0]);
	assert_ok(workload_default(workload, &config, &test_error));
	assert_contains(complaints_about(workload, &config, "/barrier(/d"), "data race");
	assert_contains(complaints_about(workload, &config, "s/inside ?/1 ?/"), "Invalid read");
}

static void gemm_tunes_on_both_platforms(STATE)
{
	use_both_platforms();
	for (int i = 0; i < 2; i++) {
		json_t *job = run_ok("autotune tune gemm m=17 n=18 k=9 --device opencl:%d --trials "
				     "4 --json",
				     i)
				      .json;

		assert_string_equal(statuses_of(job), "ok ok ok ok");
		assert_contains(run_ok("autotune get gemm m=17 n=18 k=9 --device opencl:%d "
				       "--require exact --format source",
				       i)
					.out,
				"kernel");
	}
	assert_string_equal(
		string_at(run_ok("autotune get gemm m=17 n=18 k=9 --json").json, "match"),
		"default");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(devices_are_listed_with_their_real_limits),
		TEST(a_device_keeps_its_records_when_its_index_changes),
		TEST(with_no_platform_everything_else_works),
		TEST(a_reload_that_offers_another_device_changes_remembered_answers),
		TEST(pocl_is_found_without_a_home_directory),
		TEST(a_driver_that_crashes_costs_only_its_back_end),
		TEST(tophubs_names_are_derived_and_twins_told_apart),
		TEST(the_flush_covers_a_last_level_that_the_driver_hides),
		TEST(an_empty_name_for_pocls_cache_counts_as_none),
		TEST(limits_drop_a_config_where_known_and_fail_its_launch_otherwise),
		TEST(a_local_argument_counts_against_the_limit),
		TEST(a_compile_failure_keeps_the_build_log),
		TEST(several_launches_scratch_and_preparation_work_together),
		TEST(devices_tune_side_by_side_but_take_turns_on_shared_cores),
		TEST(our_gemm_has_no_overruns_or_races),
		TEST(gemm_tunes_on_both_platforms),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
