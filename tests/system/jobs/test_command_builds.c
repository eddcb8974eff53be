/* tune -- COMMAND with --build, --same-output and --check, and with failures that pass. */
#include <signal.h>

#include "base/clock.h"
#include "tests/support/harness.h"

#define TUNE "TMPDIR=folders autotune tune --name c --strategy exhaustive --json "
/* Commands that print a figure run a known number of times, and have a known winner. */
#define FIGURES TUNE "--minimise "

static int enter(void **state)
{
	int status = sandbox_enter(state);

	run_ok("mkdir folders");
	return status;
}

#undef TEST
#define TEST(function) cmocka_unit_test_setup_teardown(function, enter, sandbox_leave)

static void assert_no_folder_is_left(void)
{
	for (double start = clock_now(); *run_ok("ls -A folders").out; clock_sleep(0.01))
		expect(clock_now() - start < 60, "a folder is left");
}

static void assert_one_message(struct ran ran, const char *cause)
{
	assert_contains(ran.err, cause);
	expect(strchr(ran.err, '\n')[1] == '\0', "more than one line: %s", ran.err);
}

static void a_program_is_built_once_for_each_config_and_its_output_compared(STATE)
{
	json_t *job;

	write_file("p.c",
		   "#include <stdio.h>\n"
		   "#if V == 3\n#error no such variant\n#endif\n"
		   "int main(void) { printf(\"sum\\n%d\\n%d\\n\", V == 2 ? 41 : 42, 9 - V); }\n");
	job = run_ok(FIGURES "--param V=0,1,2,3 --same-output --build "
			     "'printf {V} >>builds; cc -DV={V} p.c -o {AUTOTUNE_DIR}/p' "
			     "-- {AUTOTUNE_DIR}/p")
		      .json;
	assert_string_equal(statuses_of(job), "ok ok wrong compile");
	assert_int_equal(integer_at(job, "best.config.V"), 1);
	assert_float_equal(number_at(job, "best.speedup"), 9.0 / 8, 1e-3);
	assert_contains(string_at(job, "trials.2.reason"), "line 2 has '41' in place of '42'");
	assert_contains(string_at(job, "trials.3.reason"), "status 1: p.c:3:2: error");
	assert_string_equal(read_file("builds"), "01233");
	assert_no_folder_is_left();
}

static void a_result_on_the_figures_own_line_is_compared(STATE)
{
	write_file("print", "printf 'sum=%d time: %5d ms\\n' $(($1 == 1 ? 41 : 42)) $1\n");
	assert_string_equal(
		statuses_of(run_ok(FIGURES "--param V=100,2,1 --same-output -- sh print {V}").json),
		"ok ok wrong");
	assert_contains(run_ok(FIGURES "--param V=2,1 --same-output -- echo {V}").err,
			"prints no result");
}

static void a_file_that_the_build_finds_by_itself_counts(STATE)
{
	static const char *const cases[][2] = {
		{ "sh build.sh", "src/deep/p.f90" },
		{ "sh build.sh", "Makefile" },
		{ "cat src/*.c", "src/p.c" },
		{ "cat src/p.c", "src/deep/p.h" },
		{ "true -Iinclude src/p.c", "include/p.h" },
	};

	write_file("build.sh", "");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *command =
			format("%s--param V=1 --build '%s' -- echo {V}", FIGURES, cases[i][0]);

		write_file(cases[i][1], "1\n");
		run_ok("%s", command);
		write_file("notes.txt", cases[i][1]);
		assert_string_equal(statuses_of(run_ok("%s", command).json), "");
		write_file(cases[i][1], "2\n");
		assert_string_equal(statuses_of(run_ok("%s", command).json), "ok");
	}
}

static void only_the_leaders_keep_their_folders(STATE)
{
	run_ok(FIGURES
	       "--param 'V=range(40, 0, -1)' --default V=40 --build "
	       "'echo {V} | tee {AUTOTUNE_DIR}/v >>builds; ls {AUTOTUNE_DIR}/.. | wc -l >>counts' "
	       "-- sh -c 'cat \"$AUTOTUNE_DIR/v\"'");
	assert_string_equal(run_ok("wc -l <builds").out, "40\n");
	assert_in_range(strtol(run_ok("sort -n counts | tail -1").out, NULL, 10), 7, 16);
}

static void a_build_outside_the_folder_never_runs_as_another_config(STATE)
{
	static const char *const commands[] = { "cat made", "sh indirect" };

	write_file("indirect", "cat made\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		struct ran ran = run_ok(FIGURES "--param V=2,1,3 --default V=2 --check "
						"'grep -qx {V}' --build 'echo {V} >made' -- %s",
					commands[i]);

		assert_string_equal(statuses_of(ran.json), "ok ok ok");
		assert_int_equal(integer_at(ran.json, "best.config.V"), 1);
		assert_contains(ran.err, "each build replaces the last");
	}
}

