/* What must hold for all input, tried on input that is random but the same in every run. */
#include "tests/fuzz/fuzz.h"
#include "tests/support/harness.h"

#define MUTANTS_PER_TARGET 600
#define EXPRESSIONS 4000
#define VALUE_LISTS 300

static const struct text *present_input;

void fuzz_fail(const char *file, int line, const char *claim)
{
	fail_test(file, line, "untrue: %s\nThe last message: %s\nThe input: %s", claim,
		  fuzz_error.message, present_input ? text_string(present_input) : "none");
}

static bool try_input(const struct fuzz_target *target, const struct text *input)
{
	bool is_taken;

	present_input = input;
	is_taken = target->run(input);
	present_input = NULL;
	return is_taken;
}

static size_t split_seeds(const struct text *all, struct text *seeds, size_t room)
{
	size_t count = 0;

	for (const char *at = all->data, *end; at; at = end ? end + strlen(SEED_SEPARATOR) : NULL) {
		end = strstr(at, SEED_SEPARATOR);
		expect(count < room, "too many seeds");
		seeds[count].data =
			format("%.*s", (int)(end ? (size_t)(end - at) : strlen(at)), at);
		seeds[count].length = strlen(seeds[count].data);
		count++;
	}
	return count;
}

static void drive(const struct fuzz_target *target)
{
	struct random random = { 1 };
	struct text seeds[32] = { 0 };
	autotext all = { 0 };
	size_t count, taken = 0;

	read_seeds(target, &all);
	count = split_seeds(&all, seeds, ARRAY_SIZE(seeds));
	for (size_t i = 0; i < count; i++)
		expect(try_input(target, &seeds[i]), "%s refuses its seed %zu: %s", target->name,
		       i + 1, fuzz_error.message);
	for (size_t i = 0; i < MUTANTS_PER_TARGET; i++) {
		autotext once = { 0 };
		autotext twice = { 0 };

		text_add_mutant(&once, &seeds[random_below(&random, count)], &all, &random);
		text_add_mutant(&twice, &once, &all, &random);
		taken += try_input(target, i % 2 ? &once : &twice);
	}
	expect(taken > MUTANTS_PER_TARGET / 50 && taken < MUTANTS_PER_TARGET,
	       "%s took %zu mutants, so one of its sides goes untried", target->name, taken);
}

static void every_fuzz_target_holds_for_mutants_of_its_seeds(STATE)
{
	for (size_t i = 0; i < fuzz_target_count; i++)
		drive(&fuzz_targets[i]);
}

/* A grammar. In it N is a number, S a small whole one, and L a list. The first rules end it. */
#define NUMBER_LEAVES 5
#define LIST_LEAVES 4
/* clang-format off */
static const char *const number_rules[] = {
	"S", "0.5", "2.75", "1e3", "True", "N + N", "N - N", "N * N", "N / S", "N // S", "N % S",
	"N // 0.75", "N % -2.5", "(N)", "(-N)", "(N) ** 2", "(S) ** S", "(S & S | S ^ ~S)",
	"(S << 3 >> 1)", "(N < N <= N)", "(N == N)", "(N != N > N)", "(N >= N)", "(N and N or N)",
	"(not N)", "(N if N else N)", "(N in L)", "(N not in L)", "(L == L)", "min(N, N)", "max(L)",
	"sum(L)", "len(L)", "abs(N)", "int(N)", "float(N)", "math.ceil(N)", "math.floor(N)",
	"(L)[S]", "(2 ** 53 + S == 2.0 ** 53)", "(2 ** 53 + S > 2.0 ** 53)",
};
static const char *const list_rules[] = {
	"[N]", "[N, N, N]", "list(range(S, S))", "list(range(S, S, S))", "L + L", "(L) * S",
	"[i * (N) for i in L]", "[i - j for i in L for j in L if i > j]",
};
/* clang-format on */

