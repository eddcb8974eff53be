/* A fleet in good health: who is in it, where jobs go, and what comes back. */
#include <signal.h>

#include "store/records/outbound_jobs.h"
#include "store/store.h"
#include "tests/support/gated.h"
#include "tests/support/members.h"
#ifdef HAVE_ONNX
#include "tests/support/models.h"
#endif

#define RUNNING "autotuned_jobs_running{device=\"cpu\"}"

/* "desk" offers no device, and "rig" its CPU. */
static pid_t start_pair(void)
{
	pid_t buffers;

	start_broker("-js");
	buffers = start_member("rig", "cpu");
	start_member("desk", "none");
	await_hosts("desk", 1);
	return buffers;
}

static void a_job_goes_to_the_device_and_its_trials_to_every_store(STATE)
{
	pid_t buffers = start_pair();
	struct ran ran = on("desk", "devices");
	const char *answer;

	assert_contains(ran.out, "as desk, with 1 other host.\n\nOn rig:\ncpu:0 ");
	write_gated_task("[40, 1, " BAD_SYNTAX ", 20]", 40);
	ran = on("desk", TUNE_GATED "--json");
	assert_string_equal(string_at(ran.json, "state"), "done");
	assert_string_equal(string_at(ran.json, "host"), "rig");
	assert_string_equal(statuses_of(ran.json), "ok ok compile ok");
	assert_json(at(ran.json, "best.config"), "{'P': 1}");
	assert_contains(ran.err, "] 4/4 trials, 1 failed, best ");
	assert_contains(ran.err, "1 of 4 trials failed, the first as compile");
	assert_contains(on("desk", "jobs").out, "t n=1 (on rig)");
	assert_contains(on("rig", "jobs").out, "t n=1 (from desk)");
	assert_int_equal(metric_on("desk", "autotuned_fleet_jobs_total"), 0);

	answer = on("desk", "get t --require exact --json").out;
	await(streq(run("autotune get t --json --socket rig.socket").out, answer));
	assert_int_equal(count_trials_on("desk"), 4);
	assert_string_equal(trials_on("rig"), trials_on("desk"));
	assert_contains(on("desk", "bench t --target llvm --cache warm").out, "speedup ");
	assert_contains(on("desk", "doctor").out, "where this host is desk; other hosts: 1");
	on("desk", "check");
	on("rig", "check");

	assert_int_equal(finish(buffers, SIGTERM), 0);
	await_hosts("desk", 0);
}

static void the_searches_of_a_range_spread_over_hosts_with_one_setup(STATE)
{
	json_t *job;

	start_broker("-js");
	start_member("first", "cpu");
	start_member("second", "cpu");
	await_hosts("first", 1);
	write_task(
		"t",
		"'shape': {'n': 64}, 'sizes': ['n'], 'params': {'P': [0, 1]}, 'default': {'P': 0}, "
		"'args': [{'name': 'y', 'type': 'int32', 'size': 1, 'access': 'write'}]",
		"#include <unistd.h>\nvoid kernel(int *y) { usleep(P ? 0 : 4000); *y = 7; }\n");
	job = on("first", "tune t.json n=16..64 --trials 24 --cache warm --json").json;
	assert_json(at(job, "regions.0.config"), "{'P': 1}");
	assert_contains(on("second", "jobs").out, "(from first)");
	await(run("autotune get t.json n=33 --require exact --socket second.socket").status == 0);
	on("second", "check");
}

static void languages_headers_and_libraries_go_with_a_job(STATE)
{
	if (run("command -v c++ && command -v gfortran").status != 0)
		skip();
	write_file("include/sum.hpp",
		   "extern \"C\" int three(), four();\n"
		   "template <int N> void sum(int *y) { *y = three() + four() + N; }\n");
	write_file("k.cpp", "#include <sum.hpp>\n");
	write_file("three.f90", "integer function three() bind(C)\n three = 3\nend\n");
	write_file("own/four.c", "int four(void) { return 4; }\n");
	write_file(
		"t.json",
		quotes("{'name': 't', 'source': 'k.cpp', 'entry': 'sum<P>', 'sources': "
		       "['three.f90'],"
		       "'include_dirs': ['include'], 'libraries': ['own/libfour.so'],"
		       "'params': {'P': [0, 1]}, 'default': {'P': 0}, 'args': [{'name': 'y',"
		       "'type': 'int32', 'size': 1, 'access': 'write', 'expect': {'fill': 7}}]}"));
	run_ok("cc -shared -fPIC -o own/libfour.so own/four.c");
	start_pair();
	assert_string_equal(
		statuses_of(
			on("desk", "tune t.json --strategy exhaustive --cache warm --json").json),
		"ok wrong");
	on("desk", "get t.json --require exact");
	on("desk", "get t --require exact");
	write_file("own/four.c", "int four(void) { volatile int two = 2; return 2 * two; }\n");
	run_ok("cc -shared -fPIC -o own/libfour.so own/four.c");
	run_expecting(3, "autotune get t.json --require exact --socket desk.socket");
	assert_string_equal(
		statuses_of(
			on("desk", "tune t.json --strategy exhaustive --cache warm --json").json),
		"ok wrong");
	on("desk", "get t.json --require exact");
}

