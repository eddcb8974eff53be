/* Expressions in C, compiled and compared with the evaluator. */
#include "base/random.h"
#include "expr/eval.h"
#include "expr/to_c.h"
#include "tests/support/harness.h"

#define LEAST_N (-9)
#define MOST_N 40

static const struct expr_name names[] = { { .name = "n", .slot = 0 }, { .name = "P", .slot = 1 } };
static const char *const unknown[] = { "n", NULL };

static const char *random_expression(struct random *random, unsigned depth)
{
	static const char *const leaves[] = { "n", "n", "P", "0", "1", "2", "7", "(-3)" };
	static const char *const forms[] = {
		"(%s + %s)",
		"(%s - %s)",
		"(%s * %s)",
		"(%s // %s)",
		"(%s %% %s)",
		"(%s & %s)",
		"(%s < %s)",
		"(0 < %s <= %s)",
		"(%s == %s)",
		"(%s and %s)",
		"(%s or not %s)",
		"(%s if n > 5 else %s)",
		"min(%s, %s)",
		"abs(max([%s, 3, %s]))",
		"ceil(%s / %s)",
		"floor(%s * 0.3 + %s)",
		"(%s ** 2 >> 1 ^ %s << 2)",
		"(%s in [1, 4, %s])",
		"(%s in range(1, %s, 2))",
		"(%s in [x for x in range(1, n) if %s %% x == 0] + [0])",
		"sum([x * %s for x in [1, 2, 5] if x < %s])",
		"len([1] + ([2, %s] if %s else []))",
	};
	const char *left, *right;

	if (depth == 0)
		return leaves[random_below(random, ARRAY_SIZE(leaves))];
	left = random_expression(random, depth - 1);
	right = random_expression(random, (unsigned)random_below(random, depth));
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
	return format(forms[random_below(random, ARRAY_SIZE(forms))], left, right);
#pragma GCC diagnostic pop
}

static const struct expr *parsed(struct arena *arena, const char *text)
{
	const struct expr *expr;

	assert_ok(expr_parse(arena, text, &(struct expr_scope){ names, ARRAY_SIZE(names) }, &expr,
			     &test_error));
	return expr;
}

/* Where Python fails, the code may not: it skips parts of lists that make no difference. */
static void add_checks(struct text *program, const struct expr *expr)
{
	struct value slots[] = { value_integer(0), value_integer(4) }, value;

	text_add(program, "\t{\n\t\tconst double wanted[] = { ");
	for (slots[0].integer = LEAST_N; slots[0].integer <= MOST_N; slots[0].integer++)
		if (expr_number(expr, slots, &value, &test_error) == 0)
			text_printf(program, "%.17e, ", value_number(value));
		else
			text_add(program, strchr(expr->text, '[') || strstr(expr->text, " in ")
						  ? "ANY, "
						  : "FAILS, ");
	text_printf(program,
		    "};\n\t\tfor (long long n = %d; n <= %d; n++) {\n\t\t\tint failed = 0;\n"
		    "\t\t\tdouble got = ",
		    LEAST_N, MOST_N);
	assert_ok(
		text_add_c_number(program, expr, (struct c_scope){ slots, unknown }, &test_error));
	text_printf(
		program,
		";\n\t\t\tif (wanted[n - %d] != ANY && wanted[n - %d] != (failed ? FAILS : got))\n"
		"\t\t\t\tprintf(\"%%s at %%lld\\n\", \"%s\", n);\n\t\t}\n\t}\n",
		LEAST_N, LEAST_N, expr->text);
}

static void the_code_gives_what_the_evaluator_does(STATE)
{
	struct random random = { 21 };
	autoarena arena = { 0 };
	autotext program = { 0 };

	text_printf(
		&program,
		"#include <stdio.h>\n#define ANY 0.25\n#define FAILS 0.5\n%sint main(void)\n{\n",
		expr_c_functions);
	for (unsigned i = 0; i < 300; i++)
		add_checks(&program, parsed(&arena, random_expression(&random, 1 + i % 3)));
	text_add(&program, "\treturn puts(\"done\") < 0;\n}\n");
	write_file("main.c", program.data);
	assert_string_equal(run_ok("cc -w main.c && ./a.out").out, "done\n");
}

static void what_is_known_is_worked_out_and_the_rest_is_named(STATE)
{
	const struct value slots[] = { value_integer(0), value_integer(4) };
	const struct c_scope scope = { slots, unknown };
	autoarena arena = { 0 };
	autotext code = { 0 };

	assert_ok(text_add_c_truth(&code, parsed(&arena, "P == 4 or n % 0"), scope, &test_error));
	assert_ok(text_add_c_membership(&code, value_string("b"),
					parsed(&arena, "['a'] if n > 3 else ['c']"), scope,
					&test_error));
	assert_string_equal(code.data, "10");
	assert_int_equal(
		text_add_c_truth(&code, parsed(&arena, "sum(range(n)) > 9"), scope, &test_error),
		ERR_INPUT);
	assert_contains(test_error.message, "sum(range(n))");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_code_gives_what_the_evaluator_does),
		TEST(what_is_known_is_worked_out_and_the_rest_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
