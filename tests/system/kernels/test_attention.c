/* The built-in softmax_attention, on seeded random shapes and configs, and as users take it away.
 */
#include <inttypes.h>

#include "tests/support/built_ins.h"

static const char *random_shape(struct random *random, unsigned bits)
{
	static const char *const masks[] = { "none", "keys", "pairs", "heads" };
	uint64_t queries = random_size(random, bits), keys = random_size(random, bits + 1);
	uint64_t depth = random_size(random, bits - 1), value_depth = random_size(random, bits - 1);
	uint64_t flags = random_next(random);
	int group = flags & 3 ? 1 : 3;

	return format("'batch': %d, 'heads': %d, 'group': %d, 'queries': %" PRIu64
		      ", 'keys': %" PRIu64 ", 'depth': %" PRIu64 ", 'value_depth': %" PRIu64
		      ", 'scale': 0.3, 'mask': '%s', 'causal': %d, 'guarded': %d, 'threads': %d",
		      flags & 4 ? 1 : 2, flags & 8 ? group : 2 * group, group, queries, keys, depth,
		      value_depth, masks[flags >> 4 & 3], queries <= keys && flags & 64,
		      !(flags & 128), flags & 256 ? 1 : 3);
}

static void every_shape_has_a_legal_default(STATE)
{
	check_defaults("softmax_attention", random_shape, 12);
}

static void random_configs_match_the_reference(STATE)
{
	check_random_configs("softmax_attention", random_shape, 7, 12);
}

/* All scores are equal, so each query gets the mean of the values that it sees. */
static const char user_program[] =
	"#include <stdio.h>\n#include <stdlib.h>\n"
	"void attention(const float *q, const float *k, const float *v, float *out, float *work);\n"
	"size_t attention_workspace_size(void);\n"
	"static float q[70][5], k[70][5], v[70][5], out[70][5];\n"
	"int main(void)\n{\n"
	"\tfor (int i = 0; i < 70; i++) v[i][3] = 2 * i;\n"
	"\tattention(*q, *k, *v, *out, malloc(4 * attention_workspace_size()));\n"
	"\treturn printf(\"%.3f %.3f %.3f\", out[0][3], out[17][3], out[69][3]) < 0;\n}\n";

static void the_printed_source_stands_alone(STATE)
{
	write_file("main.c", user_program);
	run_ok("autotune get softmax_attention heads=1 length=70 head_size=5 causal=1 --format "
	       "source > a.c");
	assert_string_equal(run_ok("cc -O2 -march=native -ffast-math -Wall -Wextra -Werror main.c "
				   "a.c && ./a.out")
				    .out,
			    "0.000 17.000 69.000");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(every_shape_has_a_legal_default),
		TEST(random_configs_match_the_reference),
		TEST(the_printed_source_stands_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