static void a_targets_attributes_choose_among_hosts_of_one_model(STATE)
{
	start_broker("-js");
	setenv("HWLOC_SYNTHETIC", "pack:1 core:64 pu:1", 1);
	start_member("large", "cpu");
	setenv("HWLOC_SYNTHETIC", "pack:1 core:2 pu:1", 1);
	start_member("small", "cpu");
	start_member("desk", "none");
	await_hosts("desk", 2);
	write_gated_task("[1]", 1);
	for (int n = 1; n <= 3; n++)
		assert_string_equal(
			string_at(on("desk", format("tune t.json n=%d --target 'llvm "
						    "-num-cores=64' --cache warm --json",
						    n))
					  .json,
				  "host"),
			"large");
}

static void new_and_returning_members_catch_up(STATE)
{
	pid_t desk;

	start_broker("-js");
	start_member("rig", "cpu");
	write_gated_task("[9, 1]", 9);
	on("rig", "tune t.json --cache warm");
	desk = start_member("desk", "none");
	await(count_trials_on("desk") == 2);
	finish(desk, SIGKILL);
	/* A private engine is no member, but the daemon on its store passes its trials on. */
	run_ok("autotune tune t.json n=2 --cache warm --store rig");
	start_member("desk", "none");
	await(streq(run("autotune get t n=2 --json --socket desk.socket").out,
		    on("rig", "get t n=2 --json --require exact").out));
	assert_int_equal(count_trials_on("desk"), 4);
	assert_int_equal(metric_on("desk", "autotuned_fleet_read_trials_total"), 2);
	await(metric_on("desk", "autotuned_fleet_backlog_messages") == 0);
}

static void a_log_with_an_age_limit_forgets_and_goes_on(STATE)
{
	start_broker("-js");
	start_member("rig", "cpu");
	write_gated_task("[1]", 1);
	on("rig", "tune t.json --cache warm");
	await(*run("grep -rl 'void kernel' broker").out);
	start_member_with("desk", "none", "keep_log = 1s");
	await(*run("grep -rl 'void kernel' broker").out == '\0');
	start_member("late", "none");
	await_hosts("late", 2);
	on("late", TUNE_GATED "n=2");
	assert_int_equal(count_trials_on("late"), 1);
	assert_contains(read_file("late.log"), "have left the fleet's log unread");
}

static void without_a_fleet_a_target_picks_among_this_hosts_devices(STATE)
{
	write_gated_task("[1]", 1);
	assert_string_equal(string_at(run_ok("autotune " TUNE_GATED "--json").json, "device"),
			    "cpu");
	assert_contains(
		run_expecting(2, "autotune tune t.json --target 'llvm -model=rare' --wait").err,
		"this host offers no device for the target 'llvm -model=rare");
}

static void with_no_such_host_a_job_is_refused_unless_it_may_wait(STATE)
{
	start_broker("-js");
	start_member("desk", "none");
	write_gated_task("[1]", 1);
	setenv("AUTOTUNE_SOCKET", "desk.socket", 1);
	assert_contains(run_expecting(2, "autotune " TUNE_GATED).err,
			"no host of the fleet offers such a device, and with --wait");
	assert_json(at(on("desk", "jobs --json").json, "jobs"), "[]");
	on("desk", TUNE_GATED "--wait --detach");
	on("desk", "tune t.json --target 'llvm -model=rare' --wait --detach");
	assert_string_equal(string_at(job_on("desk", 1), "state"), "queued");
	start_member("rig", "cpu");
	assert_string_equal(statuses_of(on("desk", "jobs 1 --follow --json").json), "ok");
	run_expecting(2, "autotune tune t.json --target 'llvm -model=rare'");
	assert_string_equal(string_at(job_on("desk", 2), "state"), "queued");
	assert_contains(on("desk", "cancel 2").out, "cancelled");
}

