/* What configs declare, which default a filter gets, and which answers a play-off must spare. */
#include <inttypes.h>
#include <math.h>

#include "task/load/load.h"
#include "task/source/macros.h"
#include "tests/support/built_ins.h"
#include "tests/support/records.h"
#include "tuner/space.h"

#define LIMIT(bytes) ((struct filter){ .limits_workspace = true, .workspace_limit = (bytes) })
#define NO_FILTER ((struct filter){ 0 })

static void sizes_take_units(STATE)
{
	static const struct {
		const char *word;
		int64_t bytes;
	} sizes[] = { { "0", 0 },
		      { "7B", 7 },
		      { "64k", 65536 },
		      { "1MiB", 1 << 20 },
		      { "2 MB", 2000000 },
		      { "1.5G", 3 << 29 },
		      { "9223372036854775807", INT64_MAX } };
	static const char *const faulty[] = { "",      "K",    "-1",  "1X",	 "1KK",
					      "1.2.3", "0x10", "inf", "9000000T" };
	struct filter filter;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		assert_ok(filter_parse(sizes[i].word, NULL, &filter, &test_error));
		assert_true(filter.limits_workspace);
		assert_int_equal(filter.workspace_limit, sizes[i].bytes);
	}
	for (size_t i = 0; i < ARRAY_SIZE(faulty); i++)
		expect(filter_parse(faulty[i], NULL, &filter, &test_error) == ERR_INPUT,
		       "'%s' passed", faulty[i]);
}

static void workspace_is_the_global_scratch_and_what_is_declared(STATE)
{
	const struct task *task = task_of(
		"'backend': 'opencl', 'global': [1], 'shape': {'more': false}, 'params': {'P': [0, "
		"3]},"
		"'workspace_bytes': '100 * P', 'args': ["
		"{'name': 'x', 'type': 'int8', 'size': 9, 'access': 'read'},"
		"{'name': 'a', 'type': 'float64', 'size': 'P', 'access': 'scratch'},"
		"{'name': 'b', 'type': 'int8', 'size': 5, 'access': 'scratch', 'when': 'more'},"
		"{'name': 'c', 'type': 'int8', 'size': 7, 'access': 'scratch', 'local': true}]");
	struct config_properties properties;

	assert_ok(properties_of(workload_of(task, "", "opencl"), &(struct config){ { 0 } },
				&properties, &test_error));
	assert_int_equal(properties.workspace_bytes, 0);
	assert_true(properties.reproducible);
	assert_ok(properties_of(workload_of(task, "more=1", "opencl"), &(struct config){ { 1 } },
				&properties, &test_error));
	assert_int_equal(properties.workspace_bytes, 300 + 24 + 5);
}

/* The compiler works out the source's own figure. */
static void gemm_declares_the_workspace_that_it_takes(STATE)
{
	const struct cancel_token cancel = { .deadline = INFINITY };
	struct random random = { 1 };
	autotask *task = NULL;
	size_t with_workspace = 0;

	assert_ok(task_load(source_path("kernels/gemm/cpu.json"), &task, &test_error));
	for (size_t i = 0; i < 48; i++) {
		uint64_t m = random_size(&random, 10), n = random_size(&random, i % 2 ? 10 : 2);
		uint64_t k = random_size(&random, 12), flags = random_next(&random);
		const char *shape =
			format("m=%" PRIu64 ",n=%" PRIu64 ",k=%" PRIu64
			       ",trans_a=%d,trans_b=%d,const_b=%d,threads=%d,dtype=float%d",
			       m, n, k, !(flags & 7), !(flags & 24), !(flags & 96),
			       flags & 128 ? 4 : 1, flags & 256 ? 32 : 64);
		const struct workload *workload =
			workload_of(task, shape, "llvm -vector_bytes=64 -vector_registers=32");
		struct config config;
		struct config_properties properties;
		struct space space;
		autotext code = { 0 };

		space_init(&space, workload, &cancel, &test_error);
		assert_int_equal(space_draw(&space, &random, SIZE_MAX, &config), 1);
		if (i % 4 == 0)
			assert_ok(workload_default(workload, &config, &test_error));
		assert_ok(properties_of(workload, &config, &properties, &test_error));
		with_workspace += properties.workspace_bytes > 0;
		macros_of_shape(&code, &workload->shape, write_define);
		macros_of_config(&code, keep_json(config_to_json(workload, &config)), write_define);
		write_file("k.c",
			   format("%s%s\nenum { m };\n_Static_assert(THREADS * WORKSPACE_SIZE * "
				  "sizeof(real) == "
				  "%" PRId64 ", \"%s\");\n",
				  code.data, task->source.text, properties.workspace_bytes, shape));
		run_ok("cc -w -fsyntax-only k.c");
	}
	assert_in_range(with_workspace, 16, 44);
}

static const char *default_under(struct filter filter, const char *fields)
{
	const struct workload *workload = workload_of(
		task_of(format("'params': {'a': 'range(9)', 'b': 'range(9)', 'c': 'range(9)'},"
			       "'default': {'a': 4, 'b': 4, 'c': 4}, %s",
			       fields)),
		"", "llvm");
	struct config config;

	if (filter_default(&filter, workload, &config, &test_error) < 0)
		return test_error.message;
	return format("%d%d%d", config.picks[0], config.picks[1], config.picks[2]);
}

