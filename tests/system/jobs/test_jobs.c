/* Jobs: budgets, reuse, restarts and cancelling. */
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "tests/support/gated.h"
#include "tests/support/users.h"

#define UNHURRIED "--strategy exhaustive --trial-timeout 5m"
#define OUTPUT "'args': [{'name': 'y', 'type': 'int32', 'size': 1, 'access': 'write'}]"

static json_t *tune(const char *options)
{
	return run_ok("autotune tune t.json --json %s", options).json;
}

static json_t *follow(int id)
{
	return run("autotune jobs %d --follow --json", id).json;
}

static void budgets_of_trials_are_kept(STATE)
{
	static const struct {
		const char *options;
		size_t trials;
	} cases[] = {
		{ "--trials 1", 1 },
		{ "--trials 3", 3 },
		{ "--trials 3 --strategy random", 3 },
		{ "--trials 5 --strategy exhaustive", 5 },
		{ "--trials 100", 6 },
	};

	write_gated_task("[1, 20, 30, 40, 50, 60]", 30);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		json_t *job = tune(format("--store store%zu %s", i, cases[i].options));

		assert_string_equal(string_at(job, "state"), "done");
		assert_int_equal(json_array_size(at(job, "trials")), cases[i].trials);
		assert_int_equal(integer_at(job, "trials.0.config.P"), 30);
		assert_string_equal(string_at(job, "best.match"), "model");
	}
}

static void finished_trials_are_reused_until_something_changes(STATE)
{
	json_t *job;

	write_gated_task("[32, 64, " CRASHES "]", 64);
	assert_string_equal(statuses_of(tune(UNHURRIED)), "ok ok crash");
	write_gated_task("[32, 64, " CRASHES ", 128]", 64);
	job = tune("");
	assert_string_equal(statuses_of(job), "ok");
	assert_int_equal(integer_at(job, "trials.0.config.P"), 128);
	assert_int_equal(integer_at(job, "best.config.P"), 32);
	assert_string_equal(statuses_of(tune("")), "");

	assert_string_equal(statuses_of(tune("--trials 1 --retune")), "ok");
	assert_string_equal(statuses_of(tune("--trials 1 --cache warm")), "ok");
	assert_string_equal(statuses_of(tune("--trials 1 n=2")), "ok");
	write_file("new-cc",
		   "#!/bin/sh\n[ \"$1\" = --version ] && exec echo cc 99\nexec cc \"$@\"\n");
	run_ok("chmod +x new-cc");
	setenv("AUTOTUNE_CC", "./new-cc", 1);
	assert_contains(run_ok("autotune get t.json").err, "stale, from another compiler");
	assert_string_equal(statuses_of(tune("--trials 1")), "ok");
}

static void tuning_after_an_edit_keeps_the_old_champion_in_the_race(STATE)
{
	json_t *job;

	write_gated_task("[1, 50]", 50);
	tune("");
	run_ok("echo '/* edited */' >> t.c");
	assert_json(at(run_ok("autotune get t.json --json").json, "stale"), "['source']");
	job = tune("--trials 1");
	assert_string_equal(statuses_of(job), "ok");
	assert_int_equal(integer_at(job, "best.config.P"), 1);
	assert_json(at(job, "best.stale"), "[]");
}

static void a_timeout_is_tried_again_only_under_a_longer_limit(STATE)
{
	write_gated_task("[1, " GATED "]", 1);
	assert_string_equal(statuses_of(tune("--trials 1")), "ok");
	assert_string_equal(statuses_of(tune("--trial-timeout 1s")), "timeout");
	write_file("open", "");
	assert_string_equal(statuses_of(tune("--trial-timeout 1s")), "");
	assert_string_equal(statuses_of(tune("--trial-timeout 1m")), "ok");
}

static void a_tight_timeout_takes_no_answer_away(STATE)
{
	write_gated_task("[900, 800]", 900);
	tune("");
	run_expecting(1, "autotune tune t.json --trial-timeout 1ms --retune");
	run("autotune tune t.json --trial-timeout 1ms");
	assert_int_equal(
		integer_at(run_ok("autotune get t.json --require exact --json").json, "config.P"),
		800);
}

