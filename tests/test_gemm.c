/* The built-in gemm, on seeded random shapes and configs, and as users take it away. */
#include <inttypes.h>
#include <math.h>

#include "core/argument.h"
#include "tests/dialect.h"
#include "tests/in_process.h"
#include "tuner/space.h"

static const char *const cpu_targets[] = {
	"llvm -vector_bytes=64 -vector_registers=32",
	"llvm -vector_bytes=32 -vector_registers=16",
	"llvm -vector_bytes=16 -vector_registers=32",
	"llvm -vector_bytes=16 -vector_registers=16",
};

static const char *const opencl_targets[ARRAY_SIZE(cpu_targets)] = {
	"opencl -keys=opencl,cpu -vector_bytes=64",
	"opencl -max_threads_per_block=256 -max_shared_memory_per_block=16384",
	"opencl -keys=opencl,cpu -vector_bytes=16",
	"opencl -max_threads_per_block=16 -max_shared_memory_per_block=1024",
};

static bool on_cpu(void)
{
	return streq(current_backend(), "cpu");
}

static const char *some_target(size_t number)
{
	return (on_cpu() ? cpu_targets : opencl_targets)[number % ARRAY_SIZE(cpu_targets)];
}

static void release_task(void *task)
{
	task_free(task);
}

static const struct task *gemm(void)
{
	struct task *task;

	assert_ok(task_load(source_path(format("kernels/gemm/%s.json", current_backend())), &task,
			    &test_error));
	return keep_until_end(task, release_task);
}

/* Tiny, odd and round sizes are all likely. */
static uint64_t random_size(struct random *random, unsigned bits)
{
	uint64_t power = (uint64_t)1 << random_below(random, bits + 1);

	return random_below(random, 4) == 0 ? power : 1 + random_below(random, power + power / 2);
}

static const char *random_shape(struct random *random, unsigned bits)
{
	uint64_t m = random_size(random, bits), n = random_size(random, bits),
		 k = random_size(random, bits);
	uint64_t flags = random_next(random);
	const char *cpu_only =
		format(", 'const_b': %d, 'threads': %d", !(flags & 96), flags & 128 ? 1 : 3);

	return format("'m': %" PRIu64 ", 'n': %" PRIu64 ", 'k': %" PRIu64
		      ", 'batch': %d, 'trans_a': %d, 'trans_b': %d, 'dtype': '%s'%s",
		      m, n, k, flags & 3 ? 1 : 3, !(flags & 12), !(flags & 16),
		      flags & 768 ? "float32" : "float64", on_cpu() ? cpu_only : "");
}

static void every_shape_has_a_legal_default(STATE)
{
	const struct task *task = gemm();
	struct random random = { 1 };

	for (size_t i = 0; i < 4000; i++) {
		json_t *given = parse(format("{%s}", random_shape(&random, i % 2 ? 6 : 14)));
		autotext pairs = { 0 };
		struct workload *workload;
		struct config config;

		text_add_pairs(&pairs, given);
		workload = workload_of(task, pairs.data, some_target(i / 2));
		expect(workload_default(workload, &config, &test_error) == 0 &&
			       arguments_check(workload, &config, &test_error) == 0,
		       "%s on %s: %s", pairs.data, workload->target->text, test_error.message);
	}
}

static void expect_right(struct session *session, const struct config *config, const char *shape)
{
	struct race_result *result = race_here(
		session, (struct race){ .kind = RACE_CHECK, .entrants = { *config }, .count = 1 });

	expect(result->failed < 0, "{%s} with %s: %s", shape,
	       dump(keep_json(config_to_json(session->workload, config))),
	       result->outcomes[0].reason);
}

static void check_shape(const struct task *task, json_t *device, const char *shape,
			const char *compiler, struct random *random)
{
	const char *settings =
		format("'shape': {%s}, 'cache': 'warm', 'compiler': '%s'", shape, compiler);
	struct session *session =
		open_session(task, device, format("%s, 'role': 'check'", settings));
	const struct patience patience = { .deadline = INFINITY };
	struct config config;
	struct space space;

	unlink("truth");
	assert_ok(workload_default(session->workload, &config, &test_error));
	expect_right(open_session(task, device, format("%s, 'role': 'reference'", settings)),
		     &config, shape);
	expect_right(session, &config, shape);
	space_init(&space, session->workload, &patience, &test_error);
	for (int i = 0; i < 2; i++) {
		assert_int_equal(space_draw(&space, random, SIZE_MAX, &config), 1);
		expect_right(session, &config, shape);
	}
}

