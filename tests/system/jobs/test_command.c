/* tune -- COMMAND. */
#include <signal.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "tests/support/harness.h"

#define TUNE "autotune tune --name c --strategy exhaustive --json "
/* It starts a child, says which, and waits for it. */
#define HANG "sleep 600 & echo $! >child.new; mv child.new child; wait"

static json_t *tune(const char *words)
{
	return run_ok(TUNE "%s", words).json;
}

/* Where nothing reaps orphans, a dead child stays as a zombie. */
static void assert_child_is_gone(void)
{
	for (double start = clock_now();
	     run("grep -q '^State:.[^Z]' /proc/$(cat child)/status").status == 0; clock_sleep(0.01))
		expect(clock_now() - start < 60, "the command's child lives on");
}

static void the_winner_is_served_afterwards(STATE)
{
	struct ran ran =
		run_ok(TUNE "--param A=1,2,4 --param 'B=range(1,4)' --where 'A*B<=8' "
			    "--where 'B!=2' --default A=2,B=1 --maximize -- expr {A} '*' {B}");

	assert_int_equal(json_array_size(at(ran.json, "trials")), 5);
	assert_json(at(ran.json, "trials.0.config"), "{'A': 2, 'B': 1}");
	assert_true(number_at(ran.json, "best.figure") == 6);
	assert_string_equal(string_at(ran.json, "best.origin.method"), "command");
	assert_contains(ran.err, "5/5 trials, best 6 (3.00x)");
	assert_contains(ran.err, " s left");
	assert_string_equal(run_ok("autotune get c --format env").out, "A=2\nB=3\n");
	assert_int_equal(
		integer_at(tune("--param A=3,-1,2 --minimise -- echo {A}"), "best.config.A"), -1);
}

static void values_stay_text_and_single_words(STATE)
{
	write_file("show", "printf '[%s]' \"$@\" \"$AUTOTUNE_PARAM_V\" \"$(cat)\" >>log\n");
	run_ok("echo input | " TUNE "--repeat 1 --param 'V=a b;$(touch x),007,1.10,true,{V}' "
	       "-- sh show -v={V} '{W}{{V}}'");
	assert_string_equal(read_file("log"),
			    "[-v=a b;$(touch x)][{W}{a b;$(touch x)}][a b;$(touch x)][]"
			    "[-v=007][{W}{007}][007][][-v=1.10][{W}{1.10}][1.10][]"
			    "[-v=true][{W}{true}][true][][-v={V}][{W}{{V}}][{V}][]");
	assert_contains(run_ok(TUNE "--repeat 1 --param P=1 -- true {Q}").err, "has no {P}");
}

static void the_figure_is_the_last_number_on_the_last_line(STATE)
{
	static const double figures[] = { 12.5, -2e3, 7, 8, 9 };
	json_t *job;

	write_file("print", "case $1 in\n"
			    "0) printf '1\\n12.5\\r\\n\\n  \\n' ;;\n"
			    "1) printf 'P=1 info: -2e3ms in fp32' ;;\n"
			    "2) printf '\\033[1m7\\033[0m\\n' ;;\n"
			    "3) head -c 20000000 /dev/zero | tee /dev/stderr; printf '\\n8\\n' ;;\n"
			    "4) sleep 600 & echo 9 ;;\n"
			    "5) printf '3\\ndone\\n' ;;\n"
			    "6) echo 3 nan ;;\n"
			    "7) head -c 100000 /dev/zero | tr '\\0' 0; echo 1 ;;\n"
			    "esac\n");
	job = tune("--param 'P=range(9)' --minimise -- sh print {P}");
	assert_string_equal(statuses_of(job), "ok ok ok ok ok crash crash crash crash");
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		assert_true(number_at(job, format("trials.%zu.figure", i)) == figures[i]);
	assert_contains(string_at(job, "trials.5.reason"), "no figure: 'done'");
}

static void failures_are_trials_with_their_cause(STATE)
{
	json_t *job;

	write_file("fail", "case $1 in\n"
			   "1) echo noise; printf 'first \\377\\nlast\\n' >&2; exit 3 ;;\n"
			   "2) kill -SEGV $$ ;;\n"
			   "esac\n");
	job = tune("--param P=1,2,3 -- sh fail {P}");
	assert_string_equal(statuses_of(job), "crash crash ok");
	assert_contains(string_at(job, "trials.0.reason"), "exited with status 3: last\nfirst");
	assert_contains(string_at(job, "trials.1.reason"), "SIGSEGV");
	/* On a busy machine, the timeout may come before the child is started. */
	write_file("hang", HANG);
	for (int seconds = 1; access("child", F_OK) < 0; seconds *= 2) {
		assert_in_range(seconds, 1, 64);
		job = run_expecting(1, TUNE "--param P=1 --trial-timeout %ds -- sh hang {P}",
				    seconds)
			      .json;
		assert_string_equal(statuses_of(job), "timeout");
	}
	assert_child_is_gone();
	assert_string_equal(statuses_of(tune("--param P=./none,true -- {P}")), "launch ok");
	assert_contains(run_expecting(1, TUNE "--param P=1,2 -- false {P}").err,
			"every trial failed");
}