/* Or a hang would take the whole budget, and never be recorded. */
static void a_short_budget_shortens_the_timeout(STATE)
{
	write_gated_task("[1]", 1);
	assert_true(number_at(tune("--budget 1h"), "limits.trial_timeout") == 10);
	assert_true(number_at(tune("--budget 6s"), "limits.trial_timeout") == 2);
}

static void the_default_is_timed_before_others_are_built(STATE)
{
	write_gated_task("[1, 2]", 1);
	write_file("slow-cc",
		   "#!/bin/sh\ngrep -qs 'define P 2' build-*.c && sleep 600\nexec cc \"$@\"\n");
	run_ok("chmod +x slow-cc");
	setenv("AUTOTUNE_CC", "./slow-cc", 1);
	start_daemon("--devices cpu");
	run_ok("autotune tune t.json --detach --trial-timeout 1d");
	run_ok("timeout 120 sh -c 'until autotune jobs 1 --json | grep -q samples; do sleep 0.01; "
	       "done'");
	assert_string_equal(statuses_of(run_ok("autotune cancel 1 --json").json), "ok");
}

static void a_task_that_does_not_work_replaces_none_that_does(STATE)
{
	write_gated_task("[1]", 1);
	tune("");
	run_ok("echo 'not C' >> t.c");
	run_expecting(1, "autotune tune t.json");
	run_ok("autotune get t --require exact");
	write_gated_task("[1, 2]", 2);
	tune("--trials 1");
	assert_int_equal(integer_at(run_ok("autotune get t n=5 --json").json, "config.P"), 2);
}

static void an_unchecked_winner_comes_with_a_warning(STATE)
{
	write_gated_task("[1, " CRASHES "]", 1002);
	assert_contains(run_ok("autotune tune t.json").err, "taken to be right");
}

static void following_a_job_whose_engine_died_resumes_it(STATE)
{
	pid_t daemon = start_daemon("");

	write_gated_task("[1, " GATED "]", 1);
	tune("--detach " UNHURRIED);
	wait_for_file("reached");
	finish(daemon, SIGKILL);
	write_file("open", "");
	assert_string_equal(
		statuses_of(run_ok("autotune jobs 1 --follow --json --store store").json), "ok ok");
}

static void a_job_of_failures_shows_the_commonest(STATE)
{
	struct ran ran;

	write_task(
		"t", "'params': {'P': [1, 2, 3]}, 'default': {'P': 1}, " OUTPUT,
		"#if P > 1\n#error too large\n#endif\nvoid kernel(int *y) { __builtin_trap(); }");
	ran = run_expecting(1, "autotune tune t.json --json");
	assert_string_equal(string_at(ran.json, "state"), "failed");
	assert_true(json_is_null(at(ran.json, "best")));
	assert_contains(ran.err, "in 2 of 3, is compile: t.c:2:2: error: #error too large");
	assert_contains(run_expecting(1, "autotune tune t.json").err, "too large");
}

static void resume_after(int signal)
{
	pid_t daemon = start_daemon(""), client;
	json_t *job;

	write_gated_task("[50, " BAD_SYNTAX ", " CRASHES ", " GATED ", 1, 60, 70]", 50);
	client = start("autotune tune t.json --trials 6 --json --quiet " UNHURRIED " > followed");
	wait_for_file("reached");
	assert_int_equal(integer_at(tune("n=2 --trials 1 --detach"), "id"), 2);
	assert_int_equal(finish(daemon, signal), signal == SIGKILL ? SIGKILL : 0);

	job = run_ok("autotune jobs 1 --store store --json").json;
	assert_string_equal(string_at(job, "state"), "queued");
	assert_string_equal(statuses_of(job), "ok compile crash");

	write_file("open", "");
	start_daemon("");
	job = follow(1);
	assert_string_equal(statuses_of(job), "ok compile crash ok ok ok");
	assert_int_equal(integer_at(job, "best.config.P"), 1);
	assert_int_equal(finish(client, 0), 0);
	assert_true(json_equal(job, keep_json(json_load_file("followed", 0, NULL))));
	assert_string_equal(string_at(follow(2), "state"), "done");
	assert_string_equal(run_ok("ls store/scratch").out, "");
}

static void a_job_resumes_after_the_daemon_is_killed(STATE)
{
	resume_after(SIGKILL);
}

