/* Clients that want too much, or take too long. */
#include <poll.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "daemon/http/resource_pool.h"
#include "tests/support/users.h"

#define MEBIBYTE (1 << 20)
#define TIMEOUTS "autotuned_connection_timeouts_total"

static int announce(enum user user, const char *path, long long length)
{
	int fd = connect_as(user);

	send_text(fd, format("POST %s HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\n"
			     "Content-Length: %lld\r\n\r\n",
			     path, length));
	return fd;
}

static int connect_and_query(enum user user)
{
	int fd = connect_as(user);

	send_request(fd, "GET", "/v1/best?task=gemm", NULL);
	assert_int_equal(receive_reply(fd).status, 200);
	return fd;
}

static const char *batch_of(int count, const char *query)
{
	autotext batch = { 0 };

	for (int i = 0; i < count; i++)
		text_add_item(&batch, query);
	return format("[%s]", text_string(&batch));
}

static void an_oversized_request_is_refused_before_its_body(STATE)
{
	start_shared_daemon(0);
	assert_refused(receive_reply(announce(ADMIN, "/v1/best", 64 * MEBIBYTE + 1)), 413,
		       "at most 64 MiB");
	assert_int_equal(receive_reply(announce(ADMIN, "/v1/best", 64LL * MEBIBYTE)).status, 100);
	assert_refused(receive_reply(announce(ADMIN, "/v1/import", 1LL << 40)), 413, "at most");
	assert_refused(receive_reply(announce(ADMIN, "/v1/nothing", MEBIBYTE)), 404, "no route");
	assert_refused(http_as(ADMIN, "GET", format("/v1/best?task=%020000d", 0), NULL), 413,
		       "headers are at most 16 KiB");
	assert_int_equal(http_as(ADMIN, "GET", format("/v1/best?task=%0100000d", 0), NULL).status,
			 414);
	assert_contains(run_expecting(2, "autotune report %0100000d", 0).err, "too long");
	assert_refused(http_as(ADMIN, "POST", "/v1/best", batch_of(10001, "0")), 413,
		       "at most 10000 queries");
}

static void a_stranger_is_refused_in_the_midst_of_sending(STATE)
{
	const char *chunk = format("100000\r\n%0*d\r\n", MEBIBYTE, 0);
	int fd;

	start_shared_daemon(0);
	fd = connect_as(STRANGER);
	send_text(fd, "POST /v1/best HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n");
	for (int i = 0; i < 12; i++)
		send_text(fd, chunk);
	assert_refused(receive_reply(fd), 413, "at most 8 MiB");
	assert_refused(http_as(STRANGER, "POST", "/v1/import", chunk), 403, "only members");
	need_programs(STRANGER);
	assert_contains(run_expecting(1, "yes | %s autotune import -", as(STRANGER)).err,
			"only members");
}

static void one_user_cannot_pin_all_memory(STATE)
{
	int last = -1;

	start_shared_daemon(0);
	for (int i = 0; i < 16; i++) {
		last = announce(STRANGER, "/v1/best", 8LL * MEBIBYTE);
		assert_int_equal(receive_reply(last).status, 100);
	}
	assert_refused(receive_reply(announce(STRANGER, "/v1/best", MEBIBYTE)), 429, "bytes");
	assert_refused(http_as(STRANGER, "POST", "/v1/best", batch_of(1000, "{'task': 'gemm'}")),
		       429, "bytes");
	assert_int_equal(http_as(STRANGER, "POST", "/v1/best", "{'task': 'gemm'}").status, 200);
	assert_int_equal(receive_reply(announce(OTHER_STRANGER, "/v1/best", MEBIBYTE)).status, 100);
	shutdown(last, SHUT_RDWR);
	wait_for_metric("autotuned_open_connections", 17);
	assert_int_equal(receive_reply(announce(STRANGER, "/v1/best", MEBIBYTE)).status, 100);
}

static void connections_are_limited_for_each_and_for_all_but_admins(STATE)
{
	int first;

	configure("[limits]\nconnections = 3\nconnections_per_user = 2");
	start_shared_daemon(0);
	first = connect_and_query(STRANGER);
	connect_and_query(STRANGER);
	assert_refused(http_as(STRANGER, "GET", "/v1/health", NULL), 429,
		       "2 connections for one user");
	connect_and_query(OTHER_STRANGER);
	assert_refused(http_as(MEMBER, "GET", "/v1/health", NULL), 429, "3 connections in all");
	for (int i = 0; i < 5; i++)
		connect_and_query(ADMIN);
	assert_int_equal(metric("autotuned_refusals_total{reason=\"busy\"}"), 2);
	shutdown(first, SHUT_RDWR);
	wait_for_metric("autotuned_open_connections", 8);
	connect_and_query(MEMBER);
}

static void the_command_says_why_it_was_turned_away(STATE)
{
	struct ran ran;

	configure("[limits]\nconnections_per_user = 1");
	start_shared_daemon(0);
	need_programs(STRANGER);
	connect_and_query(STRANGER);
	assert_contains(run_expecting(1, "%s autotune jobs", as(STRANGER)).err, "limit of 1");
	if (run("%s test -r '%s'", as(STRANGER), source_path("kernels/gemm/cpu.json")).status != 0)
		skip();
	ran = run_ok("%s autotune get gemm --json", as(STRANGER));
	assert_string_equal(string_at(ran.json, "match"), "default");
	assert_contains(ran.err, "limit of 1");
}

