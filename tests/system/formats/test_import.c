/* Logs in and out, and AutoTVM's workloads as queries. */
#include <signal.h>

#include "base/clock.h"
#include "tests/support/gated.h"
#include "tests/support/tvm_log.h"

#define GPU "cuda -model=a"

static json_t *import(const char *text)
{
	write_file("in.log", text);
	return run_ok("autotune import in.log --json").json;
}

static void bad_lines_are_reported_by_number_and_good_ones_kept(STATE)
{
	const char *log = format("%s%.70s\n\n%s", tvm_line(GPU, 1, 1, "1"),
				 tvm_line(GPU, 2, 2, "1"), tvm_line(GPU, 3, 3, "1"));
	struct ran ran;

	write_file("in.log", log);
	assert_contains(run_expecting(2, "autotune import --strict in.log").err,
			"in.log: line 2: it is cut short");
	assert_int_equal(tvm_id(GPU, 1), 0);
	ran = run_ok("autotune import in.log");
	assert_string_equal(ran.out, "in.log: 2 imported, 0 already there, 1 bad\n");
	assert_contains(ran.err, "line 2");
	assert_int_equal(tvm_id(GPU, 1) + tvm_id(GPU, 2) + tvm_id(GPU, 3), 4);

	write_file("in.log", tvm_line("cuda\\nline 7: forged", 1, 1, "1"));
	assert_lacks(run("autotune import in.log").err, "\nline 7");
}

static void only_a_real_time_can_win(STATE)
{
	json_t *report =
		import(format("%s%s%s%s%s", tvm_line(GPU, 1, 1, "0"), tvm_line(GPU, 1, 2, "-1"),
			      tvm_line(GPU, 1, 3, "NaN"), tvm_line(GPU, 1, 4, "1.2"),
			      tvm_line(GPU, 1, 5, "0.1, 2.4")));

	assert_int_equal(integer_at(report, "bad"), 3);
	assert_contains(string_at(report, "files.0.problems.2.message"), "NaN is no time");
	assert_int_equal(tvm_id(GPU, 1), 4);
}

static void failures_and_configs_without_knobs_never_answer(STATE)
{
	write_file("in.log", format("%s%s%s", tvm_line(GPU, 1, 1, "0.1"),
				    tvm_line(GPU, 1, 2, "0.2"), tvm_line(GPU, 1, 3, "0.3")));
	run_ok("sed -i '1s/\\[\\[\"id\", \"ot\", 1\\]\\]/[]/; 2s/\\], 0, 1.5/], 4, 1.5/' in.log");
	assert_contains(run_ok("autotune import in.log").out, "3 imported");
	assert_int_equal(tvm_id(GPU, 1), 3);
}

static void the_earliest_line_wins_a_tie_and_imports_join(STATE)
{
	import(format("%s%s", tvm_line(GPU, 1, 9, "2"), tvm_line(GPU, 1, 1, "2")));
	import(tvm_line(GPU, 1, 5, "2"));
	assert_int_equal(tvm_id(GPU, 1), 9);
	import(tvm_line(GPU, 1, 7, "1"));
	assert_int_equal(tvm_id(GPU, 1), 7);
}

static void importing_again_adds_only_what_is_new(STATE)
{
	const char *first = tvm_line(GPU, 1, 1, "2"),
		   *both = format("%s%s", first, tvm_line(GPU, 1, 2, "1"));

	assert_int_equal(integer_at(import(format("%s%s", first, first)), "imported"), 1);
	assert_int_equal(integer_at(import(both), "duplicates"), 1);
	assert_int_equal(integer_at(import(both), "imported"), 0);
	assert_string_equal(run_ok("autotune export --format autotvm").out, both);
}

static void a_log_is_the_same_however_it_was_saved(STATE)
{
	static const char *const conversions[] = {
		"gzip",
		"sed 's/$/\\r/'",
		"(printf '\\357\\273\\277'; cat)",
		"(echo '# note'; cat; echo '  # more')",
		"head -c -1",
		"sed 's/^/  /'",
	};
	const char *log = format("%s%s", tvm_line(GPU, 1, 1, "2"), tvm_line(GPU, 2, 2, "1"));

	write_file("in.log", log);
	for (size_t i = 0; i < ARRAY_SIZE(conversions); i++)
		assert_string_equal(
			run_ok("cat in.log | %s | autotune import - --strict --store s%zu >&2 && "
			       "autotune export --format autotvm --store s%zu",
			       conversions[i], i, i)
				.out,
			log);
	assert_contains(run_expecting(2, "iconv -t UTF-16 in.log | autotune import -").err,
			"UTF-16");
	assert_contains(run_expecting(2, "gzip < in.log | head -c -9 | autotune import -").err,
			"cut short");
	assert_contains(run_expecting(2, "echo '{\"i\": [[\"x\"]], \"r\": [[1], 0], \"v\": "
					 "\"v0.6\"}' | autotune import -")
				.err,
			"auto_scheduler");
	assert_contains(run_expecting(2, "autotune import gone.log store in.log").err,
			"gone.log: No such file");
	assert_contains(run_ok("(head -c 3000000 /dev/zero | tr '\\0' x; echo; cat in.log) | "
			       "autotune import -")
				.err,
			"line 1: it is longer");
	assert_string_equal(run_ok("autotune export --format autotvm").out, log);
}

