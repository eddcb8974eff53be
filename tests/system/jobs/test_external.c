/* Ask and tell: jobs whose trials a client measures. */
#include <signal.h>

#include "base/clock.h"
#include "store/records/jobs.h"
#include "store/store.h"
#include "tests/support/harness.h"

#define THREE "'params': {'P': [1, 2, 3]}, 'default': {'P': 2}"
#define IN_ORDER "'strategy': 'exhaustive'"

/* It runs no kernels, and starts sooner for having no OpenCL driver to load. */
static pid_t start_bare_daemon(void)
{
	setenv("OCL_ICD_VENDORS", "none", 1);
	return start_daemon("--devices none");
}

static struct ran submit(const char *task, const char *fields)
{
	return http("POST", "/v1/jobs",
		    format("{'task': {'name': 'x', 'backend': 'external', %s}, %s}", task, fields));
}

static json_t *succeeded(struct ran reply)
{
	expect(reply.status == 200 || reply.status == 201, "%d: %s", reply.status, reply.out);
	return reply.json;
}

static int open_job(const char *task, const char *fields)
{
	return (int)integer_at(succeeded(submit(task, fields)), "id");
}

static json_t *ask(int job, int count, const char *lease)
{
	return succeeded(
		http("POST", "/v1/leases",
		     format("{'job': %d, 'count': %d, 'lease': '%s'}", job, count, lease)));
}

static json_t *tell(const char *lease, const char *result)
{
	return succeeded(http("POST", format("/v1/leases/%s", lease), result));
}

static json_t *job_of(int job)
{
	return succeeded(http("GET", format("/v1/jobs/%d", job), NULL));
}

/* Tells each config's P, less @offset, until the job is over. Gives the Ps in order. */
static const char *drive(int job, const char *field, int offset)
{
	const char *asked = "";
	json_t *reply;

	while (streq(string_at(reply = ask(job, 1, "1h"), "state"), "leased")) {
		int value = (int)integer_at(reply, "leases.0.config.P");

		asked = format("%s%d", asked, value);
		tell(string_at(reply, "leases.0.id"), format("{'%s': %d}", field, value - offset));
	}
	assert_string_equal(string_at(reply, "state"), "over");
	return asked;
}

static void told_times_are_stored_marked_and_reused(STATE)
{
	json_t *answer;

	start_bare_daemon();
	assert_string_equal(drive(open_job(THREE, IN_ORDER), "seconds", 0), "213");
	assert_json(at(job_of(1), "trials.0.reported"), "true");
	answer = run_ok("autotune get x --json --require exact").json;
	assert_json(at(answer, "config"), "{'P': 1}");
	assert_json(at(answer, "reported"), "true");
	assert_true(number_at(answer, "speedup") == 2);
	assert_string_equal(string_at(answer, "origin.method"), "reported");
	assert_contains(run_ok("autotune get x").out, "not measured by the daemon");

	assert_string_equal(
		drive(open_job("'params': {'P': [1, 2, 3, 4]}", IN_ORDER), "seconds", 0), "4");
	assert_string_equal(drive(open_job(THREE, IN_ORDER ", 'retune': true"), "seconds", 0),
			    "213");
}

static void the_default_and_the_champion_come_first(STATE)
{
	start_bare_daemon();
	drive(open_job("'params': {'P': [3]}", IN_ORDER), "seconds", 0);
	assert_string_equal(drive(open_job(THREE ", 'version': 'b'", IN_ORDER), "seconds", 0),
			    "231");
	assert_string_equal(drive(open_job(THREE ", 'version': 'c'", "'trials': 1"), "seconds", 0),
			    "21");
	assert_int_equal(integer_at(job_of(3), "tried"), 1);
	assert_int_equal(integer_at(job_of(3), "best.config.P"), 1);
}

static void figures_have_a_speedup_only_above_zero(STATE)
{
	start_bare_daemon();
	drive(open_job(THREE ", 'goal': 'maximise'", IN_ORDER), "figure", 0);
	assert_true(number_at(job_of(1), "best.figure") == 3);
	assert_float_equal(number_at(job_of(1), "best.speedup"), 1.5, 1e-6);
	drive(open_job(THREE ", 'goal': 'minimise'", IN_ORDER), "figure", 2);
	assert_true(number_at(job_of(2), "best.figure") == -1);
	assert_json(at(job_of(2), "best.speedup"), "null");
	assert_json(at(job_of(2), "leader.speedup"), "null");
	assert_contains(run_ok("autotune jobs").out, " -1  external");
}

