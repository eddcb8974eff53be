/* Races of commands and of other clients: drift, budgets, the lock, restarts and other shapes. */
#include <fcntl.h>
#include <signal.h>

#include "base/clock.h"
#include "tests/support/users.h"

#define TUNE "autotune tune --name c --strategy exhaustive --json --minimise "
#define RACED_JOB                                                                                \
	"{'task': {'name': 'x', 'backend': 'external', 'goal': 'minimise', 'params': {'P': [1, " \
	"2, 3]}, 'default': {'P': 2}}, 'race': true, 'strategy': 'exhaustive'}"

static void drift_between_jobs_lets_no_slower_config_win(STATE)
{
	json_t *job;

	write_file("print", "echo $(($1 * $(cat pace)))\n");
	write_file("pace", "10");
	run_ok(TUNE "--param P=30,20 --default P=30 -- sh print {P}");
	write_file("pace", "1");
	job = run_ok(TUNE "--param P=30,20,40 --default P=30 -- sh print {P}").json;
	assert_int_equal(integer_at(job, "reused"), 2);
	assert_int_equal(integer_at(job, "best.config.P"), 20);
	assert_json(at(job, "best.speedup_interval"), "[1.5, 1.5]");
	assert_string_equal(run_ok("autotune get c --format env").out, "P=20\n");
}

/* Each run is 2% faster than the last, so whichever config comes last would look best. */
static void drift_within_a_job_is_no_gain(STATE)
{
	json_t *job;

	write_file("print", "read -r n <last; echo $((n - n / 50)) | tee last\n");
	write_file("last", "1000000000000000000\n");
	job = run_ok(TUNE "--param P=1,2,3 --default P=1 -- sh print {P}").json;
	assert_int_equal(integer_at(job, "best.config.P"), 1);
}

/* Each run and each build puts the daemon's clock a minute ahead. */
static void a_budget_holds_for_a_command_of_minutes(STATE)
{
	json_t *job;

	start_shared_daemon(HAS_FAKE_CLOCK);
	write_file("slow",
		   "truncate -s +60 skipped; echo >>runs; echo $(($1 + $(wc -l <runs) % 3))\n");
	job = run_ok("autotune tune --name c --strategy exhaustive --json --minimise --budget 40m "
		     "--param 'P=[200, 100] + list(range(300, 400))' --default P=200 "
		     "--build 'truncate -s +60 skipped' -- sh slow {P}")
		      .json;
	assert_in_range(number_at(job, "elapsed"), 25 * 60, 40 * 60);
	assert_int_equal(integer_at(job, "best.config.P"), 100);
	assert_true(number_at(job, "best.speedup_interval.0") > 1.5);
}

static json_t *await_lease(json_t *reply)
{
	while (!reply || streq(string_at(reply, "state"), "wait"))
		reply = http("POST", "/v1/leases",
			     format("{'job': %d}", reply ? (int)integer_at(reply, "job.id") : 1))
				.json;
	return reply;
}

static struct ran tell(const json_t *reply, const char *body)
{
	return http("POST", format("/v1/leases/%s", string_at(reply, "leases.0.id")), body);
}

/* Each config's figure is its P. */
static json_t *take_step(const json_t *reply)
{
	const json_t *lease = at(reply, "leases.0"), *order = at(lease, "order");
	json_t *results = keep_json(json_array());

	for (size_t i = 0; streq(string_at(lease, "step"), "time") && i < json_array_size(order);
	     i++)
		json_array_append(
			results, at(lease, format("configs.%s.P", dump(json_array_get(order, i)))));
	return await_lease(tell(reply, format("{'results': %s}", dump(results))).json);
}

static json_t *finish_job(json_t *reply)
{
	while (streq(string_at(reply, "state"), "leased"))
		reply = take_step(reply);
	return at(reply, "job");
}

/* The lock that another engine would meet. */
static int lock_type(void)
{
	struct flock range = { .l_type = F_WRLCK, .l_start = 1, .l_len = 1 };
	autoclose int fd = open("autotuned-cpu.lock", O_RDWR);

	assert_int_equal(fcntl(fd, F_OFD_GETLK, &range), 0);
	return range.l_type;
}

static json_t *start_raced_job(void)
{
	assert_int_equal(http("POST", "/v1/jobs", RACED_JOB).status, 201);
	return await_lease(NULL);
}

static void a_client_times_under_the_lock_and_outlasts_a_restart(STATE)
{
	pid_t daemon = start_daemon("--devices none");
	json_t *reply = start_raced_job(), *job;

	assert_string_equal(string_at(reply, "leases.0.step"), "prepare");
	assert_int_equal(lock_type(), F_RDLCK);
	reply = take_step(reply);
	assert_int_equal(lock_type(), F_WRLCK);
	while (integer_at(reply, "job.tried") < 2)
		reply = take_step(reply);
	finish(daemon, SIGKILL);
	start_daemon("--devices none");
	reply = tell(reply, "{}").json;
	assert_json(at(reply, "kept"), "false");
	job = finish_job(await_lease(reply));
	assert_int_equal(lock_type(), F_UNLCK);
	assert_int_equal(integer_at(job, "tried"), 3);
	assert_json(at(job, "best.config"), "{'P': 1}");
	assert_json(at(job, "best.speedup_interval"), "[2.0, 2.0]");
	assert_string_equal(string_at(job, "best.origin.method"), "raced");
}