static void long_waits_are_limited_and_short_ones_are_not(STATE)
{
	struct pollfd waits[129];

	start_shared_daemon(0);
	http("POST", "/v1/jobs",
	     "{'task': {'name': 'x', 'backend': 'external', 'params': {'P': [1]}}}");
	for (size_t i = 0; i < ARRAY_SIZE(waits); i++) {
		waits[i] = (struct pollfd){ connect_as(STRANGER), POLLIN, 0 };
		send_request(waits[i].fd, "GET", "/v1/jobs/1?wait=60", NULL);
	}
	assert_int_equal(poll(waits, ARRAY_SIZE(waits), 50000), 1);
	for (size_t i = 0; i < ARRAY_SIZE(waits); i++)
		if (waits[i].revents)
			assert_refused(receive_reply(waits[i].fd), 429, "128 long waits");
	assert_int_equal(http_as(STRANGER, "GET", "/v1/jobs/1?wait=1ms", NULL).status, 200);
}

static void a_turn_ends_with_its_request(STATE)
{
	start_shared_daemon(0);
	for (int i = 0; i < 3; i++) {
		assert_int_equal(http_as(STRANGER, "GET", "/v1/report", NULL).status, 200);
		assert_int_equal(http_as(STRANGER, "POST", "/v1/explain", "[").status, 400);
		assert_int_equal(http_as(STRANGER, "POST", "/v1/best", batch_of(101, "0")).status,
				 200);
	}
}

static void *give_back_soon(void *quota)
{
	clock_sleep(0.01);
	resource_pool_give_back(quota, 1, 1);
	return NULL;
}

static void a_turn_is_waited_for_but_not_for_long(STATE)
{
	const struct allowance one = { 1, 1 };
	struct resource_pool quota;
	pthread_t thread;

	resource_pool_init(&quota, "turns");
	assert_ok(resource_pool_take(&quota, 1, 1, one, 0, &test_error));
	assert_int_equal(resource_pool_take(&quota, 2, 1, one, 0.01, &test_error), ERR_BUSY);
	assert_int_equal(pthread_create(&thread, NULL, give_back_soon, &quota), 0);
	assert_ok(resource_pool_take(&quota, 2, 1, one, 60, &test_error));
	pthread_join(thread, NULL);
	resource_pool_free(&quota);
}

static bool is_cut_off(int fd)
{
	struct pollfd state = { fd, POLLRDHUP, 0 };

	return poll(&state, 1, 0) > 0;
}

static void slow_clients_delay_nobody_and_lose_their_places(STATE)
{
	int silent, in_headers, in_body, deaf, lively;

	start_shared_daemon(HAS_FAKE_CLOCK);
	silent = connect_as(ADMIN);
	in_headers = connect_as(ADMIN);
	send_text(in_headers, "GET /v1/health HTTP/1.1\r\nHost: ");
	in_body = announce(ADMIN, "/v1/best", 1000);
	receive_reply(in_body);
	deaf = connect_as(ADMIN);
	send_request(deaf, "POST", "/v1/best", batch_of(10000, "0"));
	assert_int_equal(poll(&(struct pollfd){ deaf, POLLIN, 0 }, 1, 50000), 1);
	lively = connect_and_query(ADMIN);

	skip_seconds(65);
	send_text(in_headers, "x");
	send_text(in_body, "[");
	send_request(lively, "GET", "/v1/health", NULL);
	assert_int_equal(receive_reply(lively).status, 200);
	assert_int_equal(metric(TIMEOUTS), 0);
	skip_seconds(56);
	wait_for_metric("autotuned_open_connections", 3);
	assert_true(is_cut_off(silent) && is_cut_off(in_headers) && is_cut_off(in_body));
	assert_false(is_cut_off(lively) || is_cut_off(deaf));

	skip_seconds(100);
	wait_for_metric("autotuned_open_connections", 1);
	assert_true(is_cut_off(deaf) && is_cut_off(lively));
	assert_true(metric(TIMEOUTS) >= 5);
}

static void a_low_limit_on_descriptors_is_raised(STATE)
{
	start("prlimit --nofile=64:900 autotuned --store store --socket socket "
	      "--devices none 2>daemon.log");
	wait_for_file("socket");
	run_ok("until autotune jobs --socket socket; do sleep 0.01; done");
	for (int i = 0; i < 100; i++)
		connect_and_query(ADMIN);
	assert_int_equal(metric("process_max_fds"), 900);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(an_oversized_request_is_refused_before_its_body),
		TEST(a_stranger_is_refused_in_the_midst_of_sending),
		TEST(one_user_cannot_pin_all_memory),
		TEST(connections_are_limited_for_each_and_for_all_but_admins),
		TEST(the_command_says_why_it_was_turned_away),
		TEST(long_waits_are_limited_and_short_ones_are_not),
		TEST(a_turn_ends_with_its_request),
		TEST(a_turn_is_waited_for_but_not_for_long),
		TEST(slow_clients_delay_nobody_and_lose_their_places),
		TEST(a_low_limit_on_descriptors_is_raised),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