static void cancelling_stops_a_job_on_its_host_and_in_the_queue(STATE)
{
	pid_t client;

	start_pair();
	write_gated_task("[1, " GATED "]", 1);
	client = start("autotune " TUNE_GATED "--socket desk.socket >out 2>errors");
	wait_for_file("reached");
	await(integer_at(job_on("desk", 1), "tried") == 1);
	on("desk", TUNE_GATED "n=2 --detach");
	assert_contains(on("desk", "cancel 2").out, "cancelled");
	assert_int_equal(WEXITSTATUS(finish(client, SIGINT)), 1);
	assert_contains(read_file("errors"), "job 1 was cancelled; its 1 finished trials are kept");
	await_state("rig", 1, "cancelled");
	assert_null(json_object_get(job_on("desk", 1), "warning"));
	/* The queue keeps its order, so the second has been passed over once the third is done. */
	on("desk", TUNE_GATED "n=3 --trials 1");
	assert_int_equal(metric_on("rig", "autotuned_fleet_jobs_total"), 2);
}

static void a_job_that_its_host_cancels_says_so(STATE)
{
	pid_t client;

	start_pair();
	write_gated_task("[1, " GATED "]", 1);
	client = start("autotune " TUNE_GATED "--socket desk.socket >out 2>errors");
	wait_for_file("reached");
	on("rig", "cancel 1");
	await_state("desk", 1, "cancelled");
	assert_int_equal(WEXITSTATUS(finish(client, 0)), 1);
	assert_contains(read_file("errors"), "an admin of rig cancelled the job there");
}

static bool has_note(const char *member, const char *id)
{
	struct store *store = NULL;
	autonote note = { 0 };
	struct txn txn = { 0 };
	struct error err;

	assert_int_equal(store_open(member, &store, &err), 0);
	assert_int_equal(store_read(store, &txn, &err), 0);
	assert_int_equal(outbound_load(&txn, id, &note), 0);
	txn_end(&txn);
	store_close(store);
	return note.time > 0;
}

static void pruning_drops_the_note_of_an_outbound_job_with_the_job(STATE)
{
	const char *id;

	start_pair();
	write_gated_task("[1, " GATED "]", 1);
	id = string_at(at(on("desk", TUNE_GATED "--detach --json").json, "fleet"), "errand");
	await(integer_at(job_on("desk", 1), "tried") == 1);
	start_member("spare", "none");
	await(has_note("spare", id));
	on("desk", "prune --older-than 0");
	on("spare", "prune --older-than 0");
	assert_true(has_note("desk", id) && has_note("spare", id));
	write_file("open", "");
	assert_string_equal(statuses_of(on("desk", "jobs 1 --follow --json").json), "ok ok");
	await(integer_at(fleet_of("rig"), "position") == integer_at(fleet_of("desk"), "position"));
	for (size_t i = 0; i < 2; i++) {
		const char *member = i ? "rig" : "desk";

		on(member, "prune");
		on(member, "prune --older-than 0 --dry-run");
		assert_true(has_note(member, id));
		assert_int_equal(integer_at(on(member, "prune --older-than 0 --json").json, "jobs"),
				 1);
		assert_false(has_note(member, id));
		on(member, "check");
	}
	on("desk", TUNE_GATED "n=2 --trials 1");
}

static void misses_spread_over_all_hosts_that_match(STATE)
{
	pid_t client;

	start_pair();
	start_member("spare", "cpu");
	await_hosts("desk", 2);
	write_gated_task("[1, " GATED "]", 1);
	on("desk", TUNE_GATED "--trials 1");
	on("desk", "get t n=2");
	on("desk", "get t n=3 --target \"$(autotune target --socket rig.socket)\"");
	on("desk", "get t n=4 --target 'llvm -model=rare'");
	assert_contains(on("desk", "misses").out, "t n=2 on cpu (in the fleet)");
	client =
		start("autotune tune --misses --cache warm --trial-timeout 1d --socket desk.socket "
		      ">out 2>errors");
	await(metric_on("rig", RUNNING) == 1 && metric_on("spare", RUNNING) == 1);
	write_file("open", "");
	assert_int_equal(finish(client, 0), 0);
	assert_contains(read_file("out"), "t n=3\nconfig  P=1");
	assert_contains(read_file("errors"), "1 of the misses are for other devices");
	assert_int_equal(json_array_size(at(on("desk", "misses --json").json, "misses")), 1);
}

