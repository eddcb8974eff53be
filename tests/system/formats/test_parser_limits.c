/* Input that is small, but would take without end. Each is given to the real command or daemon. */
#include "base/file.h"
#include "tests/support/tvm_log.h"
#include "tests/support/web_server.h"

#define EXTERNAL "'name': 't', 'backend': 'external'"
#define COSTLY "len(range(600000))"

/* @pattern, @count times over. It may print the turn's number. */
static const char *repeat(const char *pattern, int count)
{
	struct text text = { 0 };

	for (int i = 0; i < count; i++)
		text_printf(&text, pattern, i);
	return keep_until_end(text.data, free);
}

static const char *t1_task(const char *params, const char *rest)
{
	return format("'ConfigurationSpace': {'TuningParameters': [%s]%s}, "
		      "'KernelSpecification': {'Language': 'C', 'KernelName': 'f'}",
		      params, rest);
}

static void assert_query_refused(const char *query, const char *cause)
{
	struct ran ran;

	write_file("query.json", quotes(query));
	ran = run_ok(
		"curl -qs --unix-socket socket --data-binary @query.json http://daemon/v1/best");
	assert_contains(string_at(ran.json, "error.message"), cause);
}

static void a_task_has_one_allowance_of_work(STATE)
{
	const char *word = repeat("x", 100000);
	const char *const cases[][2] = {
		{ format(EXTERNAL ", 'params': {%s 'Z': [1]}", repeat("'P%d': '[" COSTLY "]',", 3)),
		  "too much work" },
		{ format(EXTERNAL ", 'params': {'P': '[a2]'}, 'let': {%s 'z': 1}",
			 repeat("'a%d': '" COSTLY "',", 3)),
		  "too much work" },
		{ format(EXTERNAL ", 'params': {}, 'requires': [%s 1]", repeat("'" COSTLY "',", 3)),
		  "too much work" },
		{ format(EXTERNAL ", 'params': {}, 'default': {}, 'constraints': [%s 1]",
			 repeat("'" COSTLY "',", 3)),
		  "too much work" },
		{ t1_task(format("%s {}", repeat("{'Name': 'P%d', 'Values': '[" COSTLY "]'},", 3)),
			  ""),
		  "too much work" },
		{ format(EXTERNAL ", 'params': {'P': '[`%s`] * 60000'}", word), "too much work" },
		{ format(EXTERNAL ", 'params': {'P': '[1 for i in range(9999) if `y` in `%s`]'}",
			 word),
		  "too much work" },
		{ format(EXTERNAL ", 'params': {'P': '[1 for i in range(9999) if `%s` in `y`]'}",
			 word),
		  "too much work" },
		{ format(EXTERNAL ", 'params': {'P': '[a == a for a in [0] %s]'}",
			 repeat("for a in [[[[[[a]]]]]] ", 50)),
		  "nested too deeply: the limit is 200" },
		{ format(EXTERNAL ", 'params': {'P': '[%s]'}", repeat("1,", 600000)),
		  "at most 1 MiB" },
		{ format(EXTERNAL ", 'params': {}, 'constraints': [%s 1]", repeat("1,", 1000)),
		  "constraints: more than 1000" },
		{ t1_task("", format(", 'Conditions': [%s 1]", repeat("1,", 1000))),
		  "Conditions: more than 1000" },
		{ format("'params': %s", repeat("[", 100000)), "maximum parsing depth" },
	};

	start_daemon("--devices none");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		write_file("t.json", quotes(format("{%s}", cases[i][0])));
		assert_contains(run_expecting(2, "autotune get t.json --target llvm").err,
				cases[i][1]);
		assert_query_refused(format("{'target': 'llvm', 'task': {%s}}", cases[i][0]),
				     cases[i][1]);
	}
	assert_query_refused(
		format("{'target': 'cuda', 'workload': '[`op`, %s]'}", repeat("[", 99)),
		"nested too deeply: the limit is 64");
	assert_query_refused(
		format("{'target': 'cuda', 'workload': '[`op`%s]'}", repeat(",1", 100000)),
		"more than 100000 values");
	assert_query_refused(
		format("{'target': {'kind': 'cuda', 'a': '%s'}, 'workload': '[`op`]'}", word),
		"over 8192 bytes");
}

static void the_longest_lists_are_taken_in_any_order(STATE)
{
	write_file(
		"t.json",
		quotes(format("{" EXTERNAL ", 'params': {%s 'Z': [1]}, 'default': {%s 'Z': 1}}",
			      repeat("'P%d': 'range(65535, 0, -1)',", 4), repeat("'P%d': 1,", 4))));
	assert_int_equal(
		integer_at(run_ok("autotune get t.json --target llvm --json").json, "config.P3"),
		1);
}

static void a_custom_type_has_a_size_that_can_be_counted_in_bits(STATE)
{
	write_file("t.json", quotes("{'ConfigurationSpace': {'TuningParameters': []}, "
				    "'KernelSpecification': {'Language': 'C', 'KernelName': 'f', "
				    "'Arguments': [{'Type': "
				    "'custom', 'TypeSize': 4611686018427387904, 'MemoryType': "
				    "'Local', 'Size': 1}]}}"));
	assert_contains(run_expecting(2, "autotune tune t.json").err, "TypeSize that fits 32 bits");
}