static void repeat_runs_each_config_exactly_so_often(STATE)
{
	json_t *job;

	write_file("count", "printf $1 >>log\n");
	job = tune("--param P=1,2,3 --repeat 2 -- sh count {P}");
	assert_string_equal(read_file("log"), "112233");
	assert_int_equal(integer_at(job, "trials.0.samples"), 2);
	assert_int_equal(integer_at(tune("--param P=1,2,3 -- sh count {P}"), "reused"), 0);
}

static void trials_are_reused_until_the_command_or_its_inputs_change(STATE)
{
	const char *words =
		"--param P=1,2 --minimise -- sh -c 'cat input >made; echo {P} | tee -a log'";

	write_file("input", "a");
	write_file("log", "from before\n");
	assert_string_equal(statuses_of(tune(words)), "ok ok");
	assert_string_equal(statuses_of(tune(words)), "");
	assert_string_equal(statuses_of(tune(format("--where P %s", words))), "");
	write_file("input", "b");
	assert_string_equal(statuses_of(tune(words)), "ok ok");
	assert_string_equal(statuses_of(tune(words)), "");
	assert_string_equal(statuses_of(tune(format("--retune %s", words))), "ok ok");
	assert_string_equal(statuses_of(tune(words)), "");
	assert_string_equal(statuses_of(tune(format("%s secret", words))), "ok ok");
	assert_int_equal(run("grep -q secret store/data.mdb").status, 1);
	run_ok("mkdir elsewhere; cp input elsewhere");
	assert_string_equal(statuses_of(run_ok("cd elsewhere; " TUNE "%s", words).json), "ok ok");
}

static void an_input_that_was_saved_during_a_run_stays_an_input(STATE)
{
	const char *words = "--param P=1,2,3 --trials 1 --minimise -- sh edit input {P}";

	write_file("input", "a");
	write_file("edit", "[ -e saving ] && echo b >$1; echo $2\n");
	write_file("saving", "");
	tune(words);
	unlink("saving");
	assert_contains(run_ok(TUNE "%s", words).err, "seen to write input");
	write_file("input", "c");
	assert_int_equal(integer_at(tune(words), "reused"), 0);
}

static void a_task_file_gives_the_space_and_a_shape(STATE)
{
	write_file("t.json", quotes("{'name': 't', 'backend': 'external', 'goal': 'maximise', "
				    "'shape': {'n': 2}, 'params': {'P': 'range(1, n + 1)'}}"));
	run_ok("autotune tune t.json n=3 -- expr {P} + {n}");
	assert_true(number_at(run_ok("autotune get t n=3 --json").json, "figure") == 6);
	assert_contains(run_expecting(2, "autotune tune t.json").err, "-- COMMAND");
}

static pid_t start_hanging(const char *options)
{
	pid_t pid;

	unlink("child");
	write_file("hang", "[ $1 = 1 ] && exit\n" HANG "\n");
	pid = start(TUNE "--param P=1,2 %s -- sh hang {P} >job 2>progress", options);
	wait_for_file("child");
	return pid;
}

static void however_a_job_is_stopped_it_leaves_no_child(STATE)
{
	static const int signals[] = { SIGINT, SIGTERM };
	pid_t pid;

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		assert_int_equal(WEXITSTATUS(finish(start_hanging(""), signals[i])), 1);
		assert_child_is_gone();
		assert_string_equal(string_at(run_ok("cat job").json, "state"), "cancelled");
	}
	assert_string_equal(run_ok("autotune get c --format env").out, "P=1\n");
	pid = start_hanging("");
	run_ok("autotune cancel 3");
	assert_int_equal(WEXITSTATUS(finish(pid, 0)), 1);
	assert_child_is_gone();
	/* On a busy machine, a budget may end before the child is started. */
	unlink("child");
	for (int seconds = 2; access("child", F_OK) < 0; seconds *= 2) {
		assert_in_range(seconds, 2, 64);
		run_ok(TUNE "--param P=1,2 --budget %ds --trial-timeout 1h -- sh hang {P}",
		       seconds);
	}
	assert_child_is_gone();
}