static void an_inbound_job_leaves_the_tasks_of_its_hosts_users_alone(STATE)
{
	const char *own;

	start_pair();
	write_gated_task("[2]", 2);
	on("rig", "tune t.json --cache warm");
	own = on("rig", "space t").out;
	write_gated_task("[3, 4]", 3);
	assert_string_equal(statuses_of(on("desk", TUNE_GATED "--json").json), "ok ok");
	await(integer_at(fleet_of("desk"), "unsent") == 0 && count_trials_on("rig") == 3);
	assert_string_equal(on("rig", "space t").out, own);
	assert_string_not_equal(on("desk", "space t").out, own);
}

static void a_job_that_the_broker_cannot_carry_is_refused(STATE)
{
	write_file("small.conf", "max_payload: 8192\n");
	start_broker("-js -c small.conf");
	start_member("desk", "none");
	write_task("t", "'params': {'P': [1]}", format("void kernel(void) {} /* %9000s */\n", ""));
	assert_contains(run_expecting(2, "autotune " TUNE_GATED "--wait --socket desk.socket").err,
			"raise max_payload");
}

#ifdef HAVE_OPENCL
static void a_kind_of_device_that_this_host_lacks_is_found_elsewhere(STATE)
{
	json_t *job;

	start_broker("-js");
	start_member("rig", "opencl");
	start_member("desk", "cpu");
	await_hosts("desk", 1);
	write_task("t",
		   "'backend': 'opencl', 'params': {'P': [1]}, 'global': [8],"
		   "'constraints': ['not device.gpu'],"
		   "'args': [{'name': 'y', 'type': 'int32', 'size': 8, 'access': 'write'}], "
		   "'entry': 'f'",
		   "kernel void f(global int *y) { y[get_global_id(0)] = P; }");
	job = on("desk", "tune t.json --device opencl:0 --cache warm --json").json;
	assert_string_equal(string_at(job, "host"), "rig");
	assert_json(at(on("desk", "get t --device opencl --require kind --json").json, "origin"),
		    dump(at(job, "best.origin")));
	on("desk", "get t --require exact --target \"$(autotune target --device opencl --socket "
		   "desk.socket)\"");
	assert_contains(
		run_expecting(2, "autotune tune t.json --device opencl:7 --socket desk.socket").err,
		"no host of the fleet offers such a device");
}
#endif

#ifdef HAVE_ONNX
static void a_models_workloads_spread_over_all_hosts_that_match(STATE)
{
	json_t *report;

	start_broker("-js");
	start_member("rig", "cpu");
	start_member("desk", "cpu");
	await_hosts("desk", 1);
	/* With its own device held up, only a spread job can end. */
	write_gated_task("[" GATED "]", 1003);
	on("desk", "tune t.json --cache warm --trial-timeout 1d --detach");
	wait_for_file("reached");
	write_model("input x float32[4,8]; a = MatMul x float32[8,8]; y = MatMul a float32[8,3];"
		    "output y");
	report = on("desk", "run m.onnx --tune-only --trials 1 --cache warm --json 2>errors").json;
	assert_int_equal(integer_at(report, "tuning.trials"), 2);
	assert_int_equal(integer_at(report, "matches.model"), 2);
	assert_int_equal(metric_on("rig", "autotuned_fleet_jobs_total"), 2);
	/* Both were given out before either had ended. */
	assert_lacks(run_ok("sed '/tuning 2 of 2/q' errors").out, "trials:");
}
#endif

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_job_goes_to_the_device_and_its_trials_to_every_store),
		TEST(the_searches_of_a_range_spread_over_hosts_with_one_setup),
		TEST(languages_headers_and_libraries_go_with_a_job),
		TEST(a_targets_attributes_choose_among_hosts_of_one_model),
		TEST(new_and_returning_members_catch_up),
		TEST(a_log_with_an_age_limit_forgets_and_goes_on),
		TEST(without_a_fleet_a_target_picks_among_this_hosts_devices),
		TEST(with_no_such_host_a_job_is_refused_unless_it_may_wait),
		TEST(cancelling_stops_a_job_on_its_host_and_in_the_queue),
		TEST(a_job_that_its_host_cancels_says_so),
		TEST(pruning_drops_the_note_of_an_outbound_job_with_the_job),
		TEST(misses_spread_over_all_hosts_that_match),
		TEST(an_inbound_job_leaves_the_tasks_of_its_hosts_users_alone),
		TEST(a_job_that_the_broker_cannot_carry_is_refused),
#ifdef HAVE_OPENCL
		TEST(a_kind_of_device_that_this_host_lacks_is_found_elsewhere),
#endif
#ifdef HAVE_ONNX
		TEST(a_models_workloads_spread_over_all_hosts_that_match),
#endif
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