static void leases_count_towards_the_budget_and_the_last_tell_ends_the_job(STATE)
{
	start_bare_daemon();
	open_job(THREE, "'trials': 2");
	assert_int_equal(json_array_size(at(ask(1, 10, "1h"), "leases")), 2);
	assert_string_equal(string_at(ask(1, 1, "1h"), "state"), "wait");
	assert_json(at(tell("1-2", "{'status': 'compile', 'reason': 'no'}"), "kept"), "true");
	assert_json(at(tell("1-2", "{'seconds': 1}"), "kept"), "false");
	assert_string_equal(string_at(tell("1-1", "{'seconds': 5}"), "job.state"), "done");
	assert_json(at(tell("1-1", "{'seconds': 1}"), "kept"), "false");
	assert_string_equal(statuses_of(job_of(1)), "compile ok");
	assert_true(number_at(job_of(1), "best.seconds") == 5);
}

static void an_expired_lease_goes_out_again_but_not_for_ever(STATE)
{
	json_t *reply;

	start_bare_daemon();
	open_job(THREE, IN_ORDER);
	for (int attempt = 1; attempt <= 3; attempt++) {
		reply = ask(1, 1, "1us");
		assert_int_equal(integer_at(reply, "leases.0.config.P"), 2);
		assert_int_equal(integer_at(reply, "leases.0.attempt"), attempt);
	}
	assert_int_equal(integer_at(ask(1, 1, "1us"), "leases.0.config.P"), 1);
	assert_json(at(tell("1-2", "{'seconds': 1}"), "kept"), "true");
	assert_string_equal(statuses_of(job_of(1)), "timeout ok");
	assert_contains(string_at(job_of(1), "trials.0.reason"), "expired 3 times");
}

static void wait_for_state(const char *state)
{
	for (double start = clock_now();
	     !streq(string_at(run_ok("autotune jobs 1 --store store --json").json, "state"), state);
	     clock_sleep(0.01))
		expect(clock_now() - start < 60, "the job never was %s", state);
}

static void a_killed_daemon_loses_no_lease_and_no_trial(STATE)
{
	pid_t daemon = start_bare_daemon(), follower;

	open_job(THREE, IN_ORDER);
	ask(1, 2, "1h");
	tell("1-1", "{'seconds': 2}");
	finish(daemon, SIGKILL);
	/* A private engine that takes the job up must neither stay for it nor cancel it. */
	follower = start("autotune jobs 1 --follow --store store 2>progress");
	wait_for_state("running");
	finish(follower, SIGKILL);
	wait_for_state("queued");
	start_bare_daemon();
	assert_json(at(ask(1, 5, "1h"), "leases.0.config"), "{'P': 3}");
	tell("1-2", "{'seconds': 1}");
	assert_string_equal(string_at(tell("1-3", "{'seconds': 3}"), "job.state"), "done");
	assert_string_equal(statuses_of(job_of(1)), "ok ok ok");
}

static void a_job_ends_when_cancelled_out_of_time_or_abandoned(STATE)
{
	start_bare_daemon();
	open_job(THREE, IN_ORDER);
	ask(1, 2, "1h");
	tell("1-1", "{'seconds': 2}");

	open_job(THREE, "'budget': '100ms'");
	assert_int_equal(integer_at(run_ok("autotune jobs 2 -f --json").json, "best.config.P"), 2);
	open_job(THREE, "'idle_timeout': '100ms'");
	assert_contains(run_expecting(1, "autotune jobs 3 -f").err, "neither asked nor told");

	assert_string_equal(string_at(job_of(1), "state"), "running");
	assert_json(at(run_ok("autotune cancel 1 --json").json, "leases"), "[]");
	assert_string_equal(string_at(ask(1, 1, "1h"), "job.state"), "cancelled");
	assert_int_equal(integer_at(job_of(1), "best.config.P"), 2);
}