static void the_client_runs_it_and_outlasts_a_restart(STATE)
{
	pid_t daemon = start_daemon("--devices none"), client;

	write_file("parent",
		   "echo $PPID >child; until [ -e open ]; do sleep 0.01; done; echo $1\n");
	client = start(TUNE "--param P=1,2 --minimise -- sh parent {P} >job 2>progress");
	wait_for_file("child");
	finish(daemon, SIGKILL);
	write_file("open", "");
	start_daemon("--devices none");
	assert_int_equal(finish(client, 0), 0);
	assert_string_equal(statuses_of(run_ok("cat job").json), "ok ok");
	assert_string_equal(read_file("child"), format("%d\n", (int)client));
}

static void bad_input_is_named(STATE)
{
	static const char *const cases[][2] = {
		{ "--param P=1 -- no-such-program {P}", "cannot run 'no-such-program'" },
		{ "--param P=1 -- 'echo 1'", "sh -c" },
		{ "--param P=1 -- ./junk {P}", "Exec format error" },
		{ "--param P=1 echo {P}", "after --" },
		{ "-- echo", "at least one --param" },
		{ "--param P -- echo", "has no '='" },
		{ "--param P=1,2, -- echo", "a value is missing" },
		{ "--param P=1 --param P=2 -- echo", "P is given twice" },
		{ "--param P=1 --where 'Q>1' -- echo {P}", "'Q'" },
		{ "--param P=1 --where 'P>1' -- echo {P}", "no config is legal" },
		{ "--param P=1 --default P=2 -- echo {P}", "P=2 is not among" },
		{ "--param P=1 --minimise --maximise -- echo", "not both" },
		{ "--param P=1 --repeat 0 -- echo", "--repeat" },
		{ "--param P=1 --build true --build true -- echo", "--build is given twice" },
		{ "--param P=1 --check ' ' -- echo", "--check is empty" },
		{ "--param AUTOTUNE_DIR=1 -- echo", "cannot be a parameter" },
		{ "--param P=1 --build true -- no-such-program", "cannot run 'no-such-program'" },
		{ "--param P=1 --build true -- ./not-built", "cannot run ./not-built" },
		{ "--param P=1 --detach -- echo", "--detach is not for a command" },
	};

	run_ok("printf '\\0\\1' >junk; chmod +x junk");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_contains(run_expecting(2, TUNE "%s", cases[i][0]).err, cases[i][1]);
}

static void write_kernel(const char *name, const char *params)
{
	write_task(name,
		   format("'params': {%s}, 'args': [{'name': 'y', 'type': 'float32', 'size': 1, "
			  "'access': 'write'}]",
			  params),
		   "void kernel(float *y) { *y = 1; }");
}

static void no_task_hides_another_of_its_name(STATE)
{
	write_kernel("k", "'A': [1, 2]");
	write_kernel("c", "'A': [1, 2]");
	run_ok("autotune tune k.json --trials 1");
	assert_contains(run_expecting(2, "autotune tune --name k --param P=1 -- true {P}").err,
			"a kernel's task called 'k'");
	tune("--param P=1 -- true {P}");
	assert_contains(run_expecting(2, "autotune tune c.json").err,
			"an external task called 'c'");
	write_file("r.json", quotes("{'kernel_name': 'r', 'cache': {'1': {'A': 1, 'time': 1}}}"));
	run_ok("autotune import r.json");
	assert_contains(run_ok("autotune tune --name r --param P=1 -- true {P}").err,
			"the recordings called r");
}

static void progress_counts_up_to_the_end_of_a_small_space(STATE)
{
	write_kernel("k", "'A': [1, 2]");
	assert_contains(run_ok("autotune tune k.json").err, "2/2 trials");
	assert_contains(run_ok("autotune tune k.json").err, "] 0 trials");
}

static void a_figure_keeps_the_unit_of_the_first(STATE)
{
	const char *words = "--param 'P=range(4)' --minimise -- sh print {P}";
	json_t *job;

	write_file("print",
		   "set -- \"$1\" '900 ms' 1.25s '1,5 s' '2 s'\nshift $(($1 + 1)); echo \"$1\"\n");
	job = tune(format("--trials 3 %s", words));
	assert_string_equal(statuses_of(job), "ok ok crash");
	assert_true(number_at(job, "trials.1.figure") == 1250);
	assert_contains(string_at(job, "trials.2.reason"), "one finite number");
	job = tune(words);
	assert_string_equal(statuses_of(job), "crash ok");
	assert_true(number_at(job, "trials.1.figure") == 2000);
}