static void add_expansion(struct text *text, const char *rule, int depth, struct random *random)
{
	size_t numbers = depth > 0 ? ARRAY_SIZE(number_rules) : NUMBER_LEAVES;
	size_t lists = depth > 0 ? ARRAY_SIZE(list_rules) : LIST_LEAVES;

	for (; *rule; rule++) {
		if (*rule == 'N')
			add_expansion(text, number_rules[random_below(random, numbers)], depth - 1,
				      random);
		else if (*rule == 'L')
			add_expansion(text, list_rules[random_below(random, lists)], depth - 1,
				      random);
		else if (*rule == 'S')
			text_printf(text, "%d", (int)random_below(random, 13) - 5);
		else
			text_add_bytes(text, rule, 1);
	}
}

/* Adds the expression, a tab, and its value or "refused". Python's integers do not overflow. */
static void add_case(struct text *cases, const char *source)
{
	autoarena arena = { 0 };
	const struct expr *expr;
	struct value value;
	int status;

	assert_ok(expr_parse(&arena, source, &(struct expr_scope){ 0 }, &expr, &test_error));
	status = expr_eval(expr, NULL, &arena, &value, &test_error);
	if (status < 0 && strstr(test_error.message, "overflows"))
		return;
	text_printf(cases, "%s\t", source);
	if (status == 0)
		text_add_value(cases, value);
	text_add_line(cases, status == 0 ? "" : "refused");
}

static void expressions_agree_with_python(STATE)
{
	struct random random = { 2 };
	autotext cases = { 0 };
	struct ran python;

	for (int i = 0; i < EXPRESSIONS; i++) {
		autotext source = { 0 };

		add_expansion(&source, i % 4 ? "N" : "L", 1 + i % 3, &random);
		add_case(&cases, text_string(&source));
	}
	write_file("cases", text_string(&cases));
	write_file(
		"check.py",
		"import math\n"
		"def typed(v):\n"
		"    return [typed(i) for i in v] if type(v) is list else (v, type(v) is float)\n"
		"agreed = 0\n"
		"for line in open('cases'):\n"
		"    source, ours = line.rstrip().split('\\t')\n"
		"    try:\n"
		"        theirs = eval(source)\n"
		"    except (ArithmeticError, IndexError, ValueError):\n"
		"        theirs = 'refused'\n"
		"    refused = 'refused'\n"
		"    assert typed(theirs) == typed(eval(ours)), (source, ours, theirs)\n"
		"    agreed += theirs != refused\n"
		"print([agreed])\n");
	python = run_ok("python3 -W ignore check.py");
	assert_in_range(integer_at(python.json, "0"), EXPRESSIONS / 2, EXPRESSIONS);
}

static bool has_value(const json_t *list, size_t count, struct value wanted)
{
	struct value value;

	for (size_t i = 0; i < count; i++)
		if (value_from_json(json_array_get(list, i), &value) && value_equal(value, wanted))
			return true;
	return false;
}

static void a_parameter_keeps_the_first_of_equal_values_in_order(STATE)
{
	static const char *const pool[] = { "1",
					    "1.0",
					    "true",
					    "'1'",
					    "0",
					    "-0.0",
					    "-3",
					    "2.5",
					    "'a'",
					    "''",
					    "9007199254740992",
					    "9007199254740993",
					    "9007199254740992.0" };
	struct random random = { 3 };

	for (int round = 0; round < VALUE_LISTS; round++) {
		autotext list = { 0 };
		struct value kept, value;
		json_t *given, *item;
		size_t i, count = 0;

		for (uint64_t more = 1 + random_below(&random, 12); more > 0; more--)
			text_add_item(&list, pool[random_below(&random, ARRAY_SIZE(pool))]);
		given = parse(format("[%s]", list.data));
		kept = workload_of(task_of(format("'params': {'P': [%s]}", list.data)), "", "llvm")
			       ->values[0];
		json_array_foreach(given, i, item) {
			if (!value_from_json(item, &value) || has_value(given, i, value))
				continue;
			expect(count < kept.count && value.kind == kept.items[count].kind &&
				       value_equal(value, kept.items[count]),
			       "item %zu of %s is lost", i, list.data);
			count++;
		}
		assert_int_equal(kept.count, count);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(every_fuzz_target_holds_for_mutants_of_its_seeds),
		TEST(expressions_agree_with_python),
		TEST(a_parameter_keeps_the_first_of_equal_values_in_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
