/* A fleet in which hosts and the broker die, freeze, forget and come back. */
#include <arpa/inet.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/file.h"
#include "tests/support/gated.h"
#include "tests/support/members.h"

#define FOUR_CONFIGS "[200, 1, " GATED ", 100]"

/* Job 1 of "desk" is then held up on "first", with two trials behind it. */
static void begin_job(void)
{
	await_hosts("desk", 1);
	write_gated_task(FOUR_CONFIGS, 200);
	on("desk", TUNE_GATED "--trials 4 --retune --detach");
	wait_for_file("reached");
	await(integer_at(job_on("desk", 1), "tried") == 2);
}

static json_t *follow_job(void)
{
	json_t *job = on("desk", "jobs 1 --follow --json").json;

	assert_string_equal(statuses_of(job), "ok ok ok ok");
	assert_json(at(job, "best.config"), "{'P': 1}");
	return job;
}

static void await_agreement(const char *one, const char *other, size_t trials)
{
	await(count_trials_on(one) == trials && streq(trials_on(one), trials_on(other)) &&
	      streq(on(one, "get t.json --json").out, on(other, "get t.json --json").out));
	on(one, "check");
}

static void another_host_takes_over_and_keeps_the_finished_trials(STATE)
{
	pid_t first;
	json_t *job;

	start_broker("-js");
	first = start_member("first", "cpu");
	start_member("desk", "none");
	begin_job();
	start_member("second", "cpu");
	/* That another job measures one of them again must not make it look unfinished. */
	on("second", "tune t.json --cache warm --strategy exhaustive --retune --trials 1");
	finish(first, SIGKILL);
	write_file("open", "");
	job = follow_job();
	assert_string_equal(string_at(job, "host"), "second");
	assert_json(at(job, "lost_hosts"), "['first']");
	assert_int_equal(integer_at(job_on("second", 2), "tried"), 2);
	start_member("first", "cpu");
	assert_string_equal(string_at(job_on("first", 1), "state"), "cancelled");
	await_agreement("first", "desk", count_trials_on("second"));
}

static void a_host_that_stops_hands_its_job_back_and_is_not_counted_as_killed(STATE)
{
	pid_t first;

	configure("[fleet]\nattempts = 1");
	start_broker("-js");
	first = start_member("first", "cpu");
	start_member("desk", "none");
	begin_job();
	assert_int_equal(finish(first, SIGTERM), 0);
	await_state("desk", 1, "queued");
	write_file("open", "");
	start_member("first", "cpu");
	assert_json(at(follow_job(), "lost_hosts"), "[]");
}

static void a_job_that_keeps_killing_hosts_fails_with_that_reason(STATE)
{
	struct ran ran;
	pid_t host;

	configure("[fleet]\nattempts = 2");
	start_broker("-js");
	host = start_member("first", "cpu");
	start_member("desk", "none");
	begin_job();
	finish(host, SIGKILL);
	host = start_member("second", "cpu");
	await(metric_on("second", "autotuned_fleet_takeovers_total") == 1);
	finish(host, SIGKILL);
	start_member("third", "cpu");
	ran = run_expecting(1, "autotune jobs 1 --follow --json --socket desk.socket");
	assert_contains(ran.err, "the job keeps killing hosts: 2 died");
	assert_contains(ran.err, "(first, second)");
	assert_string_equal(statuses_of(ran.json), "ok ok");
	assert_int_equal(metric_on("third", "autotuned_fleet_jobs_total"), 0);
}

static void a_host_that_thaws_adds_nothing_to_a_job_that_has_ended(STATE)
{
	pid_t first;

	start_broker("-js");
	first = start_member("first", "cpu");
	start_member("desk", "none");
	begin_job();
	start_member("second", "cpu");
	kill(first, SIGSTOP);
	write_file("open", "");
	await_state("desk", 1, "done");
	kill(first, SIGCONT);
	await(!streq(string_at(job_on("first", 1), "state"), "running") &&
	      integer_at(fleet_of("first"), "unsent") == 0);
	assert_string_equal(string_at(follow_job(), "host"), "second");
	/* It may have finished a trial of its own before it heard. */
	await(count_trials_on("first") == count_trials_on("desk"));
	await_agreement("first", "second", count_trials_on("desk"));
	follow_job();
}