static void assert_source_refused(const char *source, const char *cause)
{
	write_task("t", "'params': {}", source);
	assert_contains(run_expecting(2, "autotune get t.json").err, cause);
}

static void includes_are_bounded(STATE)
{
	for (int i = 0; i < 201; i++)
		write_file(format("deep%d.h", i), format("#include \"deep%d.h\"\n", i + 1));
	assert_source_refused("#include \"deep0.h\"", "nested over 200 deep");
	for (int i = 0; i < 40; i++)
		write_file(format("wide%d.h", i),
			   repeat(format("#include \"wide%d.h\"\n", i + 1), 2));
	assert_source_refused("#include \"wide0.h\"", "over 50000 searches");
	assert_source_refused(repeat("#include \"t.c\"\n", 40000), "read over 64 MiB");
	write_file("long.h", repeat("int a_long_header_with_no_guard;\n", 40000));
	assert_source_refused(repeat("#include \"long.h\"\n", 20), "over 16 MiB with its headers");
}

static void a_gzip_bomb_is_refused_wherever_it_comes_in(STATE)
{
	static const char *const commands[] = { "import log.gz", "packages install cuda_v0.10.log",
						"import cache.gz", "replay cache.gz", "pull cuda" };

	start_web_server();
	write_file("log", tvm_line("cuda", 1, 1, "1"));
	write_file("cache", quotes("{'kernel_name': 'k', 'cache': {'1': {'A': 1, 'time': 1}"));
	/* Members of a gzip file follow each other, so each of these holds a gibibyte. */
	run_ok("head -c 4194304 /dev/zero | tr '\\0' ' ' | gzip >part && for name in log cache; do "
	       "(gzip <$name; yes part | head -n 256 | xargs cat) >$name.gz; done && "
	       "cp log.gz cuda_v0.10.log && cp log.gz www/cuda_v0.10.log");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		struct ran ran = run("autotune %s", commands[i]);

		assert_int_not_equal(ran.status, 0);
		assert_contains(ran.err, "too large when decompressed: over 250 times");
	}
	assert_null(tvm_answer("cuda", 1));
}

static void records_are_bounded(STATE)
{
	write_file("knob.log", quotes(format("{'input': ['cuda', 'op', []], 'result': [[1], 0], "
					     "'config': {'entity': [['%s', 'ot', 1]]}}",
					     repeat("k", 600))));
	assert_contains(run_expecting(2, "autotune import knob.log").err, "name is over 512 bytes");
	write_file("deep.log", repeat("[", 100000));
	assert_contains(run_expecting(2, "autotune import deep.log").err, "nested too deeply");
	write_file("open.json",
		   quotes(format("{'kernel_name': 'k', 'cache': {%s", repeat("\n'': {", 20000))));
	assert_contains(run_expecting(2, "autotune import open.json").err, "cut short");
}

static void assert_endless_input_is_refused(void)
{
	static const char *const cases[][2] = {
		{ "autotune import /dev/zero", "hold none" },
		{ "yes '\"r\"' | autotune replay -", "hold none" },
		{ "autotune packages install /dev/zero", "hold none" },
		{ "(cat in.log; yes {}) | autotune import -", "hold none" },
		{ "(gzip <in.log; cat /dev/zero) | autotune import -", "hold none" },
		{ "gzip </dev/zero | autotune import -", "over 250 times" },
	};

	write_file("in.log", tvm_line("cuda", 1, 1, "1"));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_contains(run_expecting(2, "%s", cases[i][0]).err, cases[i][1]);
	assert_contains(run_expecting(2, "autotune import /dev/zero in.log").out, "1 imported");
}

static void a_file_that_is_plainly_too_large_is_not_read(STATE)
{
	autotext content = { 0 };

	run_ok("truncate -s 2M large");
	assert_int_equal(file_read("large", 1 << 20, &content, &test_error), ERR_INPUT);
	assert_int_equal(file_read("/dev/zero", 1 << 20, &content, &test_error), ERR_INPUT);
	assert_int_equal(content.length, 0);
	assert_ok(file_read("/dev/null", 1 << 20, &content, &test_error));
}

static void endless_input_is_refused_by_a_private_engine(STATE)
{
	assert_endless_input_is_refused();
}

static void endless_input_is_refused_by_a_daemon(STATE)
{
	start_daemon("--devices none");
	assert_endless_input_is_refused();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_task_has_one_allowance_of_work),
		TEST(the_longest_lists_are_taken_in_any_order),
		TEST(a_custom_type_has_a_size_that_can_be_counted_in_bits),
		TEST(includes_are_bounded),
		TEST(a_gzip_bomb_is_refused_wherever_it_comes_in),
		TEST(records_are_bounded),
		TEST(a_file_that_is_plainly_too_large_is_not_read),
		TEST(endless_input_is_refused_by_a_private_engine),
		TEST(endless_input_is_refused_by_a_daemon),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
