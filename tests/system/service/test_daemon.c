/* The daemon as curl and an administrator meet it. */
#include <signal.h>

#include "daemon/api/routes.h"
#include "protocol/unix_socket.h"
#include "tests/support/gated.h"

static void a_job_can_be_run_and_queried_over_http(STATE)
{
	struct ran reply;

	start_daemon("");
	assert_string_equal(
		string_at(http("GET", "/v1/best?task=gemm&shape=m=8,n=8,k=8", NULL).json, "match"),
		"default");
	reply = http(
		"POST", "/v1/jobs",
		"{'task': 'gemm', 'shape': {'m': 8, 'n': 8, 'k': 8}, 'trials': 2, 'budget': 600}");
	assert_int_equal(reply.status, 201);
	assert_int_equal(integer_at(reply.json, "id"), 1);
	reply = http("GET", "/v1/jobs/1?after=2&wait=60", NULL);
	assert_string_equal(string_at(reply.json, "state"), "done");
	assert_string_equal(statuses_of(reply.json), "");
	assert_string_equal(statuses_of(http("GET", "/v1/jobs/1", NULL).json), "ok ok");
	assert_int_equal(strlen(string_at(reply.json, "setup.source")), 32);
	assert_true(json_equal(
		at(reply.json, "best"),
		http("GET", "/v1/best?task=gemm&shape=k=8,n=8,m=8&require=exact", NULL).json));

	reply = http("POST", "/v1/best",
		     "[{'task': 'gemm', 'shape': 'm=8,n=8,k=8', 'target': 'llvm'}, {'task': "
		     "'none'}, {'task': 'gemm'}]");
	assert_int_equal(reply.status, 200);
	assert_string_equal(string_at(reply.json, "0.match"), "key");
	assert_string_equal(string_at(reply.json, "1.error.code"), "bad_input");
	assert_string_equal(string_at(reply.json, "2.match"), "default");
}

static void a_remembered_answer_never_outlives_another_engines_commit(STATE)
{
	start_daemon("");
	write_gated_task("[1, 50]", 50);
	run_ok("autotune tune t.json --store store --trials 1");
	for (int i = 0; i < 2; i++)
		assert_int_equal(integer_at(http("GET", "/v1/best?task=t", NULL).json, "config.P"),
				 50);
	run_ok("autotune tune t.json --store store");
	assert_int_equal(integer_at(http("GET", "/v1/best?task=t", NULL).json, "config.P"), 1);
}

static void bad_requests_get_a_cause_and_change_nothing(STATE)
{
	static const struct {
		const char *method, *path, *body;
		int status;
		const char *cause;
	} cases[] = {
		{ "GET", "/v1/best", NULL, 400, "\"task\" is missing" },
		{ "GET", "/v1/best?task=nothing", NULL, 400, "no task 'nothing'" },
		{ "GET", "/v1/best?task=/etc/passwd", NULL, 400, "no task" },
		{ "GET", "/v1/best?task=%ff%fe", NULL, 400, "no task" },
		{ "GET", "/v1/best?task=gemm%00x", NULL, 400, "NUL" },
		{ "GET", "/v1/best?task=gemm&shap=m=1", NULL, 400, "unknown parameter 'shap'" },
		{ "GET", "/v1/best?task=gemm&shape=m=1&shape=n=1", NULL, 400, "twice" },
		{ "GET", "/v1/best?task=gemm&shape=m=x", NULL, 400, "m must be" },
		{ "GET", "/v1/best?task=gemm&shape=dtype=int8", NULL, 400,
		  "requires that dtype in" },
		{ "GET", "/v1/best?task=gemm&target=tpu", NULL, 400, "unknown kind" },
		{ "GET", "/v1/best?task=gemm&device=cpu:7", NULL, 400, "no device cpu:7" },
		{ "GET", "/v1/best?task=gemm&cache=hot", NULL, 400, "cold, warm or model" },
		{ "GET", "/v1/best?task=gemm&require=model", NULL, 404, "no usable record" },
		{ "POST", "/v1/best", "{'task': 3}", 400, "string or an object" },
		{ "POST", "/v1/jobs", "{'task': ", 400, "line 1, column" },
		{ "POST", "/v1/jobs", "[]", 400, "JSON object" },
		{ "POST", "/v1/jobs", "{'task': 'gemm', 'trails': 5}", 400,
		  "unknown field \"trails\"" },
		{ "POST", "/v1/jobs", "{'task': 'gemm', 'trials': 0}", 400, "at least 1" },
		{ "POST", "/v1/jobs", "{'task': 'gemm', 'trials': '5'}", 400, "whole number" },
		{ "POST", "/v1/jobs", "{'task': 'gemm', 'budget': -1}", 400, "budget: '-1'" },
		{ "POST", "/v1/jobs", "{'task': 'gemm', 'strategy': 'best'}", 400,
		  "auto, random, exhaustive" },
		{ "POST", "/v1/jobs",
		  "{'task': {'name': 't', 'source': 'test.conf', 'entry': 'f', 'params': {}, "
		  "'args': []}}",
		  400, "opens no path" },
		{ "GET", "/v1/jobs/7", NULL, 404, "no job 7" },
		{ "DELETE", "/v1/jobs/x", NULL, 404, "no job 'x'" },
		{ "GET", "/v1/tasks/none", NULL, 404, "no task" },
		{ "PUT", "/v1/jobs", NULL, 405, "PUT" },
		{ "GET", "/v2/best", NULL, 404, "no route" },
	};

	start_daemon("");
	run_ok("cksum store/data.mdb > before");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct ran reply = http(cases[i].method, cases[i].path, cases[i].body);

		expect(reply.status == cases[i].status, "%s gives %d: %s", cases[i].path,
		       reply.status, reply.out);
		assert_contains(string_at(reply.json, "error.message"), cases[i].cause);
	}
	assert_contains(run_ok("head -c 70000000 /dev/zero | curl -qs --unix-socket socket "
			       "--data-binary @- localhost/v1/best")
				.out,
			"too_large");
	assert_int_equal(
		http("POST", "/v1/best",
		     dump(keep_json(json_pack("{s:O}", "task", definition_of("'default': {}")))))
			.status,
		200);
	run_ok("cksum store/data.mdb | cmp - before");
}

