/* The parsing of a command's options, and its --help. */
#include "cli/command.h"
#include "tests/support/harness.h"

#define MANY 1000

static const struct option_spec colour_option = {
	.name = "colour", .alias = "color", .value = "NAME", .help = "a long one"
};

static int do_nothing(struct invocation *invocation, struct error *err)
{
	(void)invocation;
	(void)err;
	return 0;
}

static const struct command paint_command = {
	.name = "paint",
	.synopsis = "[WALL]",
	.summary = "Paint a wall",
	.options = OPTIONS(&output_option, &colour_option, &minimise_option),
	.max_words = 1,
	.run = do_nothing,
};

/* The words of @line are separated by single spaces. */
static int invoke(const struct command *command, const char *line, struct invocation *out)
{
	char **argv = keep_until_end(calloc(strlen(line) + 2, sizeof(*argv)), free);
	char *rest = format("%s", line);
	int argc = 0;

	while (rest)
		argv[argc++] = strsep(&rest, " ");
	return command_invoke(command, argc, argv, out, &test_error);
}

static void every_spelling_gives_the_value(STATE)
{
	static const char *const lines[] = {
		"--output f wall", "wall --output=f", "-o f wall", "-of wall", "-o e wall -o f",
	};

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		CLEANUP(invocation_free) struct invocation invocation = { 0 };

		assert_ok(invoke(&paint_command, lines[i], &invocation));
		assert_string_equal(option_value(&invocation, &output_option), "f");
		assert_string_equal(invocation.words[0], "wall");
		assert_false(option_given(&invocation, &colour_option));
	}
}

static void an_alias_is_the_same_option(STATE)
{
	CLEANUP(invocation_free) struct invocation invocation = { 0 };

	assert_ok(invoke(&paint_command, "--color=red --minimize", &invocation));
	assert_string_equal(option_value(&invocation, &colour_option), "red");
	assert_true(option_given(&invocation, &minimise_option));
}

static void a_mistake_is_named(STATE)
{
	static const char *const cases[][2] = {
		{ "--quiet", "paint has no option --quiet" },
		{ "--col red", "paint has no option --col" },
		{ "--colours red", "paint has no option --colours" },
		{ "--colour", "--colour needs a value" },
		{ "--colour=", "--colour needs a value" },
		{ "--json=1", "--json takes no value" },
		{ "wall -- --json", "usage: autotune paint [WALL]" },
		{ "--socket a --store b", "not both" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(invocation_free) struct invocation invocation = { 0 };

		assert_int_equal(invoke(&paint_command, cases[i][0], &invocation), ERR_INPUT);
		assert_contains(test_error.message, cases[i][1]);
	}
}

static void help_has_the_commands_options_and_then_the_common_ones(STATE)
{
	CLEANUP(invocation_free) struct invocation invocation = { 0 };

	assert_ok(invoke(&paint_command, "too many -h", &invocation));
	assert_contains(invocation.output.data,
			"Usage: autotune paint [WALL]\n\nPaint a wall.\n\n"
			"  -o, --output FILE          write to FILE, in one step\n"
			"      --colour NAME          a long one\n");
	assert_contains(invocation.output.data, "last number\n      --socket PATH");
}

static void there_is_no_limit_on_options_or_on_their_uses(STATE)
{
	static struct option_spec table[MANY + 1];
	const struct command command = { .name = "many", .option_table = table, .run = do_nothing };
	CLEANUP(invocation_free) struct invocation invocation = { 0 };
	autotext line = { 0 };
	size_t next = 0;

	for (int i = 0; i < MANY; i++) {
		table[i] = (struct option_spec){ .name = format("o%d", i), .value = "N" };
		text_printf(&line, "--o%d=%d --o0=again ", i, i);
	}
	text_add(&line, "--json");
	assert_ok(invoke(&command, line.data, &invocation));
	assert_string_equal(option_value(&invocation, &table[MANY - 1]), "999");
	assert_string_equal(option_next(&invocation, &table[0], &next), "0");
	for (int i = 0; i < MANY; i++)
		assert_string_equal(option_next(&invocation, &table[0], &next), "again");
	assert_null(option_next(&invocation, &table[0], &next));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(every_spelling_gives_the_value),
		TEST(an_alias_is_the_same_option),
		TEST(a_mistake_is_named),
		TEST(help_has_the_commands_options_and_then_the_common_ones),
		TEST(there_is_no_limit_on_options_or_on_their_uses),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
