/* The built-in gemm, on seeded random shapes and configs, and as users take it away. */
#include <inttypes.h>

#include "tests/support/built_ins.h"
#include "tests/support/dialect.h"

static const char *random_shape(struct random *random, unsigned bits)
{
	uint64_t m = random_size(random, bits), n = random_size(random, bits),
		 k = random_size(random, bits);
	uint64_t flags = random_next(random);

	return format("'m': %" PRIu64 ", 'n': %" PRIu64 ", 'k': %" PRIu64
		      ", 'batch': %d, 'trans_a': %d, 'trans_b': %d, %s%s%s",
		      m, n, k, flags & 3 ? 1 : 3, !(flags & 12), !(flags & 16),
		      random_options(random), on_cpu() && !(flags & 96) ? ", 'const_b': 1" : "",
		      on_cpu() && flags & 384 ? ", 'open_m': 1" : "");
}

static void every_shape_has_a_legal_default(STATE)
{
	check_defaults("gemm", random_shape, 14);
}

static void random_configs_match_the_reference(STATE)
{
	check_random_configs("gemm", random_shape, 8, on_cpu() ? 24 : 9);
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
	write_file("main.c",
		   "#include <stdio.h>\n#include \"measure/backends/cpu/flush.h\"\nstatic char "
		   "data[999] = \"kept\";\n"
		   "int main(void) { flush_lines(data + 1, 998); printf(\"%s %s\", "
		   "flush_method(), data); }\n");
	assert_string_equal(run_ok("%s -I'%s' main.c '%s' && qemu-aarch64 a.out", compile,
				   source_path(""), source_path("measure/backends/cpu/flush.c"))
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