static void old_logs_with_retired_options_are_matched(STATE)
{
	import(quotes("{'i': ['llvm -device=arm_cpu -model=pi -target=armv7l-linux-gnueabihf "
		      "-system-lib', 'topi_nn_conv2d', [[1, 2], 'NCHW'], {},"
		      " ['conv2d'], {'i': 3, 't': 'direct', 'c': null, 'e': [['tile', 'sp', [-1, "
		      "4]]]}], 'r': [[0.5], 0, 1, 2], 'v': 0.1}\n"));
	assert_json(at(run_ok("autotune get --workload \"('topi_nn_conv2d', (1.0, 2), 'NCHW')\" "
			      "--require model --json"
			      " --target 'llvm -model=pi -mtriple=armv7l-linux-gnueabihf'")
			       .json,
		       "config"),
		    "{'i': 3, 't': 'direct', 'c': null, 'e': [['tile', 'sp', [-1, 4]]]}");
}

static void pythons_numbers_and_long_workloads_survive(STATE)
{
	const char *huge = "123456789012345678901234567890", *text = format("%0900d", 7);
	const char *line = quotes(format(
		"{'input': ['cuda', 'op', [%s, '%s', true, [1, 1]], {'ignored': 1}], 'config': "
		"{'index': %s,"
		" 'entity': [['id', 'ot', 1]]}, 'result': [[1], 0, NaN, 1], 'version': 0.2}\n",
		huge, text, huge));
	const char *ask = "autotune get --target cuda --json --workload";

	import(line);
	assert_contains(run_ok("%s '[\"op\", %s, \"%s\", 1.0, [1, 1]]'", ask, huge, text).out,
			format("{\"index\": %s, \"entity\"", huge));
	run_expecting(3, "%s '[\"op\", %s, \"%s\", 1, 1]'", ask, huge, text);
	run_expecting(3, "%s '[\"op\", %.29s1, \"%s\", 1, [1, 1]]'", ask, huge, text);
	assert_contains(run_expecting(2, "%s '[\"op\", 1'", ask).err, "workload: it is cut short");
	assert_string_equal(run_ok("autotune export --format autotvm").out, line);
}

static void an_export_for_a_target_has_each_workloads_answer(STATE)
{
	const char *own = tvm_line(GPU, 1, 2, "2"),
		   *borrowed = tvm_line("cuda -model=b", 2, 4, "1");

	import(format("%s%s%s%s%s", tvm_line(GPU, 1, 1, "3"), own,
		      tvm_line("cuda -model=b", 1, 3, "1"), borrowed, tvm_line("llvm", 3, 5, "1")));
	assert_string_equal(run_ok("autotune export --format autotvm --target '" GPU
				   "' -o best.log && cat best.log")
				    .out,
			    format("%s%s", own, borrowed));
	assert_contains(run_expecting(2, "autotune export --format xml -o best.log").err,
			"autotvm or package");
	assert_string_equal(read_file("best.log"), format("%s%s", own, borrowed));
}

static void write_large_log(const char *path, int first, int count)
{
	run_ok("seq %d %d | awk '{ print \"{\\\"input\\\": [\\\"cuda\\\", \\\"op\\\", [\" $1 \"], "
	       "{}], \\\"config\\\": {\\\"entity\\\": [[\\\"id\\\", "
	       "\\\"ot\\\", \" $1 \"]]}, \\\"result\\\": [[1], 0, 1, 1]}\" }' > %s",
	       first, first + count - 1, path);
}

static void wait_for_store_to_pass(const char *size)
{
	for (double start = clock_now(); !*run_ok("find store -name data.mdb -size +%s", size).out;
	     clock_sleep(0.005))
		expect(clock_now() - start < 60, "the import writes nothing");
}

static void an_import_that_is_killed_leaves_nothing_and_blocks_nothing(STATE)
{
	pid_t daemon = start_daemon(""), client;

	write_large_log("large.log", 1, 300000);
	client = start("autotune import large.log 2> err");
	wait_for_store_to_pass("4M");
	assert_int_equal(tvm_id("cuda", 1), 0);
	finish(daemon, SIGKILL);
	assert_int_not_equal(finish(client, 0), 0);

	start_daemon("");
	assert_int_equal(tvm_id("cuda", 1), 0);
	assert_string_equal(run_ok("autotune export --format autotvm").out, "");
	assert_contains(run_ok("head -n 12000 large.log | autotune import -").out,
			"12000 imported");
	assert_int_equal(tvm_id("cuda", 1) + tvm_id("cuda", 12000) + tvm_id("cuda", 12001), 12001);
}

