#include <inttypes.h>

#include "base/paths.h"
#include "base/process.h"
#include "cli/call.h"
#include "cli/command.h"

static int check_without_engine(const char *path, json_t **report, struct error *err)
{
	autofree char *worker = NULL;
	autofree char *checker = NULL;
	autotext output = { 0 };
	int wait_status;

	if (path_of_own(OWN_WORKER, &worker, err) < 0)
		return failure(err);
	checker = path_beside(worker, "autotune-check");
	if (process_capture((const char *[]){ checker, path, NULL }, &output, &wait_status, err) <
	    0)
		return failure(err);
	if (wait_status != 0)
		return fail(err, ERR_FAILED, "%s %s", checker, process_ending(wait_status).string);
	if (json_parse(text_string(&output), output.length, report, err) < 0)
		return failure(err);
	return error_from_json(*report, err);
}

static int check_store(struct invocation *invocation, json_t **report, struct error *err)
{
	const struct connection *connection = &invocation->connection;
	autofree char *own_store = NULL;

	if (invocation->word_count > 0)
		return check_without_engine(invocation->words[0], report, err);
	if (long_call(invocation, "GET", "/v1/check", report, err) == 0)
		return 0;
	if (connection->socket_path && err->kind == ERR_UNREACHABLE)
		return fail_at(err, "to check a store with no daemon, name its directory");
	if (connection->socket_path ||
	    (!connection->store && path_of_user_store(&own_store, err) < 0))
		return failure(err);
	return check_without_engine(own_store ? own_store : connection->store, report, err);
}

static void print_faults(struct invocation *invocation, const json_t *report)
{
	const json_t *faults = json_object_get(report, "faults");

	for (size_t i = 0; i < json_array_size(faults); i++)
		invocation_print(invocation, "%s", json_string_value(json_array_get(faults, i)));
	if (json_get_bool(report, "sound"))
		invocation_print(
			invocation, "No faults in %" PRId64 " pages and %" PRId64 " records",
			json_get_integer(report, "pages"), json_get_integer(report, "records"));
}

static int run_check(struct invocation *invocation, struct error *err)
{
	autojson *report = NULL;
	int64_t count;

	if (check_store(invocation, &report, err) < 0)
		return failure(err);
	if (!invocation_print_json(invocation, report))
		print_faults(invocation, report);
	count = json_get_integer(report, "fault_count");
	if (count == 0)
		return 0;
	return fail(err, ERR_FAILED,
		    "found %" PRId64 " fault%s; autotune(1) says how to restore a backup", count,
		    count == 1 ? "" : "s");
}

const struct command check_command = {
	.name = "check",
	.synopsis = "[BACKUP | DIR]",
	.summary = "Look for damage in the store, or in a backup",
	.max_words = 1,
	.run = run_check,
};
