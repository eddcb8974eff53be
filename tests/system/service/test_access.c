/* Who may do what, with real users and a real group. */
#include "daemon/api/routes.h"
#include "tests/support/tvm_log.h"
#include "tests/support/users.h"

static struct ran submit(enum user user, const char *name, const char *values)
{
	return http_as(user, "POST", "/v1/jobs",
		       format("{'task': {'name': '%s', 'backend': 'external', "
			      "'params': {'P': %s}}}",
			      name, values));
}

/* Whatever is not listed as open must be closed, so a new route cannot be left open by mistake. */
static void strangers_may_only_query(STATE)
{
	const char *open_routes =
		"GET /v1/best,POST /v1/best,POST /v1/explain,GET /v1/misses,GET /v1/jobs,"
		"GET /v1/jobs/,GET /v1/report,GET /v1/packages,GET /v1/tasks,GET /v1/tasks/,"
		"GET /v1/devices,GET /v1/health,GET /metrics,";
	size_t closed = 0;

	start_shared_daemon(KNOWS_GROUP);
	for (const struct route *route = api_routes; route->path; route++) {
		const char *method = route->method, *path = route->path;
		bool is_open = strstr(open_routes, format("%s %s,", method, path));

		path = format("%s%s", path, path[strlen(path) - 1] == '/' ? "1" : "");
		expect((http_as(STRANGER, method, path, NULL).status != 403) == is_open,
		       "a stranger's %s %s", method, path);
		closed += !is_open;
	}
	assert_true(closed >= 10);
	assert_refused(submit(STRANGER, "x", "[1]"), 403, "group autotune");
	assert_string_equal(
		string_at(http_as(STRANGER, "GET", "/v1/best?task=gemm", NULL).json, "match"),
		"default");
	assert_json(http_as(STRANGER, "GET", "/v1/jobs", NULL).json, "{'jobs': []}");
}

static void members_may_import_and_pull(STATE)
{
	start_shared_daemon(KNOWS_GROUP);
	need_programs(OTHER_MEMBER);
	write_file("a.log", tvm_line("llvm", 1, 7, "1"));
	assert_contains(run_expecting(1, "%s autotune import a.log", as(STRANGER)).err,
			"only members");
	assert_int_equal(tvm_id("llvm", 1), 0);
	run_ok("%s autotune import a.log", as(OTHER_MEMBER));
	assert_int_equal(tvm_id("llvm", 1), 7);
	assert_contains(run_expecting(1, "%s autotune pull llvm", as(STRANGER)).err,
			"only members");
	assert_lacks(run("%s autotune pull llvm", as(MEMBER)).err, "only members");
}

static void a_job_and_its_leases_are_its_owners(STATE)
{
	start_shared_daemon(KNOWS_GROUP);
	assert_int_equal(integer_at(submit(MEMBER, "x", "[1, 2]").json, "owner"), uid_of(MEMBER));
	assert_int_equal(submit(OTHER_MEMBER, "y", "[1, 2]").status, 201);
	assert_refused(submit(OTHER_MEMBER, "x", "[3]"), 403, "belongs to user");
	assert_refused(http_as(OTHER_MEMBER, "POST", "/v1/leases", "{'job': 1}"), 403,
		       "another user's");
	assert_string_equal(
		string_at(http_as(MEMBER, "POST", "/v1/leases", "{'job': 1}").json, "leases.0.id"),
		"1-1");
	assert_refused(http_as(OTHER_MEMBER, "POST", "/v1/leases/1-1", "{'seconds': 1}"), 403,
		       "another user's");
	assert_refused(http_as(OTHER_MEMBER, "POST", "/v1/leases/01-1", "{'seconds': 1}"), 404,
		       "no lease");
	assert_refused(http_as(OTHER_MEMBER, "DELETE", "/v1/jobs/1", NULL), 403, "another user's");
	assert_json(at(http_as(MEMBER, "POST", "/v1/leases/1-1", "{'seconds': 2}").json, "kept"),
		    "true");
	assert_int_equal(number_at(http("GET", "/v1/jobs/1", NULL).json, "leader.seconds"), 2);
	assert_int_equal(http_as(MEMBER, "DELETE", "/v1/jobs/1", NULL).status, 200);
	assert_contains(run_ok("autotune cancel 2").out, "cancelled");
}

static void the_daemons_own_user_and_root_are_its_admins(STATE)
{
	start_shared_daemon(KNOWS_GROUP | IS_SERVICE_USER);
	assert_int_equal(submit(SERVICE_USER, "x", "[1]").status, 201);
	assert_int_equal(submit(MEMBER, "y", "[1]").status, 201);
	assert_refused(http_as(MEMBER, "DELETE", "/v1/jobs/1", NULL), 403, "another user's");
	assert_refused(submit(STRANGER, "z", "[1]"), 403, "only members");
	assert_int_equal(http_as(SERVICE_USER, "DELETE", "/v1/jobs/2", NULL).status, 200);
	assert_int_equal(http_as(ADMIN, "DELETE", "/v1/jobs/1", NULL).status, 200);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(strangers_may_only_query),
		TEST(members_may_import_and_pull),
		TEST(a_job_and_its_leases_are_its_owners),
		TEST(the_daemons_own_user_and_root_are_its_admins),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
