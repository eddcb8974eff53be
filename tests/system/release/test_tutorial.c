/* Follows docs/tutorial.md as a reader would: saves its files, and runs its commands unchanged. */
#include "tests/support/harness.h"

/* What one numbered step of the page did. */
struct step {
	const char *out, *err;
	const char *sample; /* the output that the page shows, or "" */
};

/* Cuts *@text at the first @mark, and returns what came before. *@text is NULL if there is none. */
static char *take_until(char **text, const char *mark)
{
	char *start = *text, *end = strstr(start, mark);

	*text = end ? end + strlen(mark) : NULL;
	if (end)
		*end = '\0';
	return start;
}

/* The prose before a file ends with "`NAME`:". */
static const char *file_name_in(char *prose)
{
	const char *name = take_until(&prose, "`:\n\n");

	expect(prose && !*prose, "no file is named at the end of: %s", name);
	name = strrchr(name, '`');
	expect(name, "a file's name has no opening quote");
	return name + 1;
}

/* Carries out the next step of *@page, whose heading must have @title in it. */
static struct step follow(char **page, const char *title)
{
	struct step step = { "", "", "" };
	char *rest;

	expect(*page, "the page ends before '%s'", title);
	rest = take_until(page, "\n## ");
	assert_contains(format("%.*s", (int)strcspn(rest, "\n"), rest), title);
	for (char *prose = take_until(&rest, "```"); rest; prose = take_until(&rest, "```")) {
		const char *language = take_until(&rest, "\n"), *block;

		expect(rest, "a block in '%s' is empty", title);
		block = take_until(&rest, "```");
		expect(rest, "a block in '%s' has no end", title);
		if (streq(language, "sh")) {
			struct ran ran;

			write_file("commands", block);
			/* The make that runs this test must not steer the reader's. */
			ran = run_ok("env -u MAKEFLAGS -u MAKELEVEL bash -e commands");
			step.out = format("%s%s", step.out, ran.out);
			step.err = format("%s%s", step.err, ran.err);
		} else if (streq(language, "text")) {
			step.sample = block;
		} else {
			write_file(file_name_in(prose), block);
		}
	}
	return step;
}

/* Such as "ROWS=8 COLUMNS=4", with its line end. */
static const char *config_in(const char *answer)
{
	const char *config = strstr(answer, "ROWS=");

	expect(config, "no config is in: %s", answer);
	return format("%.*s\n", (int)strcspn(config, "\n"), config);
}

/* Returns the tuned config. */
static const char *reach_a_tuned_build(char **page)
{
	const char *tuned;
	struct step step;

	follow(page, "the slow loop");
	follow(page, "parameters");
	step = follow(page, "Describe the task");
	assert_string_equal(step.out, step.sample);

	step = follow(page, "Build with whatever is known");
	assert_string_equal(step.sample, "42, with ROWS=1 COLUMNS=512\n");
	assert_contains(step.out, step.sample);
	assert_contains(step.err, "using the default config");

	step = follow(page, "Tune");
	assert_contains(step.sample, "match   model, exact shape\n");
	assert_contains(step.out, "match   model, exact shape\n");
	assert_contains(step.out, "x the default's speed (cold:");
	assert_string_equal(statuses_of(run_ok("autotune jobs 1 --json").json),
			    "ok ok ok ok ok ok ok ok ok");
	tuned = config_in(step.out);

	assert_contains(follow(page, "Build again").out, format("42, with %s", tuned));
	assert_lacks(run_ok("MAKEFLAGS= make").out, "-o demo");
	return tuned;
}

static void every_step_does_what_the_page_says(STATE)
{
	char *page = format("%s", read_file(source_path("docs/tutorial.md")));
	const char *tuned;
	struct step step;

	take_until(&page, "\n## ");
	tuned = reach_a_tuned_build(&page);

	step = follow(&page, "another size");
	assert_string_equal(config_in(step.out), tuned);
	assert_contains(step.err, "it was tuned for n=512");
	assert_contains(step.out, "To improve it: autotune tune transpose.json n=500");
	assert_contains(run_ok("autotune get transpose.json n=255").out, "match   default");
	assert_contains(run_ok("autotune get transpose.json n=1025").out, "match   default");

	step = follow(&page, "a bug");
	assert_contains(step.err, "3 of 9 trials failed, the first as wrong");
	assert_contains(step.err, "was not written");
	assert_lacks(config_in(step.out), "ROWS=1 ");
	assert_contains(step.out, tuned);

	follow(&page, "Keep the result");
	assert_contains(run_ok("rm tuned.h && AUTOTUNE_STORE=empty MAKEFLAGS= make && ./demo").out,
			format("42, with %s", tuned));
	assert_int_not_equal(run("echo 'int edit;' >> transpose.c; autotune lock --check").status,
			     0);

	assert_string_equal(follow(&page, "Where to go next").out, "");
	assert_null(page);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(every_step_does_what_the_page_says),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