static void a_job_resumes_after_the_daemon_is_stopped(STATE)
{
	resume_after(SIGTERM);
}

static void ctrl_c_keeps_what_was_found_even_over_an_older_playoff(STATE)
{
	pid_t client;
	json_t *job;

	write_gated_task("[50, 40, 1, " GATED "]", 50);
	assert_int_equal(integer_at(tune("--trials 2 " UNHURRIED), "best.config.P"), 40);
	client = start("autotune tune t.json --json " UNHURRIED " > out 2> err");
	wait_for_file("reached");
	assert_int_equal(WEXITSTATUS(finish(client, SIGINT)), 1);
	job = keep_json(json_load_file("out", 0, NULL));
	assert_string_equal(string_at(job, "state"), "cancelled");
	assert_string_equal(statuses_of(job), "ok");
	assert_contains(read_file("err"), "are kept");
	assert_int_equal(integer_at(run_ok("autotune get t.json --json").json, "config.P"), 1);
}

static void a_private_engine_ends_with_its_command(STATE)
{
	pid_t client;

	write_gated_task("[1, " GATED "]", 1);
	client = start("autotune tune t.json --quiet " UNHURRIED);
	wait_for_file("reached");
	finish(client, SIGKILL);
	assert_string_equal(string_at(follow(1), "state"), "cancelled");
}

static void queued_and_running_jobs_can_be_listed_and_cancelled(STATE)
{
	json_t *jobs;

	start_daemon("");
	write_gated_task("[1, " GATED "]", 1);
	assert_string_equal(run_ok("autotune tune t.json --detach " UNHURRIED).out, "1\n");
	assert_string_equal(run_ok("autotune tune t n=2 --detach " UNHURRIED).out, "2\n");
	wait_for_file("reached");
	jobs = run_ok("autotune jobs --json").json;
	assert_string_equal(string_at(jobs, "jobs.0.state"), "running");
	assert_string_equal(string_at(jobs, "jobs.1.state"), "queued");
	assert_string_equal(string_at(run_ok("autotune get t --json").json, "match"), "model");

	assert_string_equal(string_at(run_ok("autotune cancel 2 --json").json, "state"),
			    "cancelled");
	assert_string_equal(statuses_of(run_ok("autotune cancel 1 --json").json), "ok");
	assert_contains(run_ok("autotune jobs").out, "cancelled");
	assert_string_equal(statuses_of(follow(2)), "");
	assert_contains(run_expecting(2, "autotune cancel 9").err, "no job 9");
}

static void a_detached_job_on_a_store_is_seen_by_other_commands(STATE)
{
	write_gated_task("[1, " GATED "]", 1);
	run_ok("autotune tune t.json --detach " UNHURRIED " | cat");
	wait_for_file("reached");
	assert_contains(run_ok("autotune jobs 1").out, "running");
	assert_string_equal(string_at(run_ok("autotune cancel 1 --json").json, "state"),
			    "cancelled");
}

/* The kernel crashes if it finds another one running. */
static void engines_on_one_host_take_turns(STATE)
{
	const char *here = keep_until_end(realpath(".", NULL), free);
	pid_t clients[3];

	write_task(
		"t", "'shape': {'n': 1}, 'params': {'P': [1, 2, 3]}, " OUTPUT,
		format("#include <sys/stat.h>\n#include <unistd.h>\nvoid kernel(int *y)\n{\n*y = "
		       "1;\n"
		       "if (mkdir(\"%s/outbox/busy\", 0777) < 0) __builtin_trap();\nusleep(5000 * "
		       "P);\nrmdir(\"%s/outbox/busy\");\n}",
		       here, here));
	for (size_t i = 0; i < ARRAY_SIZE(clients); i++)
		clients[i] = start("autotune tune t.json n=%zu --json --quiet > out%zu", i, i);
	for (size_t i = 0; i < ARRAY_SIZE(clients); i++) {
		assert_int_equal(finish(clients[i], 0), 0);
		assert_string_equal(statuses_of(run("cat out%zu", i).json), "ok ok ok");
	}
}

