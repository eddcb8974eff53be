/* T1 task files, in Kernel Tuner's dialect and in KTT's. */
#include "base/file.h"
#include "task/load/load.h"
#include "task/workload/launch.h"
#include "tests/support/harness.h"

#define ONE_PARAM "'TuningParameters': [{'Name': 'P', 'Type': 'int', 'Values': '[1, 2]'}]"
#define VECTOR "'Type': 'float', 'MemoryType': 'Vector'"

/* @kernel may replace the fields of a C kernel f() in k.c. */
static json_t *document_of(const char *space, const char *kernel)
{
	json_t *document = parse(format(
		"{'General': {'Novel': null}, 'ConfigurationSpace': {%s}, 'KernelSpecification': "
		"{'Language': 'C', 'KernelName': 'f', 'KernelFile': 'k.c', 'Stream': null}}",
		space));

	json_object_update(at(document, "KernelSpecification"), parse(format("{%s}", kernel)));
	return document;
}

static void write_t1(const char *space, const char *kernel, const char *source)
{
	write_file("t.json", dump(document_of(space, kernel)));
	write_file("k.c", source);
}

static void release_task(void *task)
{
	task_free(task);
}

static struct task *load(const char *path)
{
	struct task *task;

	assert_ok(task_load(path, &task, &test_error));
	return keep_until_end(task, release_task);
}

static json_t *tune_all(void)
{
	return run_ok("autotune tune t.json --strategy exhaustive --cache warm --json").json;
}

static void use_opencl(void)
{
#ifndef HAVE_OPENCL
	skip();
#endif
	if (access(POCL_ICD, F_OK) < 0)
		skip();
}

