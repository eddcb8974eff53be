/* Task files: how they are read, what is refused, and what their hashes cover. */
#include "task/load/load.h"
#include "tests/support/harness.h"

static const char saxpy_fields[] =
	"'shape': {'n': 1024}, 'sizes': ['n'], 'params': {'BLOCK': [64, 256], 'UNROLL': '[2**i for "
	"i in range(2)]'},"
	"'constraints': ['n % BLOCK == 0'], 'default': {'BLOCK': 256, 'UNROLL': 1},"
	"'args': [{'name': 'n', 'type': 'int32', 'value': 'n'}, {'name': 'y', 'type': 'float32', "
	"'size': 'n', 'access': 'readwrite'}]";
static const char saxpy_source[] =
	"void kernel(int n, float *y)\n{\n\twhile (n--)\n\t\ty[n] *= 2;\n}\n";

static struct digest source_hash_of(const char *path)
{
	autotask *task = NULL;

	assert_ok(task_load(path, &task, &test_error));
	return task->source_hash;
}

static void faulty_tasks_are_refused_by_field_and_cause(STATE)
{
	static const char *const cases[][2] = {
		{ "'nmae': 1", "unknown field \"nmae\"" },
		{ "'shape': {'n': 1024}, 'params': {'SHAPE_N': [1]}",
		  "params: SHAPE_N and the dimension n would be one macro" },
		{ "'entry': null", "\"entry\" is missing" },
		{ "'entry': 'f(); int g'", "entry: 'f(); int g' is not a function's name" },
		{ "'name': '../up'", "name: '../up'" },
		{ "'name': 'gemm'", "reserved" },
		{ "'backend': 'metal'", "backend: 'metal'" },
		{ "'source': 'gone.c'", "cannot read gone.c" },
		{ "'reference': {'source': 'gone.c', 'entry': 'f'}",
		  "reference: cannot read gone.c" },
		{ "'params': []", "\"params\" must be an object" },
		{ "'params': {'BLOCK': [], 'UNROLL': [1]}", "params: BLOCK: it has no values" },
		{ "'params': {'BLOCK': 256, 'UNROLL': [1]}",
		  "params: BLOCK: '256' gives a number, not a list" },
		{ "'params': {'BLOCK': [256, 'a\\nb'], 'UNROLL': [1]}", "line break" },
		{ "'params': {'BLOCK': [256], 'UNROLL': '[BLOCK]'}", "uses the parameter BLOCK" },
		{ "'params': {'A B': [1]}", "'A B' is not a name" },
		{ "'params': {'n': [1]}", "'n' is already taken" },
		{ "'constraints': ['BLOCK > 1', 'TILE < 9']",
		  "constraints[1]: in 'TILE < 9': 'TILE' is not declared" },
		{ "'constraints': ['BLOCK >']", "constraints[0]: in 'BLOCK >': expected a value" },
		{ "'constraints': ['BLOCK < `x`']", "cannot order" },
		{ "'constraints': ['BLOCK < 256']",
		  "default: it breaks the constraint 'BLOCK < 256'" },
		{ "'constraints': ['BLOCK < 2'], 'default': null", "no config is legal" },
		{ "'default': {'BLOCK': 256}", "default: it has no value for UNROLL" },
		{ "'default': {'BLOCK': 100, 'UNROLL': 1}", "BLOCK=100 is not among its values" },
		{ "'default': {'BLOCK': 'size', 'UNROLL': 1}", "'size' is not declared" },
		{ "'default': {'BLOCK': 256, 'UNROLL': 1, 'X': 1}", "default: 'X'" },
		{ "'sizes': ['m']", "sizes[0]: 'm' is not in \"shape\"" },
		{ "'shape': {'n': 0}", "above zero" },
		{ "'shape': {'n': 1024, 'N': 1}", "one macro" },
		{ "'requires': ['n < 5']", "requires that n < 5" },
		{ "'tolerance': -1", "negative" },
		{ "'tolerance': '-UNROLL'", "negative" },
		{ "'workspace_bytes': 'BLOCK / 3'", "workspace_bytes: 'BLOCK / 3' gives 85.3" },
		{ "'reproducible': 'ATOMIC'", "reproducible: in 'ATOMIC'" },
		{ "'aliases': {'n': ['n']}", "aliases: n: it needs a name" },
		{ "'aliases': {'size': []}", "aliases: size: it must be a list" },
		{ "'aliases': {'size': ['n', 'm']}", "aliases: size: item 1 is not in" },
		{ "'options': [3]", "options[0]" },
		{ "'global': ['n']", "not for the CPU" },
		{ "'args': [{'name': 'y', 'type': 'float33', 'size': 1, 'access': 'read'}]",
		  "args[0] (y): unknown type 'float33'" },
		{ "'args': [{'name': 'y', 'type': 'int8', 'size': 1, 'access': 'rw'}]", "not rw" },
		{ "'args': [{'name': 'y', 'type': 'int8'}]", "either a \"value\"" },
		{ "'args': [{'name': 'y', 'type': 'int8', 'value': 'n'}]",
		  "int8 cannot hold 1024" },
		{ "'args': [{'name': 'y', 'type': 'float16', 'value': 1}]", "by value" },
		{ "'args': [{'name': 'y', 'type': 'int8', 'size': 'n - 2000', 'access': 'read'}]",
		  "size: 'n - 2000' gives -976" },
		{ "'args': [{'name': 'y', 'type': 'int8', 'size': 'n / 7', 'access': 'read'}]",
		  "not a whole number" },
		{ "'args': [{'name': 'y', 'type': 'int8', 'size': 'n**5', 'access': 'read'}]",
		  "more than any device holds" },
		{ "'args': [{'name': 'y', 'type': 'int8', 'size': 'BLOCK', 'access': 'read'}]",
		  "uses the parameter BLOCK" },
		{ "'args': [{'name': 'y', 'type': 'int8', 'size': 1, 'access': 'read', 'range': "
		  "[5, 5]}]",
		  "range: it is empty" },
		{ "'args': [{'name': 'y', 'type': 'int8', 'size': 1, 'access': 'read', 'range': "
		  "[0, 129]}]",
		  "int8 can hold" },
		{ "'args': [{'name': 'y', 'type': 'float16', 'size': 1, 'access': 'read', 'range': "
		  "[0, 1e6]}]",
		  "float16 cannot hold" },
		{ "'args': [{'name': 'y', 'type': 'int8', 'size': 9, 'access': 'read', 'file': "
		  "'t.c'}]",
		  "the buffer has 9" },
		{ "'args': [{'name': 'y', 'type': 'uint8', 'size': 9, 'access': 'read', 'fill': "
		  "'-i'}]",
		  "element 1" },
		{ "'args': [{'name': 'y', 'type': 'int8', 'value': 1}, {'name': 'y', 'type': "
		  "'int8', 'value': 1}]",
		  "args[1]" },
	};

	start_daemon("--devices cpu");
	write_task("t", saxpy_fields, saxpy_source);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		json_t *task = json_load_file("t.json", 0, NULL);

		json_object_update(task, parse(format("{%s}", cases[i][0])));
		json_dump_file(task, "bad.json", 0);
		json_decref(task);
		assert_contains(run_expecting(2, "autotune tune bad.json").err, cases[i][1]);
	}
	assert_json(run_ok("autotune jobs --json").json, "{'jobs': []}");
	assert_lacks(run_ok("autotune tasks").out, "stored");
}