static void the_wait_for_the_device_is_bounded_and_can_be_turned_off(STATE)
{
	autoclose int held = open("autotuned-cpu.lock", O_RDWR | O_CREAT | O_CLOEXEC, 0666);
	struct ran ran;

	assert_int_equal(fcntl(held, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK }), 0);
	write_gated_task("[1]", 1);
	configure("lock_wait = 100ms");
	ran = run_ok("autotune tune t.json --json");
	assert_true(json_is_true(at(ran.json, "trials.0.contended")));
	assert_contains(ran.err, "without the device's lock");
	configure("device_lock = off");
	assert_null(json_object_get(at(tune("--retune"), "trials.0"), "contended"));
}

static void a_stuck_lock_is_waited_for_once_and_for_a_third_of_the_budget(STATE)
{
	autoclose int held = open("autotuned-cpu.lock", O_RDWR | O_CREAT | O_CLOEXEC, 0666);
	pid_t daemon;

	assert_int_equal(fcntl(held, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK }), 0);
	write_gated_task("[1]", 1);
	configure("lock_wait = 1d");
	daemon = start_shared_daemon(HAS_FAKE_CLOCK);
	run_ok("autotune tune t.json --detach --budget 30m --trial-timeout 1d");
	run_ok("timeout 120 sh -c 'until ls -l /proc/%d/fd | grep -q cpu.lock; do sleep 0.01; "
	       "done'",
	       daemon);
	skip_seconds(601);
	assert_string_equal(statuses_of(run_ok("timeout 300 autotune jobs 1 -f --json").json),
			    "ok");
}

static void bench_compares_with_the_default_and_stores_nothing(STATE)
{
	json_t *result;

	write_gated_task("[1, 50, " CRASHES "]", 50);
	assert_contains(run_expecting(3, "autotune bench t.json").err, "nothing is stored");
	result = at(run_ok("autotune bench t.json --config P=1 --json").json, "result");
	assert_true(number_at(result, "speedup") > 1.5);
	assert_int_equal(integer_at(result, "default.config.P"), 50);
	assert_string_equal(string_at(run_ok("autotune get t.json --json").json, "match"),
			    "default");
	assert_contains(run_expecting(2, "autotune bench t.json --config '{\"P\": 7}'").err,
			"P=7 is not among");
	assert_contains(run_expecting(1, "autotune bench t.json --config P=" CRASHES).err,
			"the config failed, as crash");
	tune("");
	assert_contains(run_ok("autotune bench t").out, "config   P=1\n");
}

static void an_unknown_kind_is_refused_with_a_list_of_the_known_ones(STATE)
{
	start_daemon("--devices none");
	assert_contains(http("POST", "/v1/jobs", "{'kind': 'bake', 'task': 'gemm'}").out,
			"kind must be tune, bench or pull, not 'bake'");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(budgets_of_trials_are_kept),
		TEST(finished_trials_are_reused_until_something_changes),
		TEST(tuning_after_an_edit_keeps_the_old_champion_in_the_race),
		TEST(a_timeout_is_tried_again_only_under_a_longer_limit),
		TEST(a_tight_timeout_takes_no_answer_away),
		TEST(a_short_budget_shortens_the_timeout),
		TEST(the_default_is_timed_before_others_are_built),
		TEST(a_task_that_does_not_work_replaces_none_that_does),
		TEST(an_unchecked_winner_comes_with_a_warning),
		TEST(following_a_job_whose_engine_died_resumes_it),
		TEST(a_job_of_failures_shows_the_commonest),
		TEST(a_job_resumes_after_the_daemon_is_killed),
		TEST(a_job_resumes_after_the_daemon_is_stopped),
		TEST(ctrl_c_keeps_what_was_found_even_over_an_older_playoff),
		TEST(a_private_engine_ends_with_its_command),
		TEST(an_unknown_kind_is_refused_with_a_list_of_the_known_ones),
		TEST(queued_and_running_jobs_can_be_listed_and_cancelled),
		TEST(a_detached_job_on_a_store_is_seen_by_other_commands),
		TEST(engines_on_one_host_take_turns),
		TEST(the_wait_for_the_device_is_bounded_and_can_be_turned_off),
		TEST(a_stuck_lock_is_waited_for_once_and_for_a_third_of_the_budget),
		TEST(bench_compares_with_the_default_and_stores_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
