/* autotune doctor. The engine examines itself; only the way to it can be judged from here. */
#include "cli/command.h"
#include "protocol/finding.h"

/* More than the engine allows itself. */
#define EXAMINATION_SECONDS 600

static int add_engine(const struct connection *connection, const json_t *health,
		      const struct error *problem, json_t *checks, struct error *err)
{
	const char *version = json_get_string(health, "version"), *status = "ok", *advice = NULL;
	autotext finding = { 0 };

	if (connection->socket_path)
		text_printf(&finding, "the daemon at %s", connection->socket_path);
	else
		text_add(&finding, "a private one, with no daemon");
	if (!health) {
		status = "failed";
		text_printf(&finding, ": %s", problem->message);
		advice = connection->socket_path && problem->kind == ERR_UNREACHABLE
				 ? "See `systemctl status autotuned.socket autotuned`, or give "
				   "--store DIR to do without."
				 : "Mend that, or name another store with --store.";
	} else if (!streq(version, PACKAGE_VERSION)) {
		status = "warning";
		text_printf(&finding, ", of version %s where this is " PACKAGE_VERSION, version);
		advice = "Restart the daemon, if it has been upgraded.";
	}
	return json_push(checks, finding_to_json("engine", status, text_string(&finding), advice),
			 err);
}

static int examine(struct invocation *invocation, json_t *checks, struct error *err)
{
	autojson *health = NULL;
	autojson *reply = NULL;
	struct error problem;
	int status = invocation_call(invocation, "GET", "/v1/health", NULL, &health, &problem);

	if (add_engine(&invocation->connection, status < 0 ? NULL : health, &problem, checks, err) <
	    0)
		return failure(err);
	if (status < 0)
		return 0;
	status = connection_call(&invocation->connection,
				 &(struct http_call){ .method = "POST",
						      .path = "/v1/doctor",
						      .timeout = EXAMINATION_SECONDS },
				 &reply, err);
	if (status == ERR_FORBIDDEN)
		return json_push(
			checks,
			finding_to_json("access", "warning",
					"you may query, but not tune or run the other checks",
					"Have root run `usermod -aG autotune USER`, and log "
					"in again."),
			err);
	if (status < 0 ||
	    json_push(checks, finding_to_json("access", "ok", "you may query and tune", NULL),
		      err) < 0)
		return failure(err);
	return json_array_extend(checks, json_object_get(reply, "checks")) < 0 ? fail_memory(err)
									       : 0;
}

static void print_check(struct invocation *invocation, const json_t *check)
{
	autofree char *lines = strdup(json_get_string(check, "finding"));
	char *rest = lines, *line = strsep(&rest, "\n");

	invocation_print(invocation, "%-8s %-12s %s", json_get_string(check, "status"),
			 json_get_string(check, "name"), line ? line : "");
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

	if (examine(invocation, checks, err) < 0)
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
	"doctor", "",	      "Check the compiler, devices, permissions and confinement", 0, 0,
	0,	  run_doctor,
};
