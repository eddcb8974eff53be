#include <math.h>
#include <sodium.h>

#include "tests/support/outcomes.h"
#include "tests/support/tvm_log.h"

#define HERE "llvm -model=a"
#define FOUR_VALUES "'params': {'X': [1, 2, 3, 4]}"

static json_t *report(const char *words)
{
	return run_ok("autotune report --json %s", words).json;
}

static json_t *first_series(void)
{
	return at(report(""), "series.0");
}

/* No coordinate or label in it may have come out as something other than a number. */
static const char *page(const char *words)
{
	const char *html = run_ok("autotune report %s", words).out;

	run_ok("! autotune report %s | sed 's/sha256-[^;]*//' | grep -E "
	       "'[^a-z](nan|inf)([^a-gi-uw-z]|$)'",
	       words);
	assert_contains(html, "</html>");
	return html;
}

static const char *list_of(const json_t *array, const char *path)
{
	json_t *list = keep_json(json_array()), *item;
	size_t i;

	json_array_foreach(array, i, item)
		json_array_append(list, at(item, path));
	return keep_until_end(json_dumps(list, JSON_COMPACT), free);
}

static void an_empty_store_has_a_page_and_a_wrong_name_has_none(STATE)
{
	assert_contains(page(""), "no trials yet");
	assert_contains(run_expecting(3, "autotune report nothing -o r.html").err, "'nothing'");
	assert_int_equal(access("r.html", F_OK), -1);
}

static void a_real_job_is_reported_by_a_daemon(STATE)
{
	json_t *series;

	write_task("t",
		   "'params': {'X': [1, 2, 3]}, 'default': {'X': 2}, 'args': [{'name': 'y', "
		   "'type': 'int32', 'size': 1, 'access': 'write'}]",
		   "#if X != 2\n#error no such tile\n#endif\nvoid kernel(int *y) { *y = 1; }\n");
	start_daemon("--devices cpu");
	run_ok("autotune tune t.json");
	series = at(http("GET", "/v1/report?task=t", NULL).json, "series.0");
	assert_json(at(series, "default"),
		    "{'config': {'X': 2}, 'status': 'ok', 'trial': 1, 'relative': 1.0}");
	assert_string_equal(string_at(series, "origin"), "measured");
	assert_string_equal(list_of(at(series, "failures"), "count"), "[2]");
	assert_int_equal(http("GET", "/v1/report?shape=n=1", NULL).status, 400);
	assert_string_equal(run_ok("autotune report t.json -o r.html").out, "");
	assert_contains(read_file("r.html"), "no such tile");
	assert_contains(read_file("r.html"), "<g class=\"default\">");
	assert_lacks(read_file("r.html"), "Others reported");
}

static void convergence_follows_scores_and_not_seconds(STATE)
{
	add_outcomes(workload_of(external_task(FOUR_VALUES), "", HERE),
		     "[{'config': {'X': 4}, 'status': 'crash'}, {'config': {'X': 3}, 'seconds': 1, "
		     "'score': 4},"
		     "{'config': {'X': 2}, 'seconds': 1, 'score': 8}, {'config': {'X': 1}, "
		     "'seconds': 9, 'score': 2}]");
	assert_json(at(first_series(), "convergence"),
		    "{'every': 1, 'trials': [[1, null], [2, 2.0], [3, 4.0], [4, 1.0]], 'best': "
		    "[[2, 2.0], [4, 1.0]]}");
	assert_contains(page(""), "<path class=\"best\" d=\"M50.00 50.0H100.00V100.0H100\"/>");
}

static void parameters_come_by_influence_and_constants_apart(STATE)
{
	json_t *series;

	add_outcomes(
		workload_of(
			external_task(
				"'params': {'MINOR': [1, 2, 3], 'FIXED': ['x'], 'MAJOR': [10, 9]}"),
			"", HERE),
		"[{'config': {'MINOR': 1, 'FIXED': 'x', 'MAJOR': 10}, 'seconds': 2},"
		"{'config': {'MINOR': 2, 'FIXED': 'x', 'MAJOR': 10}, 'seconds': 4},"
		"{'config': {'MINOR': 3, 'FIXED': 'x', 'MAJOR': 10}, 'seconds': 10},"
		"{'config': {'MINOR': 1, 'FIXED': 'x', 'MAJOR': 9}, 'status': 'wrong'},"
		"{'config': {'MINOR': 2, 'FIXED': 'x', 'MAJOR': 9}, 'seconds': 40},"
		"{'config': {'MINOR': 3, 'FIXED': 'x', 'MAJOR': 9}, 'seconds': 20}]");
	series = first_series();
	assert_string_equal(list_of(at(series, "parameters"), "name"), "[\"MAJOR\",\"MINOR\"]");
	assert_json(at(series, "parameters.0.values"),
		    "[{'value': 9, 'trials': 3, 'failed': 1, 'best': 10.0, 'median': 15.0},"
		    "{'value': 10, 'trials': 3, 'failed': 0, 'best': 1.0, 'median': 2.0}]");
	/* Of the ranks' 17.5 squares, 4 lie within the values: 1 - (4 / 4) / (17.5 / 5). */
	assert_true(fabs(number_at(series, "parameters.0.influence") - 5.0 / 7) < 1e-9);
	assert_json(at(series, "parameters.1.influence"), "0.0");
	assert_json(at(series, "constants"), "{'FIXED': 'x'}");
}