/* The last line is bad, so the import is under way until it fails. */
static void trials_are_committed_during_an_import(STATE)
{
	pid_t client;

	start_daemon("");
	write_gated_task("[1, " GATED "]", 1);
	run_ok("autotune tune t.json --detach --trial-timeout 5m");
	wait_for_file("reached");
	write_large_log("large.log", 1, 200000);
	run_ok("echo bad >> large.log");
	client = start("autotune import --strict large.log 2> err");
	wait_for_store_to_pass("4M");
	write_file("open", "");
	assert_string_equal(statuses_of(run_ok("autotune jobs 1 --follow --json").json), "ok ok");
	finish(client, 0);
	assert_contains(read_file("err"), "line 200001");
	assert_int_equal(tvm_id("cuda", 1), 0);
	run_ok("autotune get t --require exact");
}

/* The killed one is a daemon, since a private engine would outlive its client. */
static void eight_writers_share_a_new_store_and_one_is_killed(STATE)
{
	pid_t writers[7], victim, client;
	size_t lines;

	for (int i = 0; i < 8; i++)
		write_large_log(format("%d.log", i), 1 + 6000 * i, 6000);
	for (size_t i = 0; i < ARRAY_SIZE(writers); i++)
		writers[i] = start("autotune import %zu.log --store store > /dev/null", i);
	victim = start_daemon("--devices none");
	client = start("autotune import 7.log > /dev/null 2>&1");
	wait_for_store_to_pass("1M");
	finish(victim, SIGKILL);
	finish(client, 0);
	unsetenv("AUTOTUNE_SOCKET");
	for (size_t i = 0; i < ARRAY_SIZE(writers); i++) {
		lines = strtoul(run_ok("autotune export --format autotvm | tee seen | wc -l").out,
				NULL, 10);
		assert_int_equal(lines % 6000, 0);
		run_ok("cat ?.log | sort > all && ! sort seen | comm -23 - all | grep .");
		assert_int_equal(finish(writers[i], 0), 0);
	}
	for (int i = 0; i < 7; i++)
		assert_int_equal(tvm_id("cuda", 6000 * i + 1), 6000 * i + 1);
}

static void check_lookup(json_t *query, json_t *answer, const char *log)
{
	const char *line = log;
	int64_t number = 1;
	json_t *wanted;
	size_t i;

	if (json_array_size(at(query, "lines")) == 0) {
		expect(streq(json_get_string(json_object_get(answer, "error"), "code"),
			     "no_answer"),
		       "%s: got %s", dump(query), dump(answer));
		return;
	}
	expect(streq(json_get_string(answer, "match"), string_at(query, "match")), "%s: got %s",
	       dump(query), dump(answer));
	json_array_foreach(at(query, "lines"), i, wanted) {
		autojson *record = NULL;

		for (line = log, number = 1; number < json_integer_value(wanted); number++)
			line = strchr(line, '\n') + 1;
		record = json_loadb(line, strcspn(line, "\n"), 0, NULL);
		if (json_equal(at(answer, "config"),
			       at(record, json_object_get(record, "config") ? "config" : "i.5")))
			return;
	}
	fail_test(__FILE__, __LINE__, "%s: got %s", dump(query), dump(answer));
}

static void the_corpus_of_lookups_is_answered(STATE)
{
	char *rest = format("%s", read_file(corpus_path("tophub/lookups.jsonl")));
	json_t *by_file = parse("{}"), *queries, *query;
	size_t count = 0, i;
	const char *file;

	for (const char *line; (line = strsep(&rest, "\n")) && *line;) {
		query = keep_json(json_loads(line, 0, NULL));
		if (!json_object_get(by_file, string_at(query, "file")))
			json_object_set_new(by_file, string_at(query, "file"), json_array());
		json_array_append(json_object_get(by_file, string_at(query, "file")), query);
	}
	json_object_foreach(by_file, file, queries) {
		const char *path = corpus_path(format("tophub/%s", file)), *log = read_file(path);
		pid_t daemon = start_daemon(format("--devices none --store %s", file));
		json_t *body = parse("[]"), *answers;

		run_ok("autotune import --strict '%s'", path);
		json_array_foreach(queries, i, query)
			json_array_append_new(body, json_pack("{s:O, s:O}", "workload",
							      at(query, "workload"), "target",
							      at(query, "target")));
		answers = http("POST", "/v1/best", dump(body)).json;
		json_array_foreach(queries, i, query)
			check_lookup(query, json_array_get(answers, i), log);
		count += i;
		finish(daemon, SIGTERM);
	}
	assert_int_equal(count, 386);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(bad_lines_are_reported_by_number_and_good_ones_kept),
		TEST(only_a_real_time_can_win),
		TEST(failures_and_configs_without_knobs_never_answer),
		TEST(the_earliest_line_wins_a_tie_and_imports_join),
		TEST(importing_again_adds_only_what_is_new),
		TEST(a_log_is_the_same_however_it_was_saved),
		TEST(old_logs_with_retired_options_are_matched),
		TEST(pythons_numbers_and_long_workloads_survive),
		TEST(an_export_for_a_target_has_each_workloads_answer),
		TEST(an_import_that_is_killed_leaves_nothing_and_blocks_nothing),
		TEST(trials_are_committed_during_an_import),
		TEST(eight_writers_share_a_new_store_and_one_is_killed),
		TEST(the_corpus_of_lookups_is_answered),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
