/* The built-in conv2d, on seeded random shapes and configs, and as users take it away. */
#include "tests/built_ins.h"
#include "tests/dialect.h"

static int below(struct random *random, int limit)
{
	return (int)random_below(random, (uint64_t)limit);
}

/* One axis, by the names of its size and its filter, and the words for its two ends. */
static const char *random_axis(struct random *random, unsigned bits, bool suits_winograd,
			       const char *const names[4])
{
	int taps = suits_winograd ? 3 : below(random, 16) ? 1 + below(random, 5) : 17;
	int stride = suits_winograd || below(random, 2) ? 1 : 2 + below(random, 2);
	int dilation = suits_winograd || below(random, 4) ? 1 : 2 + below(random, 2);
	int widest_pad = below(random, 4) ? 1 + taps / 2 : 9;
	int before = below(random, widest_pad), after = below(random, widest_pad);
	int spare = (int)random_size(random, bits - 1) - 1;

	return format("'%s': %d, '%s': %d, 'stride_%s': %d, 'dilation_%s': %d, 'pad_%s': %d, "
		      "'pad_%s': %d",
		      names[0], MAX((taps - 1) * dilation + 1 - before - after, 1) + spare,
		      names[1], taps, names[0], stride, names[0], dilation, names[2], before,
		      names[3], after);
}

static const char *random_shape(struct random *random, unsigned bits)
{
	static const char *const down[] = { "h", "r", "top", "bottom" };
	static const char *const across[] = { "w", "s", "left", "right" };
	bool suits_winograd = below(random, 3) == 0, is_depthwise = below(random, 5) == 0;
	int channels = (int)random_size(random, bits), filters = (int)random_size(random, bits + 1);
	int groups = is_depthwise ? filters : below(random, 4) ? 1 : 2 + below(random, 2);
	int images = below(random, 3) ? 1 : 3;
	const char *rows = random_axis(random, bits - 1, suits_winograd, down);
	const char *columns = random_axis(random, bits, suits_winograd, across);

	return format("'n': %d, 'c': %d, 'k': %d, 'groups': %d, %s, %s, %s", images,
		      groups * (is_depthwise ? 1 : channels), groups * (is_depthwise ? 1 : filters),
		      groups, rows, columns, random_options(random));
}

static void every_shape_has_a_legal_default(STATE)
{
	check_defaults("conv2d", random_shape, 10);
}

static void random_configs_match_the_reference(STATE)
{
	check_random_configs("conv2d", random_shape, 6, on_cpu() ? 20 : 6);
}

/* Small whole numbers, so that it can expect the results exactly, but for Winograd's rounding. */
static const char user_program[] =
	"#include <stdio.h>\n#include <stdlib.h>\n"
	"void conv2d(const float *x, const float *w, const float *bias, float *y, float "
	"*workspace);\n"
	"void conv2d_pack_weights(const float *w, float *packed);\n"
	"size_t conv2d_packed_size(void), conv2d_workspace_size(void);\n"
	"enum { SIDE = 13, C = 18, K = 18, DEPTH = C / GROUPS };\n"
	"static float x[SIDE][SIDE][C], w[K][DEPTH][3][3], bias[K], y[SIDE][SIDE][K];\n"
	"int main(void)\n{\n"
	"\tfloat *packed = malloc(4 * conv2d_packed_size());\n"
	"\tfor (size_t i = 0; i < sizeof(x) / 4; i++) ((float *)x)[i] = rand() % 7 - 3;\n"
	"\tfor (size_t i = 0; i < sizeof(w) / 4; i++) ((float *)w)[i] = rand() % 5 - 2;\n"
	"\tfor (int k = 0; k < K; k++) bias[k] = k;\n"
	"\tconv2d_pack_weights((float *)w, packed);\n"
	"\tconv2d((float *)x, packed, bias, (float *)y, malloc(4 * conv2d_workspace_size()));\n"
	"\tfor (int at = 0; at < SIDE * SIDE * K; at++) {\n"
	"\t\tint i = at / K / SIDE, j = at / K % SIDE, k = at % K;\n"
	"\t\tfloat sum = k;\n"
	"\t\tfor (int t = 0; t < 9 * DEPTH; t++) {\n"
	"\t\t\tunsigned r = i + t % 3 - 1, s = j + t / 3 % 3 - 1;\n"
	"\t\t\tif (r < SIDE && s < SIDE)\n"
	"\t\t\t\tsum += x[r][s][k / (K / GROUPS) * DEPTH + t / 9] * w[k][t / 9][t % 3][t / 3 % "
	"3];\n"
	"\t\t}\n"
	"\t\tif (!(__builtin_fabs(y[i][j][k] - (sum < 0 ? 0 : sum)) < 0.01)) return 1;\n\t}\n"
	"\treturn puts(\"right\") < 0;\n}\n";

#define USERS_LAYER "conv2d size=13 c=18 k=18 pad=1 bias=1 activation=relu"

static void the_printed_source_stands_alone(STATE)
{
	static const int groups[] = { 1, 2, 18 };

	write_file("main.c", user_program);
	assert_string_equal(
		statuses_of(
			run_ok("autotune tune " USERS_LAYER " groups=2 --trials 2 --json").json),
		"ok ok");
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		run_ok("autotune get " USERS_LAYER " groups=%d --format source > conv2d.c",
		       groups[i]);
		assert_string_equal(run_ok("cc -O2 -march=native -Wall -Wextra -Werror -DGROUPS=%d "
					   "main.c conv2d.c && ./a.out",
					   groups[i])
					    .out,
				    "right\n");
	}
}

static void the_source_works_on_aarch64(STATE)
{
	if (run("command -v aarch64-linux-gnu-gcc && command -v qemu-aarch64").status != 0)
		skip();
	write_file("main.c", user_program);
	run_ok("autotune get " USERS_LAYER
	       " --target 'llvm -mtriple=aarch64-linux-gnu' --format source > conv2d.c");
	assert_string_equal(run_ok("aarch64-linux-gnu-gcc -O2 -static -Wall -Wextra -Werror "
				   "-DGROUPS=1 main.c conv2d.c && qemu-aarch64 a.out")
				    .out,
			    "right\n");
}

static void impossible_shapes_are_refused_by_their_fault(STATE)
{
	assert_contains(run_expecting(2, "autotune get conv2d groups=3").err, "c % groups == 0");
	assert_contains(run_expecting(2, "autotune get conv2d w=4 dilation=2").err,
			"(s - 1) * dilation_w");
	assert_contains(run_expecting(2, "autotune get conv2d stride=0").err, ">= 1");
	assert_contains(run_expecting(2, "autotune get conv2d activation=tanh").err, "'relu'");
}

int main(void)
{
	const struct CMUnitTest portable[] = {
		TEST(every_shape_has_a_legal_default),
		TEST(random_configs_match_the_reference),
	};
	const struct CMUnitTest tests[] = {
		TEST(the_printed_source_stands_alone),
		TEST(the_source_works_on_aarch64),
		TEST(impossible_shapes_are_refused_by_their_fault),
	};

	return run_on_every_backend(portable, ARRAY_SIZE(portable)) +
	       cmocka_run_group_tests(tests, NULL, NULL);
}