static void values_stay_text_wherever_they_stand_in_a_line(STATE)
{
	static const char value[] = "a  $(touch x) `touch x`;'\" * \\ #";

	write_file("line", "# it's {V}\n"
			   "W=w; printf '[%s]' {V} -{V}- '{V}' \"{V}\" \"$(printf %s {V})\" "
			   "\"`printf %s {V}`\" \"'{V}'\" {E} \"{E}\" $(({W} + 1)) ${W} >log\n"
			   "cat >>log <<END\n'{V}\nEND\n"
			   "cat >>log <<'END'\n\"{V}\nEND\n"
			   "(printf %s {V}) >>log; printf %s $W{W} $(({W}<<1)) {W}>>log\n");
	write_file("values", "V=[\"a  $(touch x) `touch x`;'\\\" * \\\\ #\"]");
	run_ok("mkdir 'a b'; TMPDIR='a b' autotune tune --name c --repeat 1 --param \"$(cat "
	       "values)\" "
	       "--param 'E=[\"\"]' --param W=6 --build \"$(cat line)\ntouch {AUTOTUNE_DIR}/f\" "
	       "-- cat {AUTOTUNE_DIR}/f");
	assert_string_equal(read_file("log"),
			    format("[%s][-%s-][%s][%s][%s][%s]['%s'][][7][w]'%s\n\"%s\n%sw6126",
				   value, value, value, value, value, value, value, value, value,
				   value));
	assert_int_equal(access("x", F_OK), -1);
}

static void a_check_gets_the_whole_output_or_the_files(STATE)
{
	json_t *job = run_ok(FIGURES "--param V=3,1,2 --check 'wc -l | grep -qx 30001' -- "
				     "sh -c 'seq $((30000 + ({V} == 1))); echo {V}'")
			      .json;

	assert_string_equal(statuses_of(job), "ok wrong ok");
	assert_contains(string_at(job, "trials.1.reason"), "the check exited with status 1");
	job = run_ok(FIGURES "--param V=3,1 --check 'grep -q 3 {AUTOTUNE_DIR}/f' -- "
			     "sh -c 'echo {V} | tee \"{AUTOTUNE_DIR}/f\"'")
		      .json;
	assert_string_equal(statuses_of(job), "ok wrong");
	write_file("f", "3\n");
	job = run_ok(FIGURES "--param V=3,1 --check 'grep -q 3 f' -- sh -c 'echo {V} | tee f'")
		      .json;
	assert_string_equal(statuses_of(job), "ok wrong");
	job = run_ok(TUNE "--param V=yes, --repeat 1 --check '! grep -vq yes' -- printf %%s {V}")
		      .json;
	assert_string_equal(statuses_of(job), "ok wrong");
}