static void work_goes_on_without_the_broker_and_is_sent_on_after(STATE)
{
	pid_t broker = start_broker("-js");

	start_member("first", "cpu");
	start_member("desk", "none");
	begin_job();
	finish(broker, SIGKILL);
	await(!json_get_bool(fleet_of("desk"), "connected"));
	assert_contains(on("desk", "devices").out,
			"this host is cut off from the fleet at nats://");
	assert_contains(run_expecting(1, "autotune " TUNE_GATED "--socket desk.socket").err,
			"without --wait the job cannot be queued");
	assert_contains(run_expecting(1, "autotune doctor --socket desk.socket").out, "is cut off");
	assert_json(at(on("desk", "get t.json --require exact --json").json, "config"),
		    "{'P': 200}");
	write_file("open", "");
	on("first", TUNE_GATED "n=2 --trials 1");
	assert_true(metric_on("first", "autotuned_fleet_unsent_entries") > 0);
	start_broker("-js");
	assert_json(at(follow_job(), "lost_hosts"), "[]");
	await_agreement("desk", "first", 5);
	assert_int_equal(metric_on("first", "autotuned_fleet_jobs_total"), 1);
}

static void members_refill_a_broker_that_has_lost_its_disk(STATE)
{
	pid_t broker = start_broker("-js");

	start_member("first", "cpu");
	start_member("desk", "none");
	begin_job();
	on("desk", TUNE_GATED "n=2 --trials 1 --detach");
	finish(broker, SIGKILL);
	run_ok("rm -r broker");
	start_broker("-js");
	write_file("open", "");
	follow_job();
	on("desk", "jobs 2 --follow");
	start_member("late", "none");
	await_agreement("late", "desk", 5);
}

/* A new stream numbers its messages from 1 again. The job is offered anew only after 100 s. */
static void a_receipt_from_a_lost_stream_settles_no_other_job(STATE)
{
	pid_t broker = start_broker("-js"), second;

	start_member_with("first", "cpu", "takeover_after = 5s");
	start_member_with("desk", "none", "takeover_after = 5s");
	await_hosts("desk", 1);
	write_gated_task("[1, " GATED "]", 1);
	on("desk", TUNE_GATED "n=1 --trials 1");
	on("desk", TUNE_GATED "n=2 --detach");
	wait_for_file("reached");
	on("desk", TUNE_GATED "n=3 --detach");
	finish(broker, SIGKILL);
	await(!json_get_bool(fleet_of("desk"), "connected") &&
	      !json_get_bool(fleet_of("first"), "connected"));
	run_ok("rm -r broker");
	start_broker("-js");
	await(json_get_bool(fleet_of("desk"), "connected") &&
	      json_get_bool(fleet_of("first"), "connected"));
	second = start_member_with("second", "cpu", "takeover_after = 5s");
	await(integer_at(job_on("desk", 3), "tried") == 1);
	finish(second, SIGKILL);
	write_file("open", "");
	await_state("desk", 3, "done");
}

static void a_sender_that_dies_finds_its_job_done(STATE)
{
	pid_t desk;

	start_broker("-js");
	start_member("first", "cpu");
	desk = start_member("desk", "none");
	begin_job();
	finish(desk, SIGKILL);
	write_file("open", "");
	await_state("first", 1, "done");
	start_member("desk", "none");
	follow_job();
	on("desk", TUNE_GATED "n=2 --trials 1");
	assert_int_equal(metric_on("first", "autotuned_fleet_jobs_total"), 2);
}

/* The other host is held up, so the job begins as an inbound one on its own sender. */
static void a_job_that_could_run_at_home_does_not_wait_for_the_broker(STATE)
{
	pid_t broker = start_broker("-js");

	start_member("first", "cpu");
	start_member("desk", "cpu");
	await_hosts("desk", 1);
	write_gated_task("[1, " GATED "]", 1);
	on("first", "tune t.json --cache warm --trial-timeout 1d --detach");
	wait_for_file("reached");
	on("desk", TUNE_GATED "n=2 --retune --detach");
	await(integer_at(job_on("desk", 1), "tried") == 1);
	finish(broker, SIGKILL);
	await_state("desk", 2, "cancelled");
	write_file("open", "");
	assert_string_equal(statuses_of(on("desk", "jobs 1 --follow --json").json), "ok ok");
}

static void trials_made_at_home_during_an_outage_count_towards_the_limit(STATE)
{
	pid_t broker = start_broker("-js"), first = start_member("first", "cpu");

	start_member("desk", "cpu");
	await_hosts("desk", 1);
	write_gated_task("[1, " GATED ", 2, 3, 4, 5]", 1);
	on("first", "tune t.json --cache warm --strategy exhaustive --trial-timeout 1d --detach");
	wait_for_file("reached");
	on("desk", TUNE_GATED "n=2 --trials 3 --detach");
	await(integer_at(job_on("desk", 1), "tried") == 1);
	finish(first, SIGKILL);
	finish(broker, SIGKILL);
	write_file("open", "");
	assert_string_equal(statuses_of(on("desk", "jobs 1 --follow --json").json), "ok ok ok");
	assert_int_equal(
		json_array_size(at(on("desk", "export --format t4 t n=2").json, "results")), 3);
}

