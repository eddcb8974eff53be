/* The default check, both ways: right variants of random kernels pass, and their mutants do not. */
#include <math.h>

#include "measure/check/reference_output.h"
#include "measure/runner/racing.h"
#include "task/load/load.h"
#include "tests/support/built_ins.h"
#include "tests/support/dialect.h"
#include "tests/support/in_process.h"

/* As in mutants.cl. */
enum {
	NONE,
	TAIL,
	BLOCK,
	SHIFTED,
	SCALED,
	DROPPED_TERMS,
	FLUSHED,
	FAULT_COUNT
};
enum {
	WIDE = 3,
	VARIANT_COUNT
};

#define ELEMENTWISE (1 << TAIL | 1 << BLOCK | 1 << SHIFTED | 1 << SCALED)
#define SUMMING (ELEMENTWISE | 1 << DROPPED_TERMS)

static const struct kind {
	const char *name;
	unsigned faults;
	double low, high; /* of the inputs */
	bool is_offset;	  /* they may be moved far from zero */
	size_t most_elements;
} kinds[] = {
	{ "dot", SUMMING, -1, 1, false, 600 },
	{ "squares", 1 << TAIL | 1 << BLOCK | 1 << SCALED, -1, 1, false, 600 },
	{ "scan", SUMMING, -1, 1, false, 600 },
	{ "step", ELEMENTWISE, -1, 1, false, 8000 },
	{ "momentum", ELEMENTWISE, -1, 1, false, 8000 },
	{ "diffuse", ELEMENTWISE, 0, 1, true, 8000 },
	{ "blur", SUMMING, 0, 1, true, 8000 },
	{ "fourier", SUMMING, -1, 1, false, 200 },
	{ "softmax", ELEMENTWISE | 1 << FLUSHED, -7, 7, false, 8000 },
	{ "exp", ELEMENTWISE | 1 << FLUSHED, -9, 9, false, 8000 },
	{ "tanh", ELEMENTWISE, -2, 2, false, 8000 },
	{ "gelu", ELEMENTWISE, -8, 8, false, 8000 },
	{ "norm", ELEMENTWISE, -1, 1, false, 8000 },
};

static const struct type {
	const char *name, *macro;
	double least_rate, most_offset; /* that leave a result clear of rounding */
} types[] = {
	{ "float32", "FLOAT32", 2e-5, 1e4 },
	{ "float64", "FLOAT64", 1e-12, 1e12 },
	{ "float16", "FLOAT16", 2e-2, 4 },
	{ "bfloat16", "BFLOAT16", 2e-1, 0.5 },
};

/* One build serves every case of a type, since all else is a scalar. */
struct builds {
	const char *kernel, *reference;
};

static double random_between(struct random *random, double low, double high)
{
	return low * pow(high / low, (double)random_below(random, 1000) / 999);
}

static void release_task(void *task)
{
	task_free(task);
}

static const struct task *draw_task(struct random *random, const struct type *type,
				    const struct kind *kind, bool has_reference)
{
	const char *source = read_file(source_path("tests/support/mutants.cl"));
	bool in_place = random_below(random, 2),
	     is_offset = kind->is_offset && random_below(random, 2);
	double offset = is_offset ? random_between(random, 0.5, type->most_offset) : 0;
	double rate = random_between(random, fmin(0.2, type->least_rate * (1 + offset)), 0.25);
	const char *buffer = format("'type': '%s', 'size': 'n', 'range': [%.17g, %.17g]",
				    type->name, kind->low + offset, kind->high + offset);
	const char *includes = "#ifndef __OPENCL_VERSION__\n#ifndef __CUDACC__\n"
			       "#include <tgmath.h>\n#undef I\n#endif\n#endif\n";
	struct task *task;

	write_portable_task(
		"t",
		format("'shape': {'n': %d}, 'params': {'P': 'range(%d)', 'F': 'range(%d)'}, "
		       "'args': [{'name': 'kind', 'type': 'int32', 'value': %td},"
		       "{'name': 'variant', 'type': 'int32', 'value': 'P'},"
		       "{'name': 'fault', 'type': 'int32', 'value': 'F'},"
		       "{'name': 'where', 'type': 'int32', 'value': %d},"
		       "{'name': 'n', 'type': 'int32', 'value': 'n'},"
		       "{'name': 'rate', 'type': 'float64', 'value': %.17g},"
		       "{'name': 'in_place', 'type': 'int32', 'value': %d},"
		       "{'name': 'x', 'access': 'read', %s},"
		       "{'name': 'z', 'type': '%s', 'size': 'n', 'access': 'read'},"
		       "{'name': 'copy', 'access': 'scratch', %s}, {'name': 'y', 'access': '%s', "
		       "%s}]",
		       (int)random_between(random, 100, (double)kind->most_elements), VARIANT_COUNT,
		       FAULT_COUNT, kind - kinds, (int)random_below(random, 70), rate, in_place,
		       buffer, type->name, buffer, in_place ? "readwrite" : "write", buffer),
		format("%s#define %s\n#define ENTRY candidate\n%s", includes, type->macro, source),
		has_reference ? format("%s#define %s\n#define KERNEL\n#define GLOBAL\n#define "
				       "HELPER static\n#define ENTRY reference\n%s",
				       includes, type->macro, source)
			      : NULL);
	assert_ok(task_load("t.json", &task, &test_error));
	return keep_until_end(task, release_task);
}