static void a_fault_in_the_judging_gets_one_message_and_blames_no_config(STATE)
{
	static const char *const cases[][2] = {
		{ "--same-output -- sh -c 'echo {V} $$'", "the default's own output varies" },
		{ "--same-output -- false {V}", "the default fails" },
		{ "--same-output --build 'no-such-cc {V}' -- true", "no-such-cc: not found" },
		{ "--check true -- echo {V}", "--check accepts garbage" },
		{ "--check 'grep -q .' -- echo {V}", "--check accepts garbage" },
		{ "--check 'grep -q 2' -- echo {V}", "--check refuses the output of the default" },
		{ "--check no-such-check -- echo {V}", "no-such-check: not found" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_one_message(
			run_expecting(2, TUNE "-q --param V=1,2 --default V=1 %s", cases[i][0]),
			cases[i][1]);
	assert_int_equal(run("autotune export --format csv --task c | grep wrong").status, 1);
	assert_one_message(
		run_expecting(1,
			      TUNE "-q --param V=1,2 --build 'cc none{V}.c' -- {AUTOTUNE_DIR}/p"),
		"No such file");
	assert_one_message(
		run_expecting(1, TUNE "-q --param V=1,2 --build true -- {AUTOTUNE_DIR}/p"),
		"launch: cannot run");
	assert_no_folder_is_left();
}

static void an_output_that_changes_with_time_makes_no_config_wrong(STATE)
{
	write_file("print", "[ $1 = 2 ] && touch later; [ -e later ] && echo later; echo $1\n");
	assert_one_message(
		run_expecting(2, FIGURES "-q --param V=1,2 --same-output -- sh print {V}"),
		"the default's own output varies");
}

static void a_check_that_fails_for_its_own_reasons_makes_no_config_wrong(STATE)
{
	const char *words = "--param V=3,2,1 --default V=3 --check 'sh check {V}' -- echo {V}";

	write_file("check", "[ $1 = 2 ] && mkdir once && exit 1\n"
			    "[ $1 = 1 ] && mkdir twice && touch broken\n"
			    "[ ! -e broken ] && grep -qx $1\n");
	assert_contains(run_expecting(2, FIGURES "%s", words).err,
			"refuses the output of the default");
	unlink("broken");
	assert_int_equal(integer_at(run_ok(FIGURES "%s", words).json, "best.config.V"), 1);
	assert_int_equal(run("autotune export --format csv --task c | grep wrong").status, 1);
}

static void a_passing_failure_does_not_stick_but_a_wrong_output_does(STATE)
{
	const char *words = "--param V=9,8,7,6,5,4 --same-output --build 'sh build {V}' "
			    "-- sh print {V}";
	json_t *job;

	write_file("build", "[ $1 != 8 ] || ! mkdir built\n");
	write_file("print", "[ $1 = 7 ] && mkdir crashed && exit 1\n"
			    "[ $1 = 6 ] && mkdir silent && exit\n"
			    "[ $1 = 5 ] && [ ! -e mended ] && exit 1\n"
			    "[ $1 = 4 ] && [ ! -e mended ] && echo oops\n"
			    "echo $1\n");
	assert_string_equal(statuses_of(run_ok(FIGURES "%s", words).json),
			    "ok ok ok ok crash wrong");
	write_file("mended", "");
	job = run_ok(FIGURES "%s", words).json;
	assert_string_equal(statuses_of(job), "ok");
	assert_int_equal(integer_at(job, "best.config.V"), 5);
	assert_string_equal(statuses_of(run_ok(FIGURES "--retune %s", words).json),
			    "ok ok ok ok ok");
}

static void no_signal_leaves_a_folder_or_a_build(STATE)
{
	static const int signals[] = { SIGTERM, SIGKILL };

	setenv("TMPDIR", "folders", true);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		pid_t pid;

		unlink("child");
		pid = start("autotune tune --name c --param V=1 --build 'touch {AUTOTUNE_DIR}/{V}; "
			    "echo $$ >new; mv new child; exec sleep 600' -- true 2>progress");
		wait_for_file("child");
		assert_string_not_equal(run_ok("ls folders").out, "");
		finish(pid, signals[i]);
		assert_no_folder_is_left();
		assert_int_not_equal(run("grep -q '^State:.[^Z]' /proc/$(cat child)/status").status,
				     0);
	}
	unsetenv("TMPDIR");
}

static void the_environment_has_another_size_in_each_run(STATE)
{
	run_ok(TUNE "--param V=1 --repeat 8 -- sh -c 'env | wc -c >>sizes; : {V}'");
	assert_in_range(strtol(run_ok("sort -u sizes | wc -l").out, NULL, 10), 5, 8);
}

static void a_command_may_have_1024_parameters(STATE)
{
	json_t *job = run_ok("autotune tune --name c --json --minimise --trials 4 --same-output "
			     "$(seq -f '--param F%%g=0,1' 1024) "
			     "--build \"echo $(seq -s ' ' -f '{F%%g}' 1024) >{AUTOTUNE_DIR}/f\" "
			     "-- sh -c 'tr -cd 0 <{AUTOTUNE_DIR}/f | wc -c'")
			      .json;

	assert_string_equal(statuses_of(job), "ok ok ok ok");
	assert_true(number_at(job, "trials.0.figure") == 1024);
	assert_int_equal(json_object_size(at(job, "best.config")), 1024);
	assert_true(number_at(job, "best.figure") < 1024);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_program_is_built_once_for_each_config_and_its_output_compared),
		TEST(a_result_on_the_figures_own_line_is_compared),
		TEST(a_file_that_the_build_finds_by_itself_counts),
		TEST(only_the_leaders_keep_their_folders),
		TEST(a_build_outside_the_folder_never_runs_as_another_config),
		TEST(values_stay_text_wherever_they_stand_in_a_line),
		TEST(a_check_gets_the_whole_output_or_the_files),
		TEST(a_fault_in_the_judging_gets_one_message_and_blames_no_config),
		TEST(an_output_that_changes_with_time_makes_no_config_wrong),
		TEST(a_check_that_fails_for_its_own_reasons_makes_no_config_wrong),
		TEST(a_passing_failure_does_not_stick_but_a_wrong_output_does),
		TEST(no_signal_leaves_a_folder_or_a_build),
		TEST(the_environment_has_another_size_in_each_run),
		TEST(a_command_may_have_1024_parameters),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