static void the_default_changes_as_little_as_it_must(STATE)
{
	struct filter both = { true, 3, true };

	assert_string_equal(default_under(LIMIT(4), "'workspace_bytes': 'a'"), "444");
	assert_string_equal(default_under(LIMIT(2), "'workspace_bytes': 'a'"), "244");
	assert_string_equal(
		default_under(LIMIT(0), "'workspace_bytes': 'a * (8 - c) * (b - 5)**2'"), "454");
	assert_string_equal(
		default_under(LIMIT(0),
			      "'workspace_bytes': 'c * (a + b != 6)', 'constraints': ['a == b']"),
		"440");
	assert_string_equal(
		default_under(LIMIT(1),
			      "'workspace_bytes': 'a', 'constraints': ['a == b', 'b == c']"),
		"111");
	assert_string_equal(default_under(both, "'workspace_bytes': 'c', 'reproducible': 'a > 6'"),
			    "743");
	assert_contains(default_under(both, "'reproducible': false"), "it is not reproducible");
	assert_contains(default_under(both, "'workspace_bytes': 'a - 5'"),
			"gives -1, which is no count of bytes");
}

static void the_search_for_a_default_is_bounded(STATE)
{
	const struct task *task =
		task_of("'params': {'a': 'range(60000)', 'b': 'range(60000)'},"
			"'default': {'a': 0, 'b': 0}, 'workspace_bytes': 'int(min(a, b) < 59999)'");
	struct config config;

	assert_int_equal(
		filter_default(&LIMIT(0), workload_of(task, "", "llvm"), &config, &test_error),
		ERR_NO_ANSWER);
}

/* P needs P / 10 bytes for each of n, and is reproducible if it is even. */
static struct records under(struct filter filter, const char *shape)
{
	const struct task *task =
		task_of("'shape': {'n': 1}, 'sizes': ['n'], 'params': {'P': 'range(40)'},"
			"'workspace_bytes': 'P // 10 * n', 'reproducible': 'P % 2 == 0'");

	return (struct records){ workload_of(task, shape, "llvm -model=m"), .filter = filter };
}

static int64_t answer_under(struct filter filter)
{
	return integer_at(answer_for(under(filter, "")), "config.P");
}

static void a_filtered_playoff_unseats_a_better_answer_only_by_a_clear_lead(STATE)
{
	add_trials(under(NO_FILTER, ""),
		   "[[{'P': 30}, 1], [{'P': 0}, 2], [{'P': 2}, 2.1], [{'P': 4}, 3]]");
	add_playoff(under(LIMIT(0), ""), "[[{'P': 2}, 1.9], [{'P': 0}, 2]]", 2);
	assert_int_equal(answer_under(NO_FILTER), 30);
	assert_int_equal(answer_under(LIMIT(0)), 2);
	add_playoff(under(LIMIT(0), ""), "[[{'P': 0}, 0.95], [{'P': 2}, 1.9]]", 2);
	assert_int_equal(answer_under(NO_FILTER), 30);
	assert_int_equal(answer_under(LIMIT(0)), 0);
	add_playoff(under(LIMIT(0), ""), "[[{'P': 4}, 0.5], [{'P': 0}, 0.95]]", 1);
	assert_int_equal(answer_under(NO_FILTER), 4);
}

static void an_unfiltered_playoff_spares_the_answers_of_filters(STATE)
{
	add_trials(under(NO_FILTER, ""),
		   "[[{'P': 31}, 1], [{'P': 33}, 1.1], [{'P': 0}, 1.5], [{'P': 2}, 2]]");
	add_playoff(under(LIMIT(0), ""), "[[{'P': 2}, 2], [{'P': 0}, 2.5]]", 2);
	for (int round = 0; round < 2; round++) {
		/* Its scale has drifted past theirs. */
		add_playoff(under(NO_FILTER, ""), "[[{'P': 33}, 2.1], [{'P': 31}, 2.2]]", 2);
		assert_int_equal(answer_under(NO_FILTER), 33);
		assert_int_equal(answer_under(LIMIT(0)), 2);
		assert_int_equal(answer_under((struct filter){ .reproducible = true }), 2);
	}
	add_trials(under(NO_FILTER, ""), "[[{'P': 4}, 1.7]]");
	add_playoff(under(NO_FILTER, ""), "[[{'P': 33}, 1], [{'P': 31}, 1.1]]", 2);
	assert_int_equal(answer_under(NO_FILTER), 33);
	assert_int_equal(answer_under(LIMIT(0)), 4);
}

static void a_record_of_another_shape_has_the_properties_of_the_asked_one(STATE)
{
	add_trials(under(NO_FILTER, "n=2"), "[[{'P': 30}, 1], [{'P': 20}, 2]]");
	add_check(under(NO_FILTER, "n=2"), "{'P': 30}", 2);
	add_check(under(NO_FILTER, "n=2"), "{'P': 20}", 2);
	assert_int_equal(integer_at(answer_for(under(NO_FILTER, "n=2")), "workspace_bytes"), 6);
	assert_int_equal(integer_at(answer_for(under(NO_FILTER, "n=3")), "workspace_bytes"), 9);
	assert_int_equal(integer_at(answer_for(under(LIMIT(6), "n=3")), "config.P"), 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(sizes_take_units),
		TEST(workspace_is_the_global_scratch_and_what_is_declared),
		TEST(gemm_declares_the_workspace_that_it_takes),
		TEST(the_default_changes_as_little_as_it_must),
		TEST(the_search_for_a_default_is_bounded),
		TEST(a_filtered_playoff_unseats_a_better_answer_only_by_a_clear_lead),
		TEST(an_unfiltered_playoff_spares_the_answers_of_filters),
		TEST(a_record_of_another_shape_has_the_properties_of_the_asked_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