/* The reason that it is wrong, or NULL. */
static const char *judge(struct session *session, const char **build, int variant, int fault)
{
	struct race race = { .kind = RACE_CHECK, .count = 1 };
	static struct race_result result;

	race.configs[0] = (struct config){ { (uint16_t)variant, (uint16_t)fault } };
	if (!*build)
		*build = build_config(session, &race.configs[0]);
	assert_ok(workload_buffers_fill(&session->buffers, &race.configs[0],
					reference_inputs(&session->buffers), &test_error));
	expect(racing_run(&session->buffers, &race, build, &result, &test_error) == 0, "%s\n%s",
	       test_error.message, read_file("t.json"));
	return result.failed < 0 ? NULL : result.outcomes[0].reason;
}

static void check_case(struct random *random, const struct type *type, const struct kind *kind,
		       json_t *device, struct builds *builds)
{
	bool has_reference = random_below(random, 2);
	const struct task *task = draw_task(random, type, kind, has_reference);
	const char *settings =
		format("'cache': 'warm', 'seed': %d", (int)random_below(random, 9999));
	struct session *session =
		open_session(task, device, format("%s, 'role': 'build'", settings));
	int first = (int)random_below(random, VARIANT_COUNT);
	const char *reason;

	run_ok("rm -f reference-*");
	if (has_reference)
		assert_null(judge(
			open_session(task, device, format("%s, 'role': 'reference'", settings)),
			&builds->reference, WIDE, NONE));
	/* With a reference, a mutant may be the first to run, and must not set the limits. */
	for (int round = !has_reference; round < 3; round++) {
		for (int i = 0; round == 1 && i < VARIANT_COUNT; i++) {
			reason = judge(session, &builds->kernel, (first + i) % VARIANT_COUNT, NONE);
			expect(!reason, "%s, variant %d: %s\n%s", kind->name,
			       (first + i) % VARIANT_COUNT, reason, read_file("t.json"));
		}
		for (int fault = TAIL; round != 1 && fault < FAULT_COUNT; fault++)
			expect(!(kind->faults & 1U << fault) ||
				       judge(session, &builds->kernel, first, fault),
			       "%s: fault %d passes\n%s", kind->name, fault, read_file("t.json"));
	}
	workload_buffers_free(&session->buffers);
}

static void right_variants_pass_and_mutants_do_not(STATE)
{
	const char *wanted = env_value("KERNEL_TEST_SHAPES");
	size_t cases = wanted ? strtoul(wanted, NULL, 10) : (on_cpu() ? 4 : 1) * ARRAY_SIZE(kinds);
	json_t *device = first_device(current_backend());
	struct random random = seeded_random(1);

	for (const struct type *type = types; type < types + ARRAY_SIZE(types); type++) {
		struct builds builds = { 0 };

		for (size_t i = 0; i < cases; i++)
			check_case(&random, type, &kinds[i % ARRAY_SIZE(kinds)], device, &builds);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(right_variants_pass_and_mutants_do_not),
	};

	return run_on_every_backend(tests, ARRAY_SIZE(tests));
}
