/* A wall clock that is set while a client measures a job's trials. */
#include <signal.h>

#include "tests/support/users.h"

#define YEAR "31622400"

static json_t *ask(void)
{
	return at(http("POST", "/v1/leases", "{'job': 1, 'lease': '10m'}").json, "leases");
}

static pid_t lease_the_only_config(void)
{
	pid_t daemon = start_shared_daemon(HAS_FAKE_CLOCK);

	http("POST", "/v1/jobs",
	     "{'task': {'name': 'x', 'backend': 'external', 'params': {'P': [1]}}}");
	assert_int_equal(integer_at(ask(), "0.attempt"), 1);
	return daemon;
}

static void a_jump_ahead_ends_no_lease_and_no_job(STATE)
{
	lease_the_only_config();
	run_ok("truncate -s " YEAR " ahead");
	assert_json(ask(), "[]");
	assert_json(at(http("POST", "/v1/leases/1-1", "{'seconds': 1}").json, "kept"), "true");
}

static void a_jump_back_makes_no_lease_longer(STATE)
{
	pid_t daemon;

	run_ok("truncate -s " YEAR " ahead");
	daemon = lease_the_only_config();
	finish(daemon, SIGTERM);
	unlink("ahead");
	start_shared_daemon(HAS_FAKE_CLOCK);
	assert_json(ask(), "[]");
	skip_seconds(601);
	assert_int_equal(integer_at(ask(), "0.attempt"), 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_jump_ahead_ends_no_lease_and_no_job),
		TEST(a_jump_back_makes_no_lease_longer),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