static void causes_that_differ_only_in_numbers_are_one(STATE)
{
	json_t *failures;

	add_outcomes(
		workload_of(external_task(FOUR_VALUES), "", HERE),
		"[{'config': {'X': 1}, 'status': 'crash', 'reason': 'y[1] is 2 at 0x10'},"
		"{'config': {'X': 2}, 'status': 'wrong', 'reason': 'y[7] is -1.5e+07 at "
		"0x7fab\\nlog'},"
		"{'config': {'X': 3}, 'status': 'wrong', 'reason': 'y[10] is 3 at 0xc\\nanother'},"
		"{'config': {'X': 4}, 'status': 'wrong', 'reason': 'z[10] is 3 at 0xc'}]");
	failures = at(first_series(), "failures");
	assert_string_equal(list_of(failures, "count"), "[2,1,1]");
	assert_json(at(failures, "0"), "{'status': 'wrong', 'cause': 'y[7] is -1.5e+07 at 0x7fab', "
				       "'count': 2, 'config': {'X': 2}}");
	assert_contains(page(""), "No trial succeeded");
}

static void the_latest_playoff_leads_with_its_own_spreads(STATE)
{
	const struct workload *workload = workload_of(external_task(FOUR_VALUES), "", HERE);
	json_t *leaders;

	add_outcomes(workload,
		     "[{'config': {'X': 1}, 'seconds': 1, 'spread': 0.5}, {'config': {'X': 2}, "
		     "'seconds': 2},"
		     "{'config': {'X': 3}, 'seconds': 9}, {'config': {'X': 4}, 'seconds': 8}]");
	add_places(workload, "[{'config': {'X': 3}, 'seconds': 1}]");
	add_places(workload, "[{'config': {'X': 2}, 'seconds': 2, 'spread': 0.125}, {'config': "
			     "{'X': 1}, 'seconds': 4, 'spread': 0.25}]");
	leaders = at(first_series(), "leaders");
	assert_string_equal(list_of(leaders, "config.X"), "[2,1,4,3]");
	assert_string_equal(list_of(leaders, "playoff"), "[true,true,false,false]");
	assert_string_equal(list_of(leaders, "relative"), "[1.0,2.0,4.0,4.5]");
	assert_string_equal(list_of(leaders, "error"), "[0.125,0.5,null,null]");
	assert_contains(page(""), "±12.5%");

	add_places(workload, "[{'config': {'X': 2}, 'seconds': 2}, {'config': {'X': 1}, 'seconds': "
			     "4, 'samples': 0}]");
	add_outcomes(workload, "[{'config': {'X': 2}, 'status': 'wrong'}]");
	assert_string_equal(list_of(at(first_series(), "leaders"), "spread"), "[0.5,null,null]");
}

static void figures_are_compared_in_their_own_direction(STATE)
{
	const struct task *task = external_task(FOUR_VALUES ", 'goal': 'maximise'");
	const char *two = "[{'config': {'X': 1}, 'figure': %s, 'reported': true}, {'config': {'X': "
			  "2}, 'figure': %s, 'reported': true}]";

	add_outcomes(workload_of(task, "n=1", HERE), format(two, "2", "8"));
	assert_string_equal(string_at(first_series(), "goal"), "maximise");
	assert_string_equal(list_of(at(first_series(), "leaders"), "relative"), "[1.0,4.0]");
	add_outcomes(workload_of(task, "n=2", HERE), format(two, "-2", "8"));
	assert_string_equal(string_at(first_series(), "scale"), "difference");
	assert_string_equal(list_of(at(first_series(), "leaders"), "relative"), "[0.0,10.0]");
	add_outcomes(workload_of(task, "n=3", HERE), format(two, "-1.7e308", "1.7e308"));
	add_outcomes(workload_of(task, "n=4", HERE), format(two, "1e-300", "1e300"));
	add_outcomes(workload_of(task, "n=5", HERE), format(two, "0", "0"));
	assert_contains(page(""), "Others reported 2 trials");
	assert_contains(page(""), "higher is better");
}