static void a_list_and_a_target_narrow_the_job(STATE)
{
	const char *target = "'target': 'cuda -model=far-away'";

	start_bare_daemon();
	drive(open_job(THREE, format("%s, 'configs': [{'P': 1}]", target)), "seconds", 0);
	assert_string_equal(
		drive(open_job(THREE, format("%s, 'configs': [{'P': 3}]", target)), "seconds", 0),
		"3");
	assert_int_equal(integer_at(job_of(2), "best.config.P"), 3);
	assert_true(number_at(job_of(2), "best.seconds") == 3);
	assert_string_equal(
		run_ok("autotune get x --target 'cuda -model=far-away' --format env").out, "P=1\n");
	assert_string_equal(string_at(run_ok("autotune get x --json").json, "match"), "default");
	assert_contains(run_ok("autotune tune --misses").err, "1 of the misses");
}

static void bad_requests_are_refused_and_lose_nothing(STATE)
{
	static const char *const results[][2] = {
		{ "{'seconds': NaN}", "NaN" },
		{ "{'seconds': 0}", "above zero" },
		{ "{'seconds': -1}", "above zero" },
		{ "{'seconds': 1e-320}", "above zero" },
		{ "{'seconds': '1'}", "must be a number" },
		{ "{'figure': 1}", "goal is time" },
		{ "{}", "goal is time" },
		{ "{'status': 'crash', 'seconds': 1}", "a failure has neither" },
		{ "{'status': 'broken'}", "not 'broken'" },
	};
	static const char *const specs[][2] = {
		{ "'configs': [{'P': 1}, {'P': 9}]", "configs[1]: P=9" },
		{ "'configs': []", "is empty" },
		{ "'method': 'recorded'", "reported or command" },
		{ "'$recording': [[60000, 1]]", "/v1/replays" },
		{ "'cache': 'cold'", "nothing is flushed" },
	};

	start_daemon("");
	for (size_t i = 0; i < ARRAY_SIZE(specs); i++)
		assert_contains(string_at(submit(THREE, specs[i][0]).json, "error.message"),
				specs[i][1]);
	ask(open_job(THREE, IN_ORDER), 1, "1h");
	for (size_t i = 0; i < ARRAY_SIZE(results); i++) {
		struct ran reply = http("POST", "/v1/leases/1-1", results[i][0]);

		assert_int_equal(reply.status, 400);
		assert_contains(reply.out, results[i][1]);
	}
	assert_int_equal(http("POST", "/v1/leases/1-2", "{'seconds': 1}").status, 404);
	assert_int_equal(http("POST", "/v1/leases/1-1x", "{'seconds': 1}").status, 404);
	assert_int_equal(http("POST", "/v1/leases", "{'job': 7}").status, 404);
	assert_json(at(tell("1-1", "{'seconds': 1}"), "kept"), "true");

	assert_contains(run_expecting(2, "autotune tune x").err, "-- COMMAND");
	assert_contains(run_expecting(2, "autotune bench x").err, "-- COMMAND");
	assert_contains(http("POST", "/v1/jobs", "{'task': 'gemm', 'method': 'reported'}").out,
			"no external task");
	succeeded(http("POST", "/v1/jobs", "{'task': 'gemm', 'budget': '1ms'}"));
	assert_contains(http("POST", "/v1/leases", "{'job': 2}").out, "has no leases");
}

static void the_python_example_tunes_its_function(STATE)
{
	json_t *best;

	start_bare_daemon();
	best = run_ok("python3 '%s' socket", source_path("examples/ask_tell.py")).json;
	assert_int_equal(integer_at(job_of(1), "tried"), 8);
	assert_int_equal(integer_at(job_of(1), "failed"), 0);
	assert_json(at(run_ok("autotune get deflate --json").json, "config"),
		    dump(at(best, "config")));
}

static void a_search_that_finds_nothing_legal_does_not_hold_the_asker(STATE)
{
	start_daemon("--devices none");
	http("POST", "/v1/jobs",
	     quotes("{'task': {'name': 'e', 'backend': 'external', 'params': {'a': 'range(9999)', "
		    "'b': 'range(9999)', 'c': 'range(9999)'}, 'constraints': ['a + b + c < 0']}}"));
	assert_string_equal(
		string_at(http("POST", "/v1/leases", quotes("{'job': 1}")).json, "state"), "wait");
}