static void a_daemon_that_leaves_the_fleet_fails_the_jobs_that_it_sent_out(STATE)
{
	pid_t desk = start_member_with("desk", "none", "");

	write_gated_task("[1]", 1);
	on("desk", TUNE_GATED "--wait --detach");
	finish(desk, SIGTERM);
	run_ok("mv desk store");
	start_daemon("--devices none");
	assert_contains(run_ok("autotune jobs 1").out, "the daemon has left the fleet");
}

static struct sockaddr_in address_at(uint16_t port)
{
	return (struct sockaddr_in){ AF_INET, htons(port), { inet_addr(broker_host()) }, { 0 } };
}

struct proxy {
	int listener;
	struct sockaddr_in broker;
	atomic_bool has_lost_notice;
};

/* Serves one connection, and sends each notice that a pull has expired to no subscription. */
static void *lose_notices(void *context)
{
	struct proxy *proxy = context;
	autoclose int member = accept4(proxy->listener, NULL, NULL, SOCK_CLOEXEC);
	autoclose int broker = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct pollfd ends[] = { { member, POLLIN, 0 }, { broker, POLLIN, 0 } };
	char bytes[65536];

	if (connect(broker, (struct sockaddr *)&proxy->broker, sizeof(proxy->broker)) < 0)
		return NULL;
	while (poll(ends, 2, -1) > 0) {
		bool is_from_broker = ends[1].revents;
		ssize_t count = read(ends[is_from_broker].fd, bytes, sizeof(bytes) - 1);
		char *notice;

		bytes[MAX(count, 0)] = '\0';
		/* A message of the log would have a subject to reply to next. */
		if (is_from_broker && (notice = strstr(bytes, ".log 1 ")) &&
		    notice[strlen(".log 1 ")] != '$') {
			notice[strlen(".log ")] = '0';
			proxy->has_lost_notice = true;
		}
		if (count <= 0 || write_all(ends[!is_from_broker].fd, bytes, (size_t)count) < 0)
			break;
	}
	return NULL;
}

static void the_log_is_read_on_though_the_broker_drops_a_pull_in_silence(STATE)
{
	static struct proxy proxy;
	const struct sockaddr_in own = address_at(BROKER_PORT + 1);
	autoclose int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	pthread_t thread;
	pid_t buffers;

	assert_int_equal(bind(listener, (const struct sockaddr *)&own, sizeof(own)), 0);
	assert_int_equal(listen(listener, 1), 0);
	proxy = (struct proxy){ listener, address_at(BROKER_PORT), false };
	start_broker("-js");
	assert_int_equal(pthread_create(&thread, NULL, lose_notices, &proxy), 0);
	buffers = start_member_with("rig", "cpu",
				    format("url = nats://%s:%d", broker_host(), BROKER_PORT + 1));
	write_gated_task("[1]", 1);
	await(proxy.has_lost_notice);
	on("rig", "tune t.json --cache warm");
	await(integer_at(fleet_of("rig"), "unsent") == 0);
	assert_lacks(read_file("rig.log"), "cut off");
	finish(buffers, SIGTERM);
	pthread_join(thread, NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(another_host_takes_over_and_keeps_the_finished_trials),
		TEST(a_host_that_stops_hands_its_job_back_and_is_not_counted_as_killed),
		TEST(a_job_that_keeps_killing_hosts_fails_with_that_reason),
		TEST(a_host_that_thaws_adds_nothing_to_a_job_that_has_ended),
		TEST(work_goes_on_without_the_broker_and_is_sent_on_after),
		TEST(members_refill_a_broker_that_has_lost_its_disk),
		TEST(a_receipt_from_a_lost_stream_settles_no_other_job),
		TEST(a_sender_that_dies_finds_its_job_done),
		TEST(a_job_that_could_run_at_home_does_not_wait_for_the_broker),
		TEST(trials_made_at_home_during_an_outage_count_towards_the_limit),
		TEST(a_daemon_that_leaves_the_fleet_fails_the_jobs_that_it_sent_out),
		TEST(the_log_is_read_on_though_the_broker_drops_a_pull_in_silence),
	};

	signal(SIGPIPE, SIG_IGN);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
