/* The engine runs the checks of the host. This adds whether the user can reach the engine. */
#include "base/memory.h"
#include "cli/command.h"
#include "protocol/finding.h"

/* More than the engine allows itself. */
#define DOCTOR_SECONDS 600

/* False if no engine answers. */
static bool check_engine(struct invocation *invocation, json_t *checks)
{
	const struct connection *connection = &invocation->connection;
	const char *status = "ok", *advice = NULL, *version;
	autojson *health = NULL;
	autotext finding = { 0 };
	struct error problem;
	bool answers =
		invocation_call(invocation, "GET", "/v1/health", NULL, &health, &problem) == 0;

	version = json_get_string(health, "version");
	if (connection->socket_path)
		text_printf(&finding, "the daemon at %s", connection->socket_path);
	else
		text_add(&finding, "a private one, with no daemon");
	if (!answers) {
		status = "failed";
		text_printf(&finding, ": %s", problem.message);
		advice = connection->socket_path && problem.kind == ERR_UNREACHABLE
				 ? "See `systemctl status autotuned.socket autotuned`, or give "
				   "--store DIR to do without."
				 : "Mend that, or name another store with --store.";
	} else if (!streq(version, PACKAGE_VERSION)) {
		status = "warning";
		text_printf(&finding, ", of version %s where this is " PACKAGE_VERSION, version);
		advice = "Restart the daemon, if it has been upgraded.";
	}
	json_array_append_new(checks, finding_to_json("engine", status, finding.data, advice));
	return answers;
}

static int check_host(struct invocation *invocation, json_t *checks, struct error *err)
{
	const struct http_call call = { .method = "POST",
					.path = "/v1/doctor",
					.timeout = DOCTOR_SECONDS };
	autojson *reply = NULL;
	int status = connection_call(&invocation->connection, &call, &reply, err);

	if (status == ERR_FORBIDDEN) {
		json_array_append_new(
			checks,
			finding_to_json(
				"access", "warning",
				"you may query, but not tune or run the other checks",
				"Have root run `usermod -aG autotune USER`, and log in again."));
		return 0;
	}
	if (status < 0)
		return status;
	json_array_append_new(checks,
			      finding_to_json("access", "ok", "you may query and tune", NULL));
	json_array_extend(checks, json_object_get(reply, "checks"));
	return 0;
}

static void print_check(struct invocation *invocation, const json_t *check)
{
	autofree char *lines = xstrdup(json_get_string(check, "finding"));
	char *rest = lines, *line = strsep(&rest, "\n");

	invocation_print(invocation, "%-8s %-12s %s", json_get_string(check, "status"),
			 json_get_string(check, "name"), line);
	while ((line = strsep(&rest, "\n")))
		if (*line)
			invocation_print(invocation, "%-21s %s", "", line);
	if (*json_get_string(check, "advice"))
		invocation_print(invocation, "%-21s %s", "", json_get_string(check, "advice"));
}

static int run_doctor(struct invocation *invocation, struct error *err)
{
	autojson *report = json_pack("{s:[]}", "checks");
	json_t *checks = json_object_get(report, "checks"), *check;
	size_t failed = 0, i;
	bool is_printed;

	if (check_engine(invocation, checks) && check_host(invocation, checks, err) < 0)
		return failure(err);
	is_printed = invocation_print_json(invocation, report);
	json_array_foreach(checks, i, check) {
		failed += streq(json_get_string(check, "status"), "failed");
		if (!is_printed)
			print_check(invocation, check);
	}
	return failed ? fail(err, ERR_FAILED, "%zu of %zu checks failed", failed, i) : 0;
}

const struct command doctor_command = {
	.name = "doctor",
	.synopsis = "",
	.summary = "Check the compiler, devices, permissions and confinement",
	.run = run_doctor,
};