static void broken_json_is_refused_by_line(STATE)
{
	write_file("cut.json", "{\n  \"name\": \"t\",\n  \"params\": {,\n");
	assert_contains(run_expecting(2, "autotune get cut.json").err,
			"cut.json: line 3, column 14");
	write_file("twice.json", "{\"name\": \"a\",\n\"name\": \"b\"}");
	assert_contains(run_expecting(2, "autotune get twice.json").err, "duplicate");
	write_file("empty.json", "");
	assert_contains(run_expecting(2, "autotune get empty.json").err, "empty.json: line 1");
	write_file("list.json", "[]");
	assert_contains(run_expecting(2, "autotune get list.json").err, "expected a JSON object");
	assert_contains(run_expecting(2, "autotune get gone.json").err,
			"cannot read gone.json: No such file");
}

static void faulty_shapes_are_refused(STATE)
{
	static const char *const cases[][2] = {
		{ "m=4", "no dimension 'm'; it has n" },
		{ "n=0", "above zero, not '0'" },
		{ "n=-1", "not '-1'" },
		{ "n=1.5", "not '1.5'" },
		{ "n=big", "not 'big'" },
		{ "n=", "not ''" },
		{ "n", "'n' is not NAME=VALUE" },
		{ "=4", "'=4' is not NAME=VALUE" },
		{ "n=64 n=128", "given twice" },
		{ "n=99999999999999999999", "whole number" },
	};

	write_task("t", saxpy_fields, saxpy_source);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_contains(run_expecting(2, "autotune tune t.json %s", cases[i][0]).err,
				cases[i][1]);
		assert_contains(
			run_expecting(2, "autotune get t.json --socket none %s", cases[i][0]).err,
			cases[i][1]);
	}
	assert_contains(run_expecting(2, "autotune tune t.json n=100").err,
			"breaks the constraint 'n % BLOCK == 0'");
}

