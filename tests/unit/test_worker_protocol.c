/* The messages between the daemon and a worker. */
#include "protocol/worker_reply.h"
#include "protocol/worker_request.h"
#include "tests/support/harness.h"

static struct worker_request sent(const struct worker_request *request)
{
	struct worker_request received;

	assert_ok(worker_request_from_json(keep_json(worker_request_to_json(request)), &received,
					   &test_error));
	assert_int_equal(received.action, request->action);
	return received;
}

static void an_open_request_keeps_the_two_toolchains_apart(STATE)
{
	struct worker_request request = { .action = WORKER_DO_OPEN };
	struct open_request got;

	request.open = (struct open_request){
		.role = WORKER_REFERENCE,
		.task = parse("{'name': 't'}"),
		.device = parse("{'id': 'cpu'}"),
		.cache = CACHE_WARM,
		.seed = UINT64_MAX - 1,
		.reserved_cores = "2-3",
		.is_confined = true,
		.confinement = { "/read", "/write", parse("['/store']"), (size_t)3 << 30 },
		.trusted = { "cc", NULL },
		.toolchain = { "clang -m64", parse("{'CPATH': '/home'}") },
	};
	got = sent(&request).open;
	assert_int_equal(got.role, WORKER_REFERENCE);
	assert_int_equal(got.cache, CACHE_WARM);
	assert_int_equal(got.seed, UINT64_MAX - 1);
	assert_string_equal(got.reserved_cores, "2-3");
	assert_true(got.is_confined);
	assert_string_equal(got.confinement.readable, "/read");
	assert_string_equal(got.confinement.writable, "/write");
	assert_string_equal(string_at(got.confinement.hidden, "0"), "/store");
	assert_int_equal(got.confinement.memory_bytes, (size_t)3 << 30);
	assert_string_equal(got.trusted.compiler, "cc");
	assert_null(got.trusted.environment);
	assert_string_equal(got.toolchain.compiler, "clang -m64");
	assert_string_equal(string_at(got.toolchain.environment, "CPATH"), "/home");

	request.open.is_confined = false;
	assert_false(sent(&request).open.is_confined);
}

static void a_race_request_keeps_each_config_with_its_build(STATE)
{
	struct worker_request request = { .action = WORKER_DO_RACE };
	struct race_request got;

	request.race = (struct race_request){
		.kind = RACE_PLAYOFF,
		.configs = { parse("{'V': 1}"), parse("{'V': 2}") },
		.paths = { "./one", "./two" },
		.count = 2,
		.wanted_seconds = 0.25,
		.max_seconds = 8,
		.compares_runs = true,
	};
	got = sent(&request).race;
	assert_int_equal(got.kind, RACE_PLAYOFF);
	assert_int_equal(got.count, 2);
	assert_null(got.shape);
	assert_int_equal(integer_at(got.configs[1], "V"), 2);
	assert_string_equal(got.paths[1], "./two");
	assert_true(got.wanted_seconds == 0.25 && got.max_seconds == 8 && got.compares_runs);
}

static void malformed_requests_are_refused(STATE)
{
	static const char *const messages[] = {
		"{}",
		"{'do': 'dance'}",
		"{'do': 'open', 'role': 'dancer', 'cache': 'cold'}",
		"{'do': 'open', 'role': 'time', 'cache': 'tepid'}",
		"{'do': 'race', 'kind': 0, 'builds': []}",
		"{'do': 'race', 'kind': 9, 'builds': [{}]}",
		"{'do': 'race', 'kind': 0, 'builds': [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]}",
	};
	struct worker_request request;

	for (size_t i = 0; i < ARRAY_SIZE(messages); i++)
		expect(worker_request_from_json(parse(messages[i]), &request, &test_error) < 0,
		       "%s", messages[i]);
}

static void receive(const struct worker_reply *reply, struct worker_reply *out)
{
	assert_ok(worker_reply_from_json(keep_json(worker_reply_to_json(reply)), out, &test_error));
}

static void a_reply_tells_a_failed_config_from_a_failed_request_and_a_dead_child(STATE)
{
	struct worker_reply raced = { .race.failed = 1, .outcome_count = 2, .must_restart = true },
			    got;

	outcome_fail(&raced.race.outcomes[1], TRIAL_WRONG, "y[3] is off");
	receive(&raced, &got);
	assert_true(got.error.kind == 0 && !got.child_died && got.must_restart);
	assert_int_equal(got.outcome_count, 2);
	assert_int_equal(got.race.failed, 1);
	assert_string_equal(got.race.outcomes[1].reason, "y[3] is off");

	receive(&(struct worker_reply){ .error = { ERR_CANDIDATE, "no such entry" } }, &got);
	assert_true(got.error.kind == ERR_CANDIDATE && !got.child_died && !got.must_restart);
	assert_string_equal(got.error.message, "no such entry");

	/* A kernel that calls exit(0) has not finished. */
	receive(&(struct worker_reply){ .child_died = true, .wait_status = 0 }, &got);
	assert_true(got.error.kind == 0 && got.child_died);
}

static void a_reply_cannot_name_a_config_that_did_not_race(STATE)
{
	static const char *const races[] = {
		"'failed': 1, 'outcomes': [{'status': 'ok'}]",
		"'failed': -2, 'outcomes': [{'status': 'ok'}]",
		"'failed': 4294967296, 'outcomes': [{'status': 'ok'}]",
		"'failed': -1, 'outcomes': [{'status': 'splendid'}]",
		"'failed': -1, 'outcomes': [{'status': 'ok', 'samples': 9, 'seconds': -1.0}]",
	};
	json_t *crowd = parse("{'race': {'failed': -1, 'outcomes': []}}");
	struct worker_reply reply;

	for (size_t i = 0; i < ARRAY_SIZE(races); i++)
		expect(worker_reply_from_json(parse(format("{'race': {%s}}", races[i])), &reply,
					      &test_error) < 0,
		       "%s", races[i]);
	for (size_t i = 0; i <= RACE_MAX_CONFIGS; i++) {
		assert_ok(worker_reply_from_json(crowd, &reply, &test_error));
		json_array_append(at(crowd, "race.outcomes"), parse("{'status': 'ok'}"));
	}
	assert_int_equal(worker_reply_from_json(crowd, &reply, &test_error), ERR_FAILED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(an_open_request_keeps_the_two_toolchains_apart),
		TEST(a_race_request_keeps_each_config_with_its_build),
		TEST(malformed_requests_are_refused),
		TEST(a_reply_tells_a_failed_config_from_a_failed_request_and_a_dead_child),
		TEST(a_reply_cannot_name_a_config_that_did_not_race),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