static void a_silent_client_delays_nobody(STATE)
{
	autoclose int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	pid_t daemon = start_daemon("");
	struct sockaddr_un address;

	assert_ok(unix_address("socket", &address, &test_error));
	assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof(address)), 0);
	assert_int_equal(write(fd, "GET /v1/be", 10), 10);
	assert_int_equal(http("GET", "/v1/best?task=gemm", NULL).status, 200);
	assert_int_equal(finish(daemon, SIGTERM), 0);
	assert_int_equal(access("socket", F_OK), -1);
}

static void a_socket_path_that_is_in_use_is_left_alone(STATE)
{
	start_daemon("");
	assert_contains(run_expecting(1, "autotuned --store other --socket socket").err,
			"another daemon");
	assert_int_equal(http("GET", "/v1/health", NULL).status, 200);
	write_file("notes", "mine");
	assert_contains(run_expecting(2, "autotuned --store other --socket notes").err,
			"is no socket");
	assert_string_equal(read_file("notes"), "mine");
}

static void a_daemon_with_no_devices_still_answers(STATE)
{
	write_gated_task("[1]", 1);
	run_ok("autotune tune t.json");
	start_daemon("--devices none");
	assert_contains(run_expecting(2, "autotune tune t").err, "not to run jobs");
	run_ok("autotune get t --require exact");
	assert_contains(run_ok("autotune devices").out, "takes no jobs");
}

static void faulty_settings_are_refused_by_line(STATE)
{
	static const char *const cases[][2] = {
		{ "[measure]\r\n\r\n  compile_jobs = many\r\n",
		  "c:3: [measure] compile_jobs: 'many'" },
		{ "# a comment\n[mesure]\ncompiler = cc\n",
		  "c:3: [mesure] compiler: there is no such setting" },
		{ "[daemon]\ndevices = gpu\n", "c:2: [daemon] devices: 'gpu' is no device" },
		{ "[measure]\ndevice_lock\n", "c:2: expected" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		write_file("c", cases[i][0]);
		assert_contains(run_expecting(2, "autotuned --socket socket --config c").err,
				cases[i][1]);
		assert_contains(run_expecting(2, "AUTOTUNE_CONFIG=c autotune jobs").err,
				cases[i][1]);
	}
	assert_int_equal(access("store", F_OK), -1);
}

static void a_bad_command_line_has_its_word_named(STATE)
{
	static const char *const cases[][2] = {
		{ "--port 80", "--port is no option" },
		{ "-store store", "-store is no option" },
		{ "--socket socket -xy", "-xy is no option" },
		{ "--store", "--store needs a value" },
		{ "--store ''", "--store needs a value" },
		{ "store -xy", "unexpected argument 'store'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_contains(run_expecting(2, "autotuned %s", cases[i][0]).err, cases[i][1]);
	assert_int_equal(access("store", F_OK), -1);
}

static void strangers_may_query_but_not_run_code(STATE)
{
	const char *curl =
		"setpriv --reuid 65534 --regid 65534 --clear-groups curl -qs --unix-socket socket";

	if (geteuid() != 0)
		skip();
	start_daemon("");
	assert_string_equal(
		string_at(run_ok("%s 'localhost/v1/best?task=gemm'", curl).json, "match"),
		"default");
	assert_string_equal(
		string_at(run_ok("%s localhost/v1/jobs -d '{\"task\": \"gemm\"}'", curl).json,
			  "error.code"),
		"forbidden");
	assert_string_equal(
		string_at(run_ok("%s -X DELETE localhost/v1/jobs/1", curl).json, "error.code"),
		"forbidden");
}

static void the_openapi_file_has_every_route_and_no_other(STATE)
{
	json_t *paths =
		at(keep_json(json_load_file(source_path("docs/openapi.json"), 0, NULL)), "paths");
	size_t described = 0, routes = 0;
	const char *path, *method;
	json_t *methods, *operation;

	start_daemon("");
	json_object_foreach(paths, path, methods) {
		json_object_foreach(methods, method, operation) {
			const char *verb = run_ok("printf %s | tr a-z A-Z", method).out;
			struct ran reply = http(verb,
						format("%.*s%s", (int)strcspn(path, "{"), path,
						       strchr(path, '{') ? "1" : ""),
						NULL);

			assert_lacks(reply.out, "no route");
			at(operation, format("responses.%d", reply.status));
			described++;
		}
	}
	while (api_routes[routes].path)
		routes++;
	assert_int_equal(described, routes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_job_can_be_run_and_queried_over_http),
		TEST(a_remembered_answer_never_outlives_another_engines_commit),
		TEST(bad_requests_get_a_cause_and_change_nothing),
		TEST(a_silent_client_delays_nobody),
		TEST(a_socket_path_that_is_in_use_is_left_alone),
		TEST(a_daemon_with_no_devices_still_answers),
		TEST(faulty_settings_are_refused_by_line),
		TEST(a_bad_command_line_has_its_word_named),
		TEST(strangers_may_query_but_not_run_code),
		TEST(the_openapi_file_has_every_route_and_no_other),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