static void a_bad_report_loses_nothing_and_a_deadly_config_is_a_crash(STATE)
{
	static const char *const reports[][2] = {
		{ "{}", "needs one for each" },
		{ "{'results': [1, 2, 3]}", "needs one for each" },
		{ "{'results': [1], 'status': 'crash'}", "before the one that failed" },
		{ "{'results': ['1']}", "must be a number" },
		{ "{'figure': 1}", "figure" },
	};
	json_t *reply, *again;

	start_daemon("--devices none");
	reply = take_step(start_raced_job());
	for (size_t i = 0; i < ARRAY_SIZE(reports); i++)
		assert_contains(string_at(tell(reply, reports[i][0]).json, "error.message"),
				reports[i][1]);
	assert_int_equal(http("POST", "/v1/leases/1-1", "{'figure': 1}").status, 404);
	while (integer_at(reply, "leases.0.configs.0.P") == 2)
		reply = take_step(reply);
	for (int i = 0; i < 2; i++)
		assert_json(at(await_lease(NULL), "leases.0.id"), dump(at(reply, "leases.0.id")));
	again = await_lease(NULL);
	assert_json(at(again, "leases.0.configs"), "[{'P': 3}]");
	finish_job(again);
	assert_string_equal(statuses_of(http("GET", "/v1/jobs/1", NULL).json), "ok crash ok");
}

static void a_client_that_has_gone_loses_the_lock_and_then_its_job(STATE)
{
	start_shared_daemon(HAS_FAKE_CLOCK);
	take_step(start_raced_job());
	for (int i = 0; i < 4; i++) {
		skip_seconds(30);
		assert_json(
			at(http("POST", "/v1/leases", "{'job': 1, 'busy': true}").json, "leases"),
			"[]");
	}
	assert_int_equal(lock_type(), F_WRLCK);
	skip_seconds(100);
	for (double start = clock_now(); lock_type() != F_UNLCK; clock_sleep(0.01))
		expect(clock_now() - start < 60, "the lock is still held");
	skip_seconds(2 * 3600);
	assert_contains(run_expecting(1, "autotune jobs 1 -f").err, "neither asked nor told");
}

static const char *answer_at(const char *name, int n)
{
	return run_ok("autotune get %s n=%d --format env", name, n).out;
}

static void write_sized_task(const char *name)
{
	write_file(
		"t.json",
		quotes(format("{'name': '%s', 'backend': 'external', 'goal': 'minimise', "
			      "'shape': {'n': 64}, 'sizes': ['n'], 'params': {'P': [90, 21, 20]}, "
			      "'default': {'P': 90}}",
			      name)));
}

/* P=20 is the best, but it is right only at even sizes. */
static void a_judged_command_lends_only_what_is_right_nearby(STATE)
{
	write_file("sum", "echo $(($1 == 20 ? $2 / 2 * 2 : $2)); echo $1\n");
	write_sized_task("t");
	run_ok("autotune tune t.json n=64 --same-output -- sh sum {P} {n}");
	assert_string_equal(answer_at("t", 64), "P=20\n");
	assert_string_equal(answer_at("t", 65), "P=21\n");

	write_file("input64", "");
	write_sized_task("u");
	run_ok("autotune tune t.json n=64 --same-output -- sh -c 'cat input{n} && echo {P}'");
	assert_string_equal(answer_at("u", 64), "P=20\n");
	assert_string_equal(answer_at("u", 65), "P=90\n");
}

/* A client that finds P=20 wrong at n=75. */
static void race_sized_task(int n)
{
	const char *job =
		format("{'task': %s, 'shape': {'n': %d}, 'race': true}", read_file("t.json"), n);
	json_t *reply = await_lease(keep_json(json_pack("{s:s, s:O}", "state", "wait", "job",
							http("POST", "/v1/jobs", job).json)));

	while (streq(string_at(reply, "state"), "leased"))
		reply = n == 75 && streq(string_at(reply, "leases.0.step"), "prepare") &&
					integer_at(reply, "leases.0.configs.0.P") == 20
				? await_lease(tell(reply, "{'status': 'wrong'}").json)
				: take_step(reply);
}

static void no_external_config_is_lent_near_a_shape_where_it_was_wrong(STATE)
{
	start_daemon("--devices none");
	write_sized_task("t");
	race_sized_task(64);
	assert_string_equal(answer_at("t", 65), "P=20\n");
	race_sized_task(75);
	assert_string_equal(answer_at("t", 64), "P=20\n");
	assert_string_equal(answer_at("t", 65), "P=21\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(drift_between_jobs_lets_no_slower_config_win),
		TEST(drift_within_a_job_is_no_gain),
		TEST(a_budget_holds_for_a_command_of_minutes),
		TEST(a_client_times_under_the_lock_and_outlasts_a_restart),
		TEST(a_bad_report_loses_nothing_and_a_deadly_config_is_a_crash),
		TEST(a_client_that_has_gone_loses_the_lock_and_then_its_job),
		TEST(a_judged_command_lends_only_what_is_right_nearby),
		TEST(no_external_config_is_lent_near_a_shape_where_it_was_wrong),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