static void any_editors_file_is_the_same_task(STATE)
{
	static const char *const conversions[] = {
		"sed 's/$/\\r/'",
		"tr '\\n' '\\r'",
		"(printf '\\357\\273\\277'; cat)",
	};
	struct digest clean, other;

	write_task("t", saxpy_fields, saxpy_source);
	clean = source_hash_of("t.json");
	run_ok("mkdir 'a folder'");
	for (size_t i = 0; i < ARRAY_SIZE(conversions); i++) {
		run_ok("for f in t.json t.c; do cat $f | %s > \"a folder/$f\"; done",
		       conversions[i]);
		other = source_hash_of("a folder/t.json");
		expect(digest_equal(&clean, &other), "%s changes the task", conversions[i]);
	}
	write_file("a folder/t.c", format("/* caf\xe9, in Latin-1 */\n%s", saxpy_source));
	assert_string_equal(statuses_of(run_ok("autotune tune 'a folder/t.json' --trials 1 --json "
					       "--store 'a store'")
						.json),
			    "ok");
}

static void another_encoding_is_refused_by_name(STATE)
{
	static const char *const cases[][2] = {
		{ "iconv -t UTF-16 t.json > other.json", "other.json holds a NUL byte, as UTF-16" },
		{ "iconv -t UTF-16BE t.c > wide.c; sed 's/t[.]c/wide.c/' t.json > other.json",
		  "wide.c holds a NUL byte, as UTF-16" },
		{ "printf '{\\n\"description\": \"caf\\351\"}' > other.json",
		  "line 2, column 19: not valid JSON: unable to decode byte 0xe9" },
	};

	write_task("t", saxpy_fields, saxpy_source);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *message;

		run_ok("%s", cases[i][0]);
		message = run_expecting(2, "autotune get other.json").err;
		assert_contains(message, cases[i][1]);
		assert_contains(message, "UTF-8");
	}
}

/* Trials are stored under this hash. */
static void the_hash_of_a_latin_1_source_is_fixed(STATE)
{
	struct digest hash;

	write_task("t", saxpy_fields, format("/* caf\xe9 \xf4\x8f\xbf\xa9 */\r\n%s", saxpy_source));
	hash = source_hash_of("t.json");
	assert_string_equal(digest_hex(&hash).string, "c5dd6980d991f7cad52ca74392c94b52");
}

static void headers_travel_with_the_source(STATE)
{
	struct digest before, after;
	json_t *job;

	write_task(
		"t",
		"'params': {'P': [0, 1]}, 'include_dirs': ['lib'], 'args': [{'name': 'y', 'type': "
		"'int32', 'size': 1, 'access': 'write', 'expect': {'fill': [6]}}]",
		"#include \"stdlib.h\"\n#include \"sub/a.h\"\n #  include \"once.h\" // again\n"
		"/*\n#include \"broken.h\"\n*/\nvoid kernel(int *y) { *y = abs(A + B + once); }\n"
		"#if P\n#error line nine\n#endif\n");
	write_file("sub/a.h",
		   "#ifndef A\n#define A 1\n#include \"b.h\"\n#include \"once.h\"\n#endif");
	write_file("sub/b.h", "#include \"a.h\"\n#define B 2\n");
	write_file("lib/once.h", "#pragma once\nstatic int once = 3;\n");
	write_file("broken.h", "*/ not C");
	job = run_ok("autotune tune t.json --strategy exhaustive --json").json;
	assert_string_equal(statuses_of(job), "ok compile");
	assert_contains(string_at(job, "trials.1.reason"), "t.c:9:2: error: #error line nine");

	before = source_hash_of("t.json");
	write_file("sub/b.h", "#define B (1 + 1)\n");
	after = source_hash_of("t.json");
	assert_false(digest_equal(&before, &after));
}