static void coverage_tells_targets_and_origins_apart(STATE)
{
	const struct task *task = task_of(FOUR_VALUES ", 'shape': {'n': 1}");
	struct records records = { .workload = workload_of(task, "n=2", "llvm -model=b") };
	const char *grid;
	json_t *packaged;

	add_trials(records, "[[{'X': 1}, 1], [{'X': 2}, 2], [{'X': 3}, 0]]");
	add_playoff(records, "[[{'X': 2}, 1], [{'X': 1}, 2]]", 2);
	run_ok("autotune export --format package -o p.gz && autotune import p.gz --store other");
	packaged = at(report("--store other"), "series.0");
	assert_string_equal(string_at(packaged, "origin"), "imported");
	assert_string_equal(list_of(at(packaged, "leaders"), "config.X"), "[2,1]");
	assert_json(at(packaged, "convergence"), "null");
	assert_contains(page("--store other"), "only successes");

	add_many_outcomes("n=3", 5);
	write_file("in.log", tvm_line("cuda -model=c", 1, 1, "1"));
	run_ok("autotune import in.log");
	assert_string_equal(list_of(at(report(""), "coverage"), "origin"),
			    "[\"reported\",\"measured\"]");
	assert_string_equal(list_of(at(report(""), "targets"), "trials"), "[5,3,0]");
	assert_string_equal(list_of(at(report(""), "targets"), "autotvm_series"), "[0,0,1]");
	assert_string_equal(list_of(at(report("--target 'llvm -model=b'"), "series"), "shape.n"),
			    "[2]");
	assert_contains(page(""), "<b>5</b> reported</span> </td><td>\u2013</td>");
	add_many_outcomes("n=10", 1);
	grid = strstr(page(""), "id=\"coverage\"");
	expect(grid && strstr(grid, "n=<b>2<") < strstr(grid, "n=<b>10<"),
	       "shapes are out of order");
}

static void a_large_store_is_cut_down_and_says_so(STATE)
{
	json_t *json;

	for (int n = 1; n <= 13; n++)
		add_many_outcomes(format("n=%d", n), n == 13 ? 4499 : 1);
	json = report("");
	assert_json(at(json, "left_out"), "{'series': 1, 'coverage': 0, 'targets': 0}");
	assert_int_equal(integer_at(json, "series.11.shape.n"), 2);
	assert_int_equal(integer_at(json, "series.0.failed"), 449);
	assert_int_equal(json_array_size(at(json, "series.0.convergence.trials")), 1499);
	assert_int_equal(integer_at(json, "series.0.convergence.trials.1.0"), 5);
	json = at(json, "series.0");
	assert_int_equal(integer_at(json, "parameters.0.values_left_out"), 4499 - 32);
	assert_int_equal(integer_at(json, "parameters.0.values.31.value"), 4498);
	json = at(json, "convergence.best");
	assert_json(json_array_get(json, json_array_size(json) - 1), "[4499, 1.0]");
	assert_contains(page(""), "leaves out 1.");
}

#define HOSTILE "</style><script>`\\\"&%s"

static void users_text_stays_text(STATE)
{
	const char *html;

	add_outcomes(
		workload_of(external_task("'params': {'X': ['" HOSTILE "', '<i>'], 'Y': ['<i>']}"),
			    "", "llvm -model=<i>"),
		"[{'config': {'X': '" HOSTILE "', 'Y': '<i>'}, 'seconds': 1},"
		"{'config': {'X': '<i>', 'Y': '<i>'}, 'status': 'crash', 'reason': "
		"'<i>\\u001b\\u202e" HOSTILE "'}]");
	html = page("--target 'llvm -model=<i>'");
	assert_contains(html, "&#60;/style&#62;&#60;script&#62;&#39;&#34;&#38;%s");
	assert_lacks(html, "<script");
	assert_lacks(html, "<i>");
	assert_lacks(html, "\033");
	assert_lacks(html, string_at(parse("['\\u202e']"), "0"));
}

static void the_page_allows_its_own_style_and_nothing_else(STATE)
{
	static const char *const ways_out[] = {
		"src=", "url(", "@import", "//", "style=", "<link"
	};
	unsigned char hash[crypto_hash_sha256_BYTES];
	const char *html, *style, *end;
	char encoded[64];

	add_many_outcomes("", 10);
	html = page("");
	style = strstr(html, "<style>");
	end = strstr(html, "</style>");
	expect(style && end, "there is no style");
	for (size_t i = 0; i < ARRAY_SIZE(ways_out); i++)
		assert_lacks(style, ways_out[i]);
	style += strlen("<style>");
	crypto_hash_sha256(hash, (const unsigned char *)style, (size_t)(end - style));
	sodium_bin2base64(encoded, sizeof(encoded), hash, sizeof(hash),
			  sodium_base64_VARIANT_ORIGINAL);
	assert_contains(html,
			format("content=\"default-src 'none'; style-src 'sha256-%s';", encoded));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(an_empty_store_has_a_page_and_a_wrong_name_has_none),
		TEST(a_real_job_is_reported_by_a_daemon),
		TEST(convergence_follows_scores_and_not_seconds),
		TEST(parameters_come_by_influence_and_constants_apart),
		TEST(causes_that_differ_only_in_numbers_are_one),
		TEST(the_latest_playoff_leads_with_its_own_spreads),
		TEST(figures_are_compared_in_their_own_direction),
		TEST(coverage_tells_targets_and_origins_apart),
		TEST(a_large_store_is_cut_down_and_says_so),
		TEST(users_text_stays_text),
		TEST(the_page_allows_its_own_style_and_nothing_else),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