/* The compiler splits vectors that are wider than the CPU's, so any host can try every width. */
static void random_configs_match_the_reference(STATE)
{
	const char *wanted = env_value("GEMM_TEST_SHAPES"), *seed = env_value("GEMM_TEST_SEED");
	bool has_clang = run("clang --version").status == 0;
	struct random random = { seed ? strtoul(seed, NULL, 10) : 2 };
	const struct task *task = gemm();

	for (size_t i = 0; i < (wanted ? strtoul(wanted, NULL, 10) : on_cpu() ? 24 : 9); i++) {
		json_t *device = first_device(current_backend());

		json_object_set_new(device, "target", json_string(some_target(i % 3)));
		check_shape(task, device, random_shape(&random, 8),
			    has_clang && i % 4 == 3 ? "clang" : "cc", &random);
	}
}

static const char user_program[] =
	"#include <stddef.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
	"void gemm(const float *a, const float *b, float *c);\n"
	"void gemm_pack_b(const float *b, float *packed);\nsize_t gemm_packed_b_size(void);\n"
	"int main(void)\n{\n"
	"\tenum { M = 37, N = 83, K = 130 };\n"
	"\tfloat *a = malloc(4 * M * K), *b = malloc(4 * K * N), *c = malloc(4 * M * N), *given = "
	"b;\n"
	"\tfor (int i = 0; i < M * K; i++) a[i] = i % 7 - 3;\n"
	"\tfor (int i = 0; i < K * N; i++) b[i] = i % 5 - 2;\n"
	"#ifdef PACKED\n\tgemm_pack_b(b, given = malloc(4 * gemm_packed_b_size()));\n#endif\n"
	"\tgemm(a, given, c);\n"
	"\tfor (int i = 0; i < M * N; i++) {\n"
	"\t\tfor (int p = 0; p < K; p++) c[i] -= a[i / N * K + p] * b[p * N + i % N];\n"
	"\t\tif (c[i] != 0) return 1;\n\t}\n"
	"\treturn puts(\"right\") < 0;\n}\n";

static void the_printed_source_stands_alone(STATE)
{
	static const char *const cases[][2] = { { "", "" }, { "const_b=1 threads=2", "-DPACKED" } };

	write_file("main.c", user_program);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *workload = format("gemm m=37 n=83 k=130 %s", cases[i][0]);

		assert_string_equal(
			statuses_of(run_ok("autotune tune %s --trials 3 --json", workload).json),
			"ok ok ok");
		run_ok("autotune get %s --require exact --format source > gemm.c", workload);
		assert_string_equal(run_ok("cc -O2 -march=native -Wall -Wextra -Werror %s main.c "
					   "gemm.c && ./a.out",
					   cases[i][1])
					    .out,
				    "right\n");
	}
}

static void the_source_and_the_flush_work_on_aarch64(STATE)
{
	const char *compile = "aarch64-linux-gnu-gcc -O2 -static -Wall -Wextra -Werror";

	if (run("command -v aarch64-linux-gnu-gcc && command -v qemu-aarch64").status != 0)
		skip();
	write_file("main.c", user_program);
	run_ok("autotune get gemm m=37 n=83 k=130 --target 'llvm -mtriple=aarch64-linux-gnu' "
	       "--format source > gemm.c");
	assert_string_equal(run_ok("%s main.c gemm.c && qemu-aarch64 a.out", compile).out,
			    "right\n");
	write_file("main.c", "#include <stdio.h>\n#include \"measure/cpu/flush.h\"\nstatic char "
			     "data[999] = \"kept\";\n"
			     "int main(void) { flush_lines(data + 1, 998); printf(\"%s %s\", "
			     "flush_method(), data); }\n");
	assert_string_equal(run_ok("%s -I'%s' main.c '%s' && qemu-aarch64 a.out", compile,
				   source_path(""), source_path("measure/cpu/flush.c"))
				    .out,
			    "dc-civac kept");
}

int main(void)
{
	const struct CMUnitTest portable[] = {
		TEST(every_shape_has_a_legal_default),
		TEST(random_configs_match_the_reference),
	};
	const struct CMUnitTest tests[] = {
		TEST(the_printed_source_stands_alone),
		TEST(the_source_and_the_flush_work_on_aarch64),
	};

	return run_on_every_backend(portable, ARRAY_SIZE(portable)) +
	       cmocka_run_group_tests(tests, NULL, NULL);
}