static void hashes_cover_what_they_should(STATE)
{
	static const struct {
		const char *change;
		bool same_identity, same_source;
	} cases[] = {
		{ "'params': {'P': [1, 2, 3]}", true, true },
		{ "'constraints': ['P > 0'], 'description': 'x', 'shape': "
		  "{'n': 9}",
		  true, true },
		{ "'workspace_bytes': 8, 'reproducible': false, 'aliases': {'a': ['n']}", true,
		  true },
		{ "'params': {'Q': [1]}", true, false },
		{ "'files': {'t.c': 'other'}", true, false },
		{ "'options': ['-O3']", true, false },
		{ "'default': {'P': 2}", true, false },
		{ "'tolerance': 0.5", true, false },
		{ "'args': [{'name': 'x', 'type': 'int8', 'size': 2, 'access': 'read'}]", true,
		  false },
		{ "'args': [{'name': 'x', 'type': 'int16', 'size': 1, 'access': 'read'}]", false,
		  false },
		{ "'name': 'u'", false, false },
	};
	const char *fields = "'shape': {'n': 1}, 'params': {'P': [1, 2]}, 'args': [{'name': 'x', "
			     "'type': 'int8', 'size': 1, 'access': 'read'}]";
	const struct task *base = task_of(fields);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		json_t *definition = definition_of(fields);
		autotask *changed = NULL;

		json_object_update(definition, parse(format("{%s}", cases[i].change)));
		assert_ok(task_parse(definition, &changed, &test_error));
		expect(digest_equal(&base->identity, &changed->identity) == cases[i].same_identity,
		       "identity: %s", cases[i].change);
		expect(digest_equal(&base->source_hash, &changed->source_hash) ==
			       cases[i].same_source,
		       "source: %s", cases[i].change);
	}
}

static void values_and_defaults_follow_shape_and_device(STATE)
{
	const struct task *task =
		task_of("'shape': {'n': 8}, 'let': {'lanes': 'device.vector_bytes // 4'},"
			"'params': {'W': '[1, min(n, 4), min(n, lanes)]', 'T': ['n', 'unsigned "
			"int']}, 'default': {'W': 'min(n, lanes)', 'T': 'n'}");
	const struct workload *wide = workload_of(task, "n=100", "llvm -mcpu=skylake-avx512");
	struct config config;
	autojson *json = NULL;

	assert_ok(workload_default(wide, &config, &test_error));
	json = config_to_json(wide, &config);
	assert_json(json, "{'W': 16, 'T': 'n'}");
	assert_int_equal(workload_of(task, "n=3", "llvm")->values[0].count, 2);
}

#define ARG_Y(fields) "'args': [{'name': 'y', 'type': 'int8', 'size': 1, " fields "}]"