static void the_gain_keeps_its_base_through_a_restart(STATE)
{
	pid_t daemon = start_daemon("--devices none");

	http("POST", "/v1/jobs",
	     quotes("{'task': {'name': 'e', 'backend': 'external', 'params': {'a': 'range(9)'}}}"));
	for (int i = 1; i <= 2; i++) {
		json_t *told;

		http("POST", "/v1/leases", quotes("{'job': 1}"));
		told = http("POST", format("/v1/leases/1-%d", i),
			    quotes(format("{'seconds': %d}", i == 1 ? 8 : 2)))
			       .json;
		assert_true(number_at(told, "job.leader.gain_over_first") == (i == 1 ? 1 : 4));
		finish(daemon, SIGKILL);
		daemon = start_daemon("--devices none");
	}
}

/* Release 0.1.0 stored a request much as it came, with its units, nulls and comments. */
static int add_old_job(struct txn *txn, void *unused)
{
	json_t *request =
		parse("{'task': {'name': 'x', 'backend': 'external', 'params': {'P': [1, 2, 3]}}, "
		      "'configs': [{'P': 1}, {'P': 3}], 'idle_timeout': '1h', 'budget': '2h30m', "
		      "'trials': null, '$comment': 'c', 'seed': 1, 'shape': {}, 'target': 'llvm'}");
	json_t *status = parse(
		"{'id': 1, 'state': 'running', 'owner': 0, 'created': 1700000000, 'elapsed': 0.5, "
		"'tried': 0, 'failed': 0, 'best': null, 'kind': 'tune', 'task': 'x', 'backend': "
		"'external', 'shape': {}, 'device': 'external', 'strategy': 'auto', 'seed': 1, "
		"'cache': 'warm', 'limits': {'trials': null, 'budget': 9000.0, 'trial_timeout': "
		"600.0}, 'operations': null, 'priority': 'normal', 'space_size': 2, 'method': "
		"'reported', 'goal': 'time', 'leases_issued': 1, 'leases': [{'id': '1-1', "
		"'config': {'P': 3}, 'attempt': 1, 'seconds': 600.0, 'expires': 9e9}]}");
	autojob job = { 0 };

	(void)unused;
	return job_from_json(status, &job, txn->err) < 0 ? failure(txn->err)
							 : jobs_add(txn, &job, request);
}

static void a_job_that_the_first_release_left_goes_on(STATE)
{
	struct store *store;
	json_t *reply;

	assert_ok(store_open("store", &store, &test_error));
	assert_ok(store_write(store, add_old_job, NULL, &test_error));
	store_close(store);
	start_bare_daemon();
	reply = ask(1, 3, "1h");
	assert_int_equal(json_array_size(at(reply, "leases")), 1);
	assert_json(at(reply, "leases.0.config"), "{'P': 1}");
	tell("1-2", "{'seconds': 2}");
	reply = tell("1-1", "{'seconds': 1}");
	assert_string_equal(string_at(reply, "job.state"), "done");
	assert_json(at(reply, "job.best.config"), "{'P': 3}");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(told_times_are_stored_marked_and_reused),
		TEST(the_default_and_the_champion_come_first),
		TEST(figures_have_a_speedup_only_above_zero),
		TEST(leases_count_towards_the_budget_and_the_last_tell_ends_the_job),
		TEST(an_expired_lease_goes_out_again_but_not_for_ever),
		TEST(a_killed_daemon_loses_no_lease_and_no_trial),
		TEST(a_job_ends_when_cancelled_out_of_time_or_abandoned),
		TEST(a_list_and_a_target_narrow_the_job),
		TEST(bad_requests_are_refused_and_lose_nothing),
		TEST(the_python_example_tunes_its_function),
		TEST(a_search_that_finds_nothing_legal_does_not_hold_the_asker),
		TEST(the_gain_keeps_its_base_through_a_restart),
		TEST(a_job_that_the_first_release_left_goes_on),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
