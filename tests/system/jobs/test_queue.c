/* Priorities, fairness and the queue's limits, in a real daemon. */
#include <signal.h>

#include "tests/support/gated.h"
#include "tests/support/users.h"

#define EXTERNAL_JOB "{'task': {'name': 'x', 'backend': 'external', 'params': {'P': [1]}}}"

/* Job 1, which holds the CPU from its second trial until the file "open" exists. */
static void block_device(const char *priority)
{
	write_gated_task("[1, " GATED "]", 1);
	run_ok("autotune tune t.json --strategy exhaustive --trial-timeout 1d --cache warm "
	       "--priority %s --detach",
	       priority);
	wait_for_file("reached");
}

static struct ran submit(enum user user, const char *priority)
{
	return http_as(user, "POST", "/v1/jobs",
		       format("{'task': 'gemm', 'shape': 'm=1,n=1,k=1', 'budget': '1ms', "
			      "'priority': '%s'}",
			      priority));
}

static const char *state_of(int job)
{
	return string_at(http("GET", format("/v1/jobs/%d", job), NULL).json, "state");
}

static void wait_for_end(int job)
{
	http_as(ADMIN, "GET", format("/v1/jobs/%d?after=100&wait=60", job), NULL);
}

static const char *order_of_starts(void)
{
	return run_ok("sed -n 's/.*job \\([0-9]*\\) started.*/\\1/p' daemon.log | xargs echo -n")
		.out;
}

static void a_users_jobs_start_by_priority_even_after_a_restart(STATE)
{
	static const char *const priorities[] = { "low", "normal", "high", "normal" };
	pid_t daemon = start_shared_daemon(0);

	block_device("low");
	for (size_t i = 0; i < ARRAY_SIZE(priorities); i++)
		assert_int_equal(submit(ADMIN, priorities[i]).status, 201);
	assert_contains(run_ok("autotune jobs 4 | tr -s ' '").out,
			format("queued %s high", run_ok("id -un | tr -d '\\n'").out));
	assert_int_equal(metric("autotuned_jobs_queued{device=\"cpu\",priority=\"normal\"}"), 2);
	assert_int_equal(metric("autotuned_jobs_running{device=\"cpu\"}"), 1);
	finish(daemon, SIGTERM);
	write_file("open", "");
	start_shared_daemon(0);
	wait_for_end(2);
	assert_string_equal(order_of_starts(), "1 4 3 5 1 2");
}

static void one_users_many_jobs_do_not_starve_anothers_one(STATE)
{
	pid_t daemon = start_shared_daemon(KNOWS_GROUP);

	block_device("high");
	for (int i = 0; i < 3; i++)
		assert_int_equal(submit(ADMIN, "high").status, 201);
	assert_int_equal(integer_at(submit(MEMBER, "low").json, "id"), 5);
	finish(daemon, SIGTERM);
	write_file("open", "");
	start_shared_daemon(KNOWS_GROUP);
	wait_for_end(4);
	assert_string_equal(order_of_starts(), "1 1 5 2 3 4");
}

static void a_long_job_gives_way_and_then_goes_on(STATE)
{
	start_shared_daemon(KNOWS_GROUP | HAS_FAKE_CLOCK);
	block_device("normal");
	assert_int_equal(submit(MEMBER, "low").status, 201);
	skip_seconds(500);
	/* Any new job makes the scheduler look around. */
	http("POST", "/v1/jobs", EXTERNAL_JOB);
	assert_lacks(read_file("daemon.log"), "gives way");
	run_ok("autotune cancel 3");
	skip_seconds(101);
	wait_for_end(2);
	assert_contains(read_file("daemon.log"), "job 1 gives way");
	write_file("open", "");
	wait_for_end(1);
	assert_string_equal(state_of(1), "done");
	assert_string_equal(statuses_of(http("GET", "/v1/jobs/1", NULL).json), "ok ok");
	assert_contains(order_of_starts(), "2 1");
}

static void a_bench_that_hangs_gives_way_too_and_ends_with_its_client(STATE)
{
	pid_t client;

	start_shared_daemon(KNOWS_GROUP | HAS_FAKE_CLOCK);
	write_gated_task("[1, " GATED "]", 1);
	client = start("autotune bench t.json --config P=" GATED " --trial-timeout 1d 2>errors");
	wait_for_file("reached");
	assert_int_equal(submit(MEMBER, "low").status, 201);
	skip_seconds(601);
	wait_for_end(2);
	finish(client, SIGTERM);
	assert_string_equal(state_of(1), "cancelled");
}

static void a_full_queue_refuses_until_a_job_leaves_it(STATE)
{
	configure("[limits]\njobs_per_user = 2");
	start_shared_daemon(0);
	block_device("normal");
	assert_int_equal(submit(ADMIN, "low").status, 201);
	assert_refused(submit(ADMIN, "high"), 429, "2 unfinished jobs for one user");
	assert_contains(run_expecting(1, "autotune tune gemm").err, "2 unfinished jobs");
	run_ok("autotune cancel 2");
	assert_int_equal(integer_at(submit(ADMIN, "low").json, "id"), 3);
	assert_string_equal(state_of(3), "queued");
}

static void one_user_cannot_fill_the_queue(STATE)
{
	configure("[limits]\njobs = 4");
	start_shared_daemon(KNOWS_GROUP);
	for (int i = 0; i < 3; i++)
		assert_int_equal(http_as(MEMBER, "POST", "/v1/jobs", EXTERNAL_JOB).status, 201);
	assert_refused(submit(MEMBER, "low"), 429, "3 unfinished jobs for one user");
	assert_int_equal(http_as(OTHER_MEMBER, "POST", "/v1/jobs", EXTERNAL_JOB).status, 201);
	assert_refused(submit(OTHER_MEMBER, "low"), 429, "4 unfinished jobs in all");
}

static void external_jobs_past_the_bound_wait_for_a_thread(STATE)
{
	int fd;

	start_shared_daemon(0);
	fd = connect_as(ADMIN);
	for (int i = 0; i < 129; i++) {
		send_request(fd, "POST", "/v1/jobs", EXTERNAL_JOB);
		assert_int_equal(receive_reply(fd).status, 201);
	}
	assert_int_equal(metric("autotuned_jobs_running{device=\"external\"}"), 128);
	assert_int_equal(metric("autotuned_queue_length"), 1);
	run_ok("autotune cancel 1");
	wait_for_metric("autotuned_queue_length", 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_users_jobs_start_by_priority_even_after_a_restart),
		TEST(one_users_many_jobs_do_not_starve_anothers_one),
		TEST(a_long_job_gives_way_and_then_goes_on),
		TEST(a_bench_that_hangs_gives_way_too_and_ends_with_its_client),
		TEST(a_full_queue_refuses_until_a_job_leaves_it),
		TEST(one_user_cannot_fill_the_queue),
		TEST(external_jobs_past_the_bound_wait_for_a_thread),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
