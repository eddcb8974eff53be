/* The codecs of a job's status and spec, and its states. */
#include "protocol/job.h"
#include "tests/support/harness.h"

#define COMMON \
	"'id': 7, 'owner': 1000, 'created': 1700000000, 'elapsed': 1.5, 'tried': 3, 'failed': 1, "
#define WORKLOAD                                                                              \
	"'task': 'saxpy', 'backend': 'cpu', 'shape': {'n': 8}, 'device': 'cpu', 'strategy': " \
	"'auto', "                                                                            \
	"'seed': 5, 'cache': 'cold', 'priority': 'high', 'operations': 16, "                  \
	"'limits': {'trials': 6, 'budget': null, 'trial_timeout': 10.0}, "

#define SIDE                                                                                  \
	"{'config': {'P': 1}, 'status': 'ok', 'seconds': 1.5, 'ratio': 0.5, 'spread': 0.25, " \
	"'samples': 9, 'rounds': 3}"

static const char *const statuses[] = {
	"{" COMMON WORKLOAD "'kind': 'tune', 'state': 'running', 'best': null, 'space_size': null, "
	"'leader': null, 'setup': {'target': 'llvm'}, 'reused': 2, 'workspace_limit': 0, "
	"'reproducible': true, 'task_owner': 0, 'cancel_requested': true, "
	"'withdrawn': {'config': {'P': 1}, 'reason': 'wrong'}, "
	"'fleet': {'errand': 'e', 'from': 'rig', 'member': 'm', 'inherited': 4}}",
	"{" COMMON WORKLOAD "'kind': 'bench', 'state': 'failed', 'best': null, 'host': 'rig', "
	"'result': {'speedup': 2.0, 'speedup_interval': [1.5, 2.5], 'candidate': " SIDE
	", 'default': " SIDE "}, 'error': {'code': 'failed', 'message': 'why'}, "
	"'warning': 'w', 'unconfined': 'u', 'lost_hosts': ['gone'], "
	"'fleet': {'errand': 'e', 'queue': 'q', 'device': 'cpu', 'home': 'cpu', 'wait': false}}",
	"{" COMMON WORKLOAD "'kind': 'tune', 'state': 'queued', 'best': {'config': {}, "
	"'speedup_interval': null}, 'default': {'P': 0}, "
	"'leader': {'config': {'P': 2}, 'seconds': null, 'figure': -1.5, 'speedup': null, "
	"'speedup_interval': null, 'reported': true, 'gain_over_first': 2.0}, "
	"'space_size': 4, 'method': 'command', 'goal': 'maximise', 'note': {'a': 1}, "
	"'leases_issued': 2, 'trials': [], 'leases': [{'id': '7-2', 'config': {'P': 2}}, "
	"{'id': '7-1', 'config': {'P': 1}, 'attempt': 2, 'seconds': 3.0, 'expires': 4.0}]}",
	"{" COMMON "'kind': 'pull', 'state': 'done', 'best': null, 'device': 'network', "
	"'download': {'file': 'f', 'bytes': 1, 'total': 2}, 'packages': []}",
};

static void assert_same(const json_t *got, const json_t *wanted)
{
	expect(json_equal(got, wanted), "got %s", dump(got));
}

static void every_field_of_a_status_is_written_back_from_the_struct(STATE)
{
	for (size_t i = 0; i < ARRAY_SIZE(statuses); i++) {
		json_t *status = parse(statuses[i]);
		autojob job = { 0 };
		struct error err;

		assert_int_equal(job_from_json(status, &job, &err), 0);
		json_decref(STEAL(job.json));
		assert_same(keep_json(job_to_json(&job)), status);
	}
}

static void a_field_of_a_later_release_is_kept_and_a_cleared_one_is_null(STATE)
{
	json_t *status = parse(statuses[1]), *written;
	autojob job = { 0 };
	struct error err;

	json_object_set_new(status, "later", json_true());
	assert_int_equal(job_from_json(status, &job, &err), 0);
	assert_true(job_is_outbound(&job) && !job_is_inbound(&job));
	job.fleet = (struct job_fleet){ 0 };
	written = keep_json(job_to_json(&job));
	assert_true(json_get_bool(written, "later"));
	assert_true(json_is_null(json_object_get(written, "fleet")));
}

static void a_bad_status_leaves_the_job_as_it_was(STATE)
{
	autojob job = { 0 };
	struct error err;

	assert_int_equal(job_from_json(parse(statuses[0]), &job, &err), 0);
	assert_int_equal(job_from_json(parse("{'id': 8, 'state': 'odd'}"), &job, &err), ERR_INPUT);
	assert_int_equal(job.id, 7);
}

static void an_end_is_final_and_ends_the_leases(STATE)
{
	autojob job = { 0 };
	struct error err;

	assert_int_equal(job_from_json(parse(statuses[2]), &job, &err), 0);
	assert_int_equal(job_set_state(&job, JOB_RUNNING, &err), 0);
	assert_int_equal(job_set_state(&job, JOB_QUEUED, &err), 0);
	assert_int_equal(job.lease_count, 2);
	assert_int_equal(job_set_state(&job, JOB_CANCELLED, &err), 0);
	assert_int_equal(job.lease_count, 0);
	for (enum job_state next = 0; next < JOB_STATE_COUNT; next++)
		assert_int_equal(job_set_state(&job, next, &err), ERR_FAILED);
	assert_int_equal(job.state, JOB_CANCELLED);
}

static void a_spec_means_the_same_after_it_is_written(STATE)
{
	json_t *request = parse(
		"{'kind': 'tune', 'task': 'saxpy', 'shape': 'n=8', 'target': 'llvm', 'device': "
		"'cpu', "
		"'method': 'measured', 'strategy': 'random', 'cache': 'warm', 'workspace_limit': "
		"9, "
		"'reproducible': true, 'seed': 0, 'retune': true, 'trials': 2, 'budget': 90.0, "
		"'trial_timeout': 1e-5, 'idle_timeout': 3.0, 'priority': 'low', 'detach': true, "
		"'spread': true, 'wait': true, 'config': {}, 'configs': [], '$recording': [], "
		"'compiler': 'cc', 'environment': {}}");
	json_t *bare = parse("{'task': 'saxpy'}");
	struct job_spec spec;
	struct error err;

	assert_int_equal(job_spec_from_json(request, &spec, &err), 0);
	assert_same(keep_json(job_spec_to_json(&spec)), request);
	assert_int_equal(job_spec_from_json(bare, &spec, &err), 0);
	assert_same(keep_json(job_spec_to_json(&spec)), bare);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(every_field_of_a_status_is_written_back_from_the_struct),
		TEST(a_field_of_a_later_release_is_kept_and_a_cleared_one_is_null),
		TEST(a_bad_status_leaves_the_job_as_it_was),
		TEST(an_end_is_final_and_ends_the_leases),
		TEST(a_spec_means_the_same_after_it_is_written),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