static void real_spaces_have_their_known_sizes(STATE)
{
	static const struct {
		const char *file, *name;
		int64_t legal;
		bool has_default;
		const char *obstacle;
	} cases[] = {
		{ "convolution_milo", "convolution_kernel", 4362, true, "convolution_milo.cu" },
		{ "dedispersion_milo", "dedispersion_kernel", 11130, false, "dedispersion.cu.hip" },
		{ "gemm_milo", "Xgemm", 116928, true, "'block_size_x' is not declared" },
		{ "hotspot_milo", "calculate_temp", 82984, false, "hotspot_milo.cu" },
		{ "ktt_coulomb2d", "directCoulombSum", 14784, false, "CoulombSum2d.cl" },
		{ "ktt_gemm", "gemm_fast", 5788, false, "ClTuneGemm.cu" },
		{ "ktt_tutorial", "vectorAddition", 4, false, "ArgumentData.bin" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *path = corpus_path(format("t1/%s.json", cases[i].file));
		json_t *space = run_ok("autotune space '%s' --json", path).json;

		assert_string_equal(string_at(space, "task"), cases[i].name);
		assert_int_equal(integer_at(space, "legal"), cases[i].legal);
		assert_int_equal(load(path)->has_default, cases[i].has_default);
		assert_contains(run_expecting(2, "autotune tune '%s'", path).err,
				cases[i].obstacle);
	}
}

/* The output is right only if every input is as the file says. Each FAULT trips another check. */
static void a_c_kernel_gets_every_kind_of_fill_and_is_checked(STATE)
{
	const int16_t raw[] = { 3, -1, 4, -1, 5, -9 };
	json_t *job;

	write_t1("'TuningParameters': [{'Name': 'FAULT', 'Values': 'range(4)', 'Default': 0},"
		 "{'Name': 'PAD', 'Values': '[2]'}]",
		 "'ProblemSize': [6], 'CompilerOptions': ['', '-DA=1 -DB=2', '-I', 'inc'],"
		 "'Arguments': ["
		 "{'Type': 'int32', 'MemoryType': 'Scalar', 'FillValue': 6.0},"
		 "{'Type': 'double', 'MemoryType': 'Symbol', 'FillValue': 0.5},"
		 "{" VECTOR
		 ", 'Size': 'ProblemSize[0] * max(FAULT) * PAD', 'AccessType': 'ReadOnly',"
		 " 'FillType': 'Random', 'FillValue': 40},"
		 "{'Type': 'float2', 'MemoryType': 'Vector', 'Size': 3, 'AccessType': 'ReadOnly',"
		 " 'FillType': 'Generator', 'DataSource': 'i * i'},"
		 "{'Type': 'int16', 'MemoryType': 'Vector', 'AccessType': 'ReadOnly',"
		 " 'FillType': 'BinaryRaw', 'DataSource': 'raw.bin'},"
		 "{'Name': 'y', " VECTOR ", 'Size': 6, 'AccessType': 'WriteOnly',"
		 " 'FillType': 'Constant', 'FillValue': 7}],"
		 "'ReferenceArguments': [{'TargetName': 'y', 'FillType': 'Generator',"
		 " 'DataSource': '10 + i * i / 2 + [3, -1, 4, -1, 5, -9][i]'}]",
		 "#include \"sum.h\"\n"
		 "void f(int n, double half, float *random, float *squares, short *raw, float *y)\n"
		 "{\n"
		 "	float most = 0;\n"
		 "	for (int i = 0; i < 36; i++)\n"
		 "		most = random[i] < 0 ? 99 : random[i] > most ? random[i] : most;\n"
		 "	for (int i = FAULT == 1; i < n + (FAULT == 2) && most > 20 && most < 40; "
		 "i++)\n"
		 "		y[i] += SUM * kernel_tuner + half * squares[i] + raw[i];\n"
		 "	squares[0] += FAULT == 3;\n"
		 "}\n");
	write_file("inc/sum.h", "#define SUM (A + B)\n");
	assert_ok(file_write("raw.bin", raw, sizeof(raw), &test_error));
	job = tune_all();
	assert_string_equal(statuses_of(job), "ok wrong wrong wrong");
	assert_contains(dump(job), "y[0] is 7, but should be 13");
	assert_json(at(run_ok("autotune get t.json --require exact --json").json, "config"),
		    "{'FAULT': 0, 'PAD': 2}");
	run_ok("autotune get f --format source -o f.c && cc -DA=1 -DB=2 -c f.c");
	run_ok("autotune bench t.json --cache warm && autotune explain t.json && autotune lock "
	       "t.json");

	/* Without the files that it was tuned with, the record still answers. */
	run_ok("rm k.c raw.bin");
	assert_json(at(run_ok("autotune get t.json --require model --json").json, "stale"),
		    "['source']");
}

/*
 * The first config errs by 0.5 in each of 4 elements of 100, the next by 0.05, the last not at all.
 */
static void references_hold_the_default_too_by_their_own_method(STATE)
{
	static const char *const cases[][2] = {
		{ "'ValidationThreshold': 0.1", "wrong ok ok" },
		{ "'ValidationThreshold': 0.1, 'ValidationMethod': 'AbsoluteDifference'",
		  "wrong wrong ok" },
		{ "'ValidationThreshold': 0.003, 'ValidationMethod': "
		  "'SideBySideRelativeComparison'",
		  "wrong ok ok" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		write_t1("'TuningParameters': [{'Name': 'OFF', 'Values': '[0.5, 0.05, 0]', "
			 "'Default': 0.5}]",
			 format("'Arguments': [{'Name': 'y', " VECTOR
				", 'Size': 4, 'AccessType': 'WriteOnly'}],"
				"'ReferenceArguments': [{'TargetName': 'y', 'FillType': 'Constant',"
				" 'FillValue': 100, %s}]",
				cases[i][0]),
			 "void f(float *y) { for (int i = 0; i < 4; i++) y[i] = 100 + OFF; }");
		assert_string_equal(statuses_of(tune_all()), cases[i][1]);
	}
}

static void kernel_tuners_dialect_tunes_on_opencl(STATE)
{
	use_opencl();
	write_t1("'TuningParameters': [{'Name': 'block_size_x', 'Values': '[16]', 'Default': 16},"
		 "{'Name': 'tile', 'Values': '[1, 3, 2]', 'Default': 1}]",
		 "'Language': 'OpenCL', 'ProblemSize': [100, 3], 'GridDivX': ['block_size_x', "
		 "'tile'],"
		 "'GlobalSize': {'X': '1'}, 'LocalSize': {'X': 'block_size_x'}, 'Arguments': ["
		 "{'Name': 'y', " VECTOR ", 'Size': 'ProblemSize[0] * ProblemSize[1]', 'Output': 1,"
		 " 'AccessType': 'WriteOnly', 'FillType': 'Constant', 'FillValue': 0.0},"
		 "{" VECTOR
		 ", 'Size': 'max(tile)', 'AccessType': 'ReadOnly', 'MemType': 'Constant',"
		 " 'FillType': 'Generator', 'DataSource': 'i'}],"
		 "'ReferenceArguments': [{'TargetName': 'y', 'FillType': 'Generator', "
		 "'DataSource': 'i + 2'}]",
		 "kernel void f(global float *y, constant float *c) {\n"
		 "	int row = get_global_id(1) * 100 * block_size_y, x = get_global_id(0) * "
		 "tile;\n"
		 "	for (int i = x; i < min(x + tile, 100); i++)\n"
		 "		y[row + i] = row + i + c[2] + (tile == 2 && i == 99);\n"
		 "}\n");
	assert_string_equal(statuses_of(tune_all()), "ok ok wrong");
}

static void ktts_dialect_tunes_on_opencl(STATE)
{
	use_opencl();
	write_t1("'TuningParameters': [{'Name': 'GROUP', 'Type': 'uint', 'Values': '[8, 16, 4]'}]",
		 "'Language': 'OpenCL', 'GlobalSizeType': 'CUDA', 'GlobalSize': {'X': '64 // "
		 "GROUP'},"
		 "'LocalSize': {'X': 'GROUP'}, 'CompilerOptions': ['-DMIRROR=(GROUP-1)'], "
		 "'Arguments': ["
		 "{'Name': 'y', 'Type': 'int32', 'MemoryType': 'Vector', 'Size': 64,"
		 " 'FillType': 'Generator', 'DataSource': 'i'},"
		 "{'Type': 'int32', 'MemoryType': 'Local', 'Size': 'GROUP'}],"
		 "'ReferenceArguments': [{'TargetName': 'y', 'FillType': 'Generator',"
		 " 'DataSource': 'i ^ 15', 'ValidationThreshold': 99}]",
		 "kernel void f(global int *y, local int *shared) {\n"
		 "	shared[get_local_id(0)] = y[get_global_id(0)];\n"
		 "	barrier(CLK_LOCAL_MEM_FENCE);\n"
		 "	y[get_global_id(0)] = shared[MIRROR - get_local_id(0)];\n"
		 "}\n");
	assert_string_equal(statuses_of(tune_all()), "wrong ok wrong");
}

#define SUM_OF_GROUP                                                             \
	"static void add_up(local float *room, float own, global float *to) {\n" \
	"	room[get_local_id(0)] = own; barrier(CLK_LOCAL_MEM_FENCE);\n"          \
	"	for (int i = 1; get_local_id(0) == 0 && i < get_local_size(0); i++)\n" \
	"		own += room[i];\n"                                                    \
	"	if (get_local_id(0) == 0) to[get_group_id(0)] = own; }\n"
#define COUNT_AND_INPUT                                                              \
	"{'Name': 'n', 'Type': 'int32', 'MemoryType': 'Scalar', 'FillValue': 1000}," \
	"{'Name': 'x', " VECTOR ", 'Size': 1000, 'FillType': 'Random', 'FillValue': 1}"

/* As in Kernel Tuner's reduction, each config leaves other partial sums. */
static void a_reduction_by_blocks_tunes_with_a_verify(STATE)
{
	static const char *const sizes[] = { "max(blocks)", "blocks" };

	use_opencl();
	write_file("v.c",
		   "int v(int n, const float *x, const float *sums) { double left = 0;\n"
		   "	for (int i = 0; i < n; i++) left += x[i] - (i < blocks ? sums[i] : 0);\n"
		   "	return left * left > 1e-4; }\n");
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		write_t1(
			"'TuningParameters': [{'Name': 'block_size_x', 'Values': '[8]'},"
			"{'Name': 'blocks', 'Values': '[1, 5, 3]'}]",
			format("'Language': 'OpenCL', 'ProblemSize': ['blocks'], 'GridDivX': ['1'],"
			       "'verify': {'source': 'v.c', 'entry': 'v'}, 'Arguments': "
			       "[" COUNT_AND_INPUT ", {'Name': 'sums', " VECTOR
			       ", 'Size': '%s', 'FillValue': 0}]",
			       sizes[i]),
			SUM_OF_GROUP
			"kernel void f(int n, global float *x, global float *sums) {\n"
			"	local float room[block_size_x]; float own = 0;\n"
			"	for (int i = 0; i < n / get_global_size(0); i++)\n"
			"		own += x[i * get_global_size(0) + get_global_id(0)];\n"
			"	add_up(room, own, sums); }\n");
		assert_string_equal(statuses_of(tune_all()), "ok ok wrong");
	}
	run_ok("rm v.c && autotune space t.json");
	assert_contains(run_expecting(2, "autotune tune t.json").err, "v.c");
}

/* As in CLBlast's dot product, a second kernel with other arguments adds up the first one's sums.
 */
static void a_reduction_in_two_launches_tunes_with_scratch_space(STATE)
{
	use_opencl();
	write_file("host.c",
		   "void start(int n, float *x, float *sums, float *y) { x[n - 1] = 1e4f; }\n"
		   "void plain(int n, float *x, float *sums, float *y) {\n"
		   "	*y = x[n - 1] == 1e4f ? 0 : -1e4f;\n"
		   "	for (int i = 0; i < n; i++) *y += x[i]; }\n");
	write_t1(
		"'TuningParameters': [{'Name': 'LAST', 'Values': '[4, 3, 8]'}]",
		"'Language': 'OpenCL', 'GlobalSize': {'X': 'LAST'}, 'LocalSize': {'X': 'LAST'},"
		"'init': {'source': 'host.c', 'entry': 'start'},"
		"'reference': {'source': 'host.c', 'entry': 'plain'},"
		"'before': [{'entry': 'spread', 'args': ['n', 'x', 'sums'], 'global': ['8 * LAST'],"
		" 'local': [8]}], 'entry_args': ['sums', 'y'], 'Arguments': [" COUNT_AND_INPUT
		", {'Name': 'sums', " VECTOR ", 'Size': 'LAST', 'access': 'scratch'},"
		"{'Name': 'y', " VECTOR ", 'Size': 1, 'AccessType': 'WriteOnly'}]",
		SUM_OF_GROUP
		"kernel void spread(int n, global float *x, global float *sums) {\n"
		"	local float room[8]; float own = 0;\n"
		"	for (int i = get_global_id(0); i < n; i += 8 * (LAST + LAST % 2)) own += "
		"x[i];\n"
		"	add_up(room, own, sums); }\n"
		"kernel void f(global float *sums, global float *y) {\n"
		"	local float room[LAST]; add_up(room, sums[get_local_id(0)], y); }\n");
	assert_string_equal(statuses_of(tune_all()), "ok wrong ok");
}

static void launch_sizes_follow_each_dialect(STATE)
{
	static const char *const cases[][3] = {
		{ "B", "'GlobalSize': {'X': '64 // B', 'Y': 3}, 'LocalSize': {'X': 'B'}",
		  "64 3 1 / 8 1 1" },
		{ "B",
		  "'GlobalSize': {'X': '60 + 4'}, 'LocalSize': {'X': 'B'}, 'GlobalSizeType': "
		  "'OpenCL'",
		  "64 1 1 / 8 1 1" },
		{ "B", "'GlobalSize': {'X': '64'}, 'LocalSize': {'X': 'B'}, 'Language': 'opencl'",
		  "64 1 1 / 8 1 1" },
		{ "B", "'GlobalSize': {'X': '1 + 1'}, 'LocalSize': {'X': 'B - 4'}",
		  "8 1 1 / 4 1 1" },
		{ "block_size_x", "'ProblemSize': [100, 5, 2]", "104 5 2 / 8 1 1" },
		{ "block_size_y", "'ProblemSize': [2, 9], 'GridDivY': []", "512 16 1 / 256 8 1" },
		{ "B", "'ProblemSize': 100, 'LocalSize': {'X': 'B'}", "104 1 1 / 8 1 1" },
		{ "B",
		  "'ProblemSize': [1, 1, '10 * B'], 'LocalSize': {'X': 4}, 'GridDivZ': ['B - 1', "
		  "2]",
		  "4 1 6 / 4 1 1" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		json_t *document = document_of(
			format("'TuningParameters': [{'Name': '%s', 'Values': [8]}]", cases[i][0]),
			cases[i][1]);
		autotask *task = NULL;
		struct value slots[SLOT_COUNT];
		struct launch l;

		if (!strstr(cases[i][1], "Language"))
			json_string_set(at(document, "KernelSpecification.Language"), "CUDA");
		assert_ok(task_parse(document, &task, &test_error));
		workload_bind(workload_of(task, "", task->backend), &(struct config){ 0 }, slots);
		assert_ok(launch_evaluate(&task->launches[0], slots, &l, &test_error));
		assert_string_equal(format("%zu %zu %zu / %zu %zu %zu", l.global[0], l.global[1],
					   l.global[2], l.local[0], l.local[1], l.local[2]),
				    cases[i][2]);
	}
}

static void only_a_whole_legal_default_is_kept(STATE)
{
	static const char *const cases[][2] = {
		{ "2", "2" },  { "[2]", "2" }, { "'2'", "2" },
		{ "3", NULL }, { "4", NULL },  { "null", NULL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		write_t1(
			format("'TuningParameters': [{'Name': 'P', 'Values': '[1, 2, 4]', "
			       "'Default': %s},"
			       "{'Name': 'Q', 'Values': '[true]'}, {'Name': 'T', 'Values': '[`a`, "
			       "`b`]', 'Default': 'b'}],"
			       "'Conditions': [{'Expression': 'P < 4 and Q', 'Parameters': ['T']}]",
			       cases[i][0]),
			"", "");
		if (cases[i][1])
			assert_json(at(run_ok("autotune get t.json --json").json, "config"),
				    format("{'P': %s, 'Q': true, 'T': 'b'}", cases[i][1]));
		else
			assert_contains(run_expecting(3, "autotune get t.json").err, "no default");
	}
}

static void the_kernels_name_is_made_valid(STATE)
{
	write_t1(ONE_PARAM, "'KernelName': 'ns::add<float>'", "");
	assert_string_equal(load("t.json")->name, "ns__add_float_");
	write_t1(ONE_PARAM, "'KernelName': 'gemm', 'Arguments': [{" VECTOR ", 'Size': 1}]",
		 "void gemm(float *y) { *y = 1; }");
	assert_string_equal(string_at(tune_all(), "task"), "gemm-t1");
}

static void a_faulty_space_is_refused_by_place_and_cause(STATE)
{
	static const char *const cases[][3] = {
		{ "", "", "ConfigurationSpace: \"TuningParameters\" is missing" },
		{ "'TuningParameters': [3]", "", "TuningParameters[0] (): expected a JSON object" },
		{ "'TuningParameters': [{'Name': 'P', 'Values': '[1,'}]", "",
		  "TuningParameters[0] (P): Values" },
		{ "'TuningParameters': [{'Name': 'P', 'Values': '[]'}]", "",
		  "not a list of values" },
		{ "'TuningParameters': [{'Name': 'P', 'Values': [1]}, {'Name': 'P', 'Values': "
		  "[2]}]",
		  "", "already taken" },
		{ ONE_PARAM ", 'Conditions': [{'Expression': 'Z > 1'}]", "",
		  "Conditions[0]: in 'Z > 1': 'Z' is not declared" },
		{ ONE_PARAM, "'Language': 'Vulkan'", "Language: 'Vulkan'" },
		{ ONE_PARAM, "'KernelName': ''", "\"KernelName\" is empty" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		write_t1(cases[i][0], cases[i][1], "");
		assert_contains(run_expecting(2, "autotune space t.json").err, cases[i][2]);
	}
}

#define WITH_Y(fields) "'Arguments': [{'Name': 'y', " VECTOR ", " fields "}]"
#define REFERENCE(fields) WITH_Y("'Size': 4") ", 'ReferenceArguments': [{" fields "}]"

static void a_kernel_that_cannot_run_still_has_its_space(STATE)
{
	static const char *const cases[][2] = {
		{ "'KernelFile': 'gone.c'", "KernelFile: cannot read gone.c" },
		{ "'KernelFile': null", "KernelFile: it names no file" },
		{ "'KernelName': 'f<1>'", "KernelName: 'f<1>'" },
		{ "'CompilerOptions': [1]", "CompilerOptions[0]" },
		{ "'ProblemSize': ['n']", "ProblemSize[0]: in 'n'" },
		{ "'Language': 'OpenCL'", "\"GlobalSize\" is missing" },
		{ "'Language': 'OpenCL', 'GlobalSize': {'X': 4}, 'LocalSize': {'X': 'Z'}",
		  "LocalSize: X: in 'Z'" },
		{ "'Language': 'CUDA', 'ProblemSize': 1, 'Arguments': [{'Name': 'a;', " VECTOR
		  ", 'Size': 1, 'MemType': 'Constant'}]",
		  "is not that of a variable to copy it to" },
		{ "'Arguments': [{'Type': 'flot', 'MemoryType': 'Scalar'}]",
		  "Arguments[0] (arg0): Type: 'flot'" },
		{ "'Arguments': [{'Type': 'float', 'MemoryType': 'Scalar'}]",
		  "FillValue: expected a number" },
		{ WITH_Y("'Size': 0"), "Size: a buffer cannot have 0 elements" },
		{ WITH_Y("'Size': 'P + 1'"), "max(PARAMETER)" },
		{ WITH_Y("'Size': 4, 'AccessType': 'Both'"), "AccessType: 'Both'" },
		{ WITH_Y("'Size': 4, 'FillType': 'BinaryHDF'"), "FillType: 'BinaryHDF'" },
		{ WITH_Y("'FillType': 'BinaryRaw', 'DataSource': 'gone.bin'"),
		  "cannot read gone.bin" },
		{ WITH_Y("'Size': 4, 'FillType': 'Generator', 'DataSource': 'i * P'"),
		  "same for every config" },
		{ REFERENCE("'TargetName': 'z'"), "no argument is called 'z'" },
		{ REFERENCE("'TargetName': 'y', 'FillType': 'Random'"),
		  "ReferenceArguments[0]: FillType: 'Random'" },
		{ REFERENCE("'TargetName': 'y', 'FillType': 'BinaryRaw', 'DataSource': 'k.c'"),
		  "expect: file: it has 1 bytes, but the buffer has 16" },
		{ REFERENCE("'TargetName': 'y', 'FillType': 'Generator', 'DataSource': '1 / i'"),
		  "the expected content of y: element 0" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		write_t1(ONE_PARAM, cases[i][0], "\n");
		assert_int_equal(integer_at(run_ok("autotune space t.json --json").json, "legal"),
				 2);
		assert_contains(run_expecting(2, "autotune tune t.json").err, cases[i][1]);
	}
	write_t1(ONE_PARAM, "'KernelFile': 'gone.c'", "");
	assert_contains(run_expecting(2, "autotune bench t.json").err, "gone.c");
	assert_int_equal(task_check_source(load("t.json"), &test_error), ERR_INPUT);
	assert_contains(test_error.message, "gone.c");
}

static void the_daemon_takes_a_document_but_opens_none_of_its_files(STATE)
{
	const char *source = "void f(char *y) { *y += 1; }",
		   *path = format("%s/k.c", getenv("HOME"));
	json_t *document = document_of(
		"'TuningParameters': [{'Name': 'P', 'Values': '[1]'}]",
		format("'KernelFile': '%s', 'Arguments': [{'Name': 'y', 'Type': 'int8', "
		       "'MemoryType': 'Vector',"
		       " 'FillType': 'BinaryRaw', 'DataSource': 'y.bin'}], 'ReferenceArguments':"
		       " [{'TargetName': 'y', 'FillType': 'Constant', 'FillValue': 66}]",
		       path));
	struct ran job;

	write_file(path, source);
	start_daemon("--devices cpu");
	job = http("POST", "/v1/jobs", format("{'task': %s}", dump(document)));
	assert_int_equal(job.status, 400);
	assert_contains(job.out, format("lacks the content of '%s'", path));
	assert_contains(job.out, "lacks the content of 'y.bin'");

	json_object_update(
		document,
		parse(format("{'files': {'%s': '%s'}, 'data': {'y.bin': 'QQ=='}}", path, source)));
	job = http("POST", "/v1/jobs", format("{'task': %s}", dump(document)));
	job = run_ok("autotune jobs %d --follow --json", (int)integer_at(job.json, "id"));
	assert_string_equal(statuses_of(job.json), "ok");
	assert_string_equal(
		string_at(http("POST", "/v1/best", format("{'task': %s}", dump(document))).json,
			  "match"),
		"model");
}

static void a_query_leaves_the_data_behind_but_not_its_hash(STATE)
{
	autojson *query = NULL;
	autotask *asked = NULL;
	const struct task *task;

	write_t1(ONE_PARAM, WITH_Y("'FillType': 'BinaryRaw', 'DataSource': 'y.bin'"), "");
	run_ok("head -c 100000 /dev/zero >y.bin");
	task = load("t.json");
	assert_ok(task_to_query(task, &query, &test_error));
	assert_in_range(strlen(dump(query)), 1, 1000);
	assert_ok(task_parse(query, &asked, &test_error));
	assert_true(digest_equal(&asked->identity, &task->identity));
	assert_true(digest_equal(&asked->source_hash, &task->source_hash));
	assert_true(digest_equal(&asked->definition_hash, &task->definition_hash));
	assert_int_equal(task_check_runnable(asked, &test_error), ERR_INPUT);

	run_ok("printf x | dd of=y.bin conv=notrunc");
	assert_false(digest_equal(&load("t.json")->source_hash, &task->source_hash));
}

static json_t *tune_within(const char *budget, const char *options)
{
	json_t *document = document_of(
		"'TuningParameters': [{'Name': 'P', 'Values': 'range(20)', 'Default': 0}], "
		"'Conditions': [{'Expression': 'P < 10'}]",
		"'Arguments': [{" VECTOR ", 'Size': 1, 'AccessType': 'WriteOnly'}]");

	json_object_set(document, "Budget", parse(budget));
	write_file("t.json", dump(document));
	write_file("k.c", "void f(float *y) { *y = 1; }");
	return run("autotune tune t.json --retune --cache warm --json %s", options).json;
}

static void a_budget_is_obeyed_unless_the_job_has_its_own(STATE)
{
	const char *both = "[{'Type': 'ConfigurationCount', 'BudgetValue': 2}, "
			   "{'Type': 'TuningDuration', 'BudgetValue': 600}]";
	const char *unknown = "[{'Type': 'Euros', 'BudgetValue': 5}]";
	json_t *job = tune_within(both, "");

	assert_int_equal(integer_at(job, "tried"), 2);
	assert_true(number_at(job, "limits.budget") == 600);
	job = tune_within(both, "--trials 3");
	assert_int_equal(integer_at(job, "tried"), 3);
	assert_json(at(job, "limits.budget"), "null");
	job = tune_within("[{'Type': 'ConfigurationFraction', 'BudgetValue': 0.3}]", "");
	assert_int_equal(integer_at(job, "tried"), 3);
	assert_int_equal(integer_at(tune_within(unknown, "--trials 1"), "tried"), 1);
	assert_contains(run_expecting(2, "autotune tune t.json").err, "Budget[0]: Type: 'Euros'");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(real_spaces_have_their_known_sizes),
		TEST(a_c_kernel_gets_every_kind_of_fill_and_is_checked),
		TEST(references_hold_the_default_too_by_their_own_method),
		TEST(kernel_tuners_dialect_tunes_on_opencl),
		TEST(ktts_dialect_tunes_on_opencl),
		TEST(a_reduction_by_blocks_tunes_with_a_verify),
		TEST(a_reduction_in_two_launches_tunes_with_scratch_space),
		TEST(launch_sizes_follow_each_dialect),
		TEST(only_a_whole_legal_default_is_kept),
		TEST(the_kernels_name_is_made_valid),
		TEST(a_faulty_space_is_refused_by_place_and_cause),
		TEST(a_kernel_that_cannot_run_still_has_its_space),
		TEST(the_daemon_takes_a_document_but_opens_none_of_its_files),
		TEST(a_query_leaves_the_data_behind_but_not_its_hash),
		TEST(a_budget_is_obeyed_unless_the_job_has_its_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