static void faulty_checks_and_hashes_are_refused(STATE)
{
	static const char *const cases[][2] = {
		{ ARG_Y("'access': 'write', 'expect': {}"), "expect: give either" },
		{ ARG_Y("'access': 'read', 'expect': {'fill': 1}"),
		  "expect: the argument is no output" },
		{ ARG_Y("'access': 'write', 'expect': {'file': 'gone.bin'}"),
		  "cannot read gone.bin" },
		{ ARG_Y("'access': 'write', 'error': 'mean'"), "error: 'mean'" },
		{ ARG_Y("'access': 'write', 'local': true"), "can be local" },
		{ ARG_Y("'access': 'write', 'when': true"), "an output is always there" },
		{ "'source_hash': '00'", "only a task with" },
		{ "'source_hash': '00', 'cannot_run': 'no'", "32 hexadecimal digits" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		write_task("t", cases[i][0], "");
		assert_contains(run_expecting(2, "autotune tune t.json").err, cases[i][1]);
	}
}

static void an_alias_sets_the_dimensions_that_are_not_named(STATE)
{
	const struct task *task = task_of("'shape': {'h': 1, 'w': 1, 'c': 1}, 'aliases': {'size': "
					  "['h', 'w'], 'all': ['w', 'c']}");
	static const char *const cases[][2] = {
		{ "size=5", "{'h': 5, 'w': 5, 'c': 1}" },
		{ "size=5,w=7", "{'h': 5, 'w': 7, 'c': 1}" },
		{ "w=7,size=5", "{'h': 5, 'w': 7, 'c': 1}" },
	};
	static const char *const faults[][2] = {
		{ "size=5,size=6", "size is given twice" },
		{ "size=5,all=6", "all is given twice" },
		{ "size=big", "size must be" },
		{ "side=5", "it has h, w, c, size, all" },
	};
	struct shape shape;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_json(
			keep_json(shape_to_json(&workload_of(task, cases[i][0], "llvm")->shape)),
			cases[i][1]);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		shape_init(&shape, task);
		assert_int_equal(shape_read_pairs(&shape, format("%s", faults[i][0]), &test_error),
				 ERR_INPUT);
		assert_contains(test_error.message, faults[i][1]);
	}
}

static size_t allocations_left;

static void *malloc_failing_once(size_t size)
{
	return allocations_left-- == 0 ? NULL : malloc(size);
}

/* The library does not exit when memory runs out, so it must not go on with part of a task. */
static void a_failed_allocation_never_gives_another_task(STATE)
{
	json_t *document = parse(
		"{'ConfigurationSpace': {'TuningParameters': [{'Name': 'P', 'Values': '[1, 2]', "
		"'Default': 2}], 'Conditions': [{'Expression': 'P > 0'}]}, "
		"'KernelSpecification': {'Language': 'CUDA', 'KernelName': 'f', 'KernelFile': "
		"'k.cu', 'ProblemSize': [8], 'CompilerOptions': ['-I inc'], 'Arguments': ["
		"{'Name': 'y', 'Type': 'float', 'MemoryType': 'Vector', 'Size': 8}, "
		"{'Type': 'float', 'MemoryType': 'Local', 'Size': 'P'}, {'Type': 'faulty'}], "
		"'ReferenceArguments': [{'TargetName': 'y', 'FillValue': 1}]}, "
		"'Budget': {'Type': 'ConfigurationCount', 'BudgetValue': 1}, "
		"'files': {'k.cu': 'code', 'other.h': ''}}");
	autotask *whole = NULL;
	json_malloc_t usual_malloc;
	json_free_t usual_free;
	bool has_failed = true;

	assert_ok(task_parse(document, &whole, &test_error));
	json_get_alloc_funcs(&usual_malloc, &usual_free);
	for (size_t granted = 0; has_failed; granted++) {
		autotask *task = NULL;
		int status;

		allocations_left = granted;
		json_set_alloc_funcs(malloc_failing_once, free);
		status = task_parse(document, &task, &test_error);
		json_set_alloc_funcs(usual_malloc, usual_free);
		has_failed = allocations_left > granted;
		assert_true(has_failed || granted > 0);
		if (status < 0)
			assert_contains(test_error.message, "out of memory");
		else
			expect(digest_equal(&task->definition_hash, &whole->definition_hash),
			       "the failure of allocation %zu went unnoticed", granted);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(faulty_tasks_are_refused_by_field_and_cause),
		TEST(faulty_checks_and_hashes_are_refused),
		TEST(broken_json_is_refused_by_line),
		TEST(faulty_shapes_are_refused),
		TEST(an_alias_sets_the_dimensions_that_are_not_named),
		TEST(any_editors_file_is_the_same_task),
		TEST(another_encoding_is_refused_by_name),
		TEST(the_hash_of_a_latin_1_source_is_fixed),
		TEST(headers_travel_with_the_source),
		TEST(hashes_cover_what_they_should),
		TEST(a_failed_allocation_never_gives_another_task),
		TEST(values_and_defaults_follow_shape_and_device),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
