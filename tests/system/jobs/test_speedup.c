/* What users are told of a job's gain, from the job to the store, a package and the report. */
#include "tests/support/harness.h"

#define OUTPUT "'args': [{'name': 'y', 'type': 'float32', 'size': 1, 'access': 'write'}]"

/* A call takes @work steps. */
static void write_spinning_task(const char *fields, const char *work)
{
	write_task(
		"t", format("%s, " OUTPUT, fields),
		format("void kernel(float *y) { for (volatile int i = 0; i < %s; i++) {} *y = 1; }",
		       work));
}

static void a_confirmed_gain_travels_with_the_answer(STATE)
{
	json_t *best, *interval;

	write_spinning_task("'params': {'P': [0, 1]}, 'default': {'P': 0}", "(P ? 1000 : 50000)");
	best = run_ok("autotune tune t.json --json").json;
	assert_json(at(best, "leader.speedup_interval"), "null");
	best = at(best, "best");
	interval = at(best, "speedup_interval");
	assert_json(at(best, "config"), "{'P': 1}");
	assert_true(1 < number_at(interval, "0") &&
		    number_at(interval, "0") <= number_at(best, "speedup") &&
		    number_at(best, "speedup") <= number_at(interval, "1"));
	assert_contains(run_ok("autotune get t.json").out, "x, with 95% confidence");
	assert_contains(run_ok("autotune report t -o r.html && cat r.html").out, "at 95%)");
	assert_true(number_at(run_ok("autotune bench t.json --json").json,
			      "result.speedup_interval.0") > 1);

	run_ok("autotune export --format package -o t.jsonl && autotune import t.jsonl --store "
	       "other");
	assert_true(json_equal(
		at(run_ok("autotune get t.json --store other --json").json, "speedup_interval"),
		interval));
}

static void a_default_that_nothing_beats_stays_and_the_text_says_so(STATE)
{
	write_spinning_task("'params': {'P': [0, 1]}, 'default': {'P': 0}", "(P ? 50000 : 1000)");
	assert_contains(run_ok("autotune tune t.json").out, "nothing was gained");
	assert_json(at(run_ok("autotune get t.json --json").json, "speedup_interval"),
		    "[1.0, 1.0]");
	assert_contains(run_ok("autotune report t -o r.html && cat r.html").out,
			"<b>Nothing</b> was gained");
}

static void of_many_parameters_only_the_changes_are_shown(STATE)
{
	const char *params = "'P': [0, 1]", *preset = "'P': 0", *text;

	for (int i = 0; i < 200; i++) {
		params = format("'F%d': [0, 1], %s", i, params);
		preset = format("'F%d': 0, %s", i, preset);
	}
	write_spinning_task(format("'params': {%s}, 'default': {%s}", params, preset),
			    "(P ? 1000 : 50000)");
	assert_contains(run_ok("autotune tune t.json --strategy exhaustive --trials 2").out,
			"config  P=1\n        and the default's values for the other 200\n");
	run_ok("autotune tune t.json --strategy random --trials 1");
	text = run_ok("autotune jobs 1; autotune jobs 2; autotune get t.json | grep -v origin").out;
	assert_contains(text, "the default\n");
	assert_contains(text, " more changes\n");
	assert_contains(text, "F117=");
	for (; *text; text = strchr(text, '\n') + 1)
		assert_in_range(strcspn(text, "\n"), 0, 120);
	assert_contains(run_ok("autotune report t -o r.html && cat r.html").out,
			"changes to the default</summary>");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_confirmed_gain_travels_with_the_answer),
		TEST(a_default_that_nothing_beats_stays_and_the_text_says_so),
		TEST(of_many_parameters_only_the_changes_are_shown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