static void a_retune_keeps_the_unit_of_the_trials_that_stay(STATE)
{
	static const char words[] = "--param P=1,2 --default P=2 --minimise -- sh print {P}";

	write_file("print", "[ -e slow ] && echo $1 s || echo ${1}00 ms\n");
	tune(words);
	write_file("slow", "");
	assert_true(number_at(tune(format("--retune --trials 1 %s", words)), "trials.0.figure") ==
		    2000);
}

static void a_config_that_gave_no_figure_is_tried_by_the_next_job(STATE)
{
	static const char words[] = "--param P=1,2 --minimise -- sh outer {P}";

	write_file("outer", ". ./inner\n");
	write_file("inner", "echo $1,5\n");
	run_expecting(1, TUNE "%s", words);
	write_file("inner", "[ $1 = 1 ] && echo busy || echo $1\n");
	assert_string_equal(statuses_of(tune(words)), "crash ok");
	write_file("inner", "echo $1\n");
	assert_int_equal(integer_at(tune(words), "best.config.P"), 1);
}

static void a_check_that_refused_all_can_be_mended_and_retuned(STATE)
{
	static const char words[] = "--param P=1,2 --minimise --check 'sh outer' -- echo {P}";

	write_file("outer", ". ./inner\n");
	write_file("inner", "grep -qx 3\n");
	run_expecting(1, TUNE "%s", words);
	write_file("inner", "grep -qx '[12]'\n");
	assert_string_equal(statuses_of(tune(format("--retune %s", words))), "ok ok");
	assert_string_equal(statuses_of(tune(words)), "");
}

static void a_value_may_hold_commas_brackets_and_globs(STATE)
{
	static const char *const unclear[] = { "[a],[b]",     "[a-z]*",	   "[[1,2],[3,4]]",
					       "(1,2),(3,4)", "\"a,b\",c", "a\\,b" };

	write_file("note", "printf '%s %s\\n' \"$1\" \"$2\" >>log\n");
	tune("--default 'P=a,b=1,Q=x/*.c' --param 'P=[\"a,b=1\", \"[c]\\\\d\"]' --param 'Q=x/*.c' "
	     "--repeat 1 -- sh note {P} {Q}");
	assert_string_equal(read_file("log"), "a,b=1 x/*.c\n[c]\\d x/*.c\n");
	assert_contains(run_ok("autotune get c --format env").out, "Q='x/*.c'");
	assert_contains(run_expecting(2, "autotune get c --format header").err,
			"cannot be a macro");
	for (size_t i = 0; i < ARRAY_SIZE(unclear); i++)
		assert_contains(run_expecting(2, TUNE "--param 'P=%s' -- true {P}", unclear[i]).err,
				"--param 'P=[\"a,b\", \"[c]\"]'");
}

static void variables_and_files_of_each_value_are_inputs_too(STATE)
{
	const char *words =
		"--param 'P=range(2)' --minimise -- sh -c 'date +%N >out_{P}; cat in_{P} $MORE'";

	write_file("in_0", "1");
	write_file("in_1", "2");
	assert_int_equal(integer_at(tune(words), "best.config.P"), 0);
	assert_string_equal(statuses_of(tune(words)), "");
	write_file("in_1", "0");
	assert_int_equal(integer_at(tune(words), "best.config.P"), 1);
	assert_string_equal(statuses_of(run_ok("OTHER=1 " TUNE "%s", words).json), "");
	assert_string_equal(statuses_of(run_ok("MORE=in_0 " TUNE "%s", words).json), "ok ok");
	assert_string_equal(statuses_of(run_ok("OMP_NUM_THREADS=7 " TUNE "%s", words).json),
			    "ok ok");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_winner_is_served_afterwards),
		TEST(values_stay_text_and_single_words),
		TEST(the_figure_is_the_last_number_on_the_last_line),
		TEST(failures_are_trials_with_their_cause),
		TEST(repeat_runs_each_config_exactly_so_often),
		TEST(trials_are_reused_until_the_command_or_its_inputs_change),
		TEST(an_input_that_was_saved_during_a_run_stays_an_input),
		TEST(a_task_file_gives_the_space_and_a_shape),
		TEST(however_a_job_is_stopped_it_leaves_no_child),
		TEST(the_client_runs_it_and_outlasts_a_restart),
		TEST(bad_input_is_named),
		TEST(no_task_hides_another_of_its_name),
		TEST(progress_counts_up_to_the_end_of_a_small_space),
		TEST(a_figure_keeps_the_unit_of_the_first),
		TEST(a_retune_keeps_the_unit_of_the_trials_that_stay),
		TEST(a_config_that_gave_no_figure_is_tried_by_the_next_job),
		TEST(a_check_that_refused_all_can_be_mended_and_retuned),
		TEST(a_value_may_hold_commas_brackets_and_globs),
		TEST(variables_and_files_of_each_value_are_inputs_too),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
