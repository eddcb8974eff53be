/* The commands that look after the store: backup, check and prune. */
#include <inttypes.h>

#include "base/file.h"
#include "base/paths.h"
#include "base/process.h"
#include "cli/commands/transfer.h"

static int call_patiently(struct invocation *invocation, const char *method, const char *path,
			  const int *download, json_t **reply, struct error *err)
{
	const struct http_call call = {
		.method = method, .path = path, .timeout = TRANSFER_SECONDS, .download = download
	};

	return connection_call(&invocation->connection, &call, reply, err);
}

static int run_backup(struct invocation *invocation, struct error *err)
{
	const char *path = invocation->words[0];
	autoreplacement file = { .fd = -1, .is_backup = true };
	autojson *reply = NULL;
	off_t bytes;

	if (streq(path, "-"))
		return isatty(STDOUT_FILENO) ? fail_input(err, "a backup is not text; name a file")
					     : call_patiently(invocation, "GET", "/v1/backup",
							      &(int){ STDOUT_FILENO }, &reply, err);
	if (replacement_open(&file, path, err) < 0 ||
	    call_patiently(invocation, "GET", "/v1/backup", &file.fd, &reply, err) < 0)
		return failure(err);
	if (!file.temporary)
		return replacement_commit(&file, err);
	bytes = lseek(file.fd, 0, SEEK_END);
	if (replacement_commit_durably(&file, err) < 0 ||
	    json_give(&reply,
		      json_pack("{s:o, s:I}", "file", json_text(path), "bytes", (json_int_t)bytes),
		      err) < 0)
		return failure(err);
	if (!invocation_print_json(invocation, reply))
		invocation_print(invocation, "Wrote %s, of %.1f MB", path, (double)bytes / 1e6);
	return 0;
}

static int check_without_engine(const char *path, json_t **report, struct error *err)
{
	autofree char *worker = NULL;
	autofree char *checker = NULL;
	autotext output = { 0 };
	int wait_status;

	if (path_of_own(OWN_WORKER, &worker, err) < 0)
		return failure(err);
	checker = path_beside(worker, "autotune-check");
	if (!checker)
		return fail_memory(err);
	if (process_capture((const char *[]){ checker, path, NULL }, &output, &wait_status, err) <
	    0)
		return failure(err);
	if (wait_status != 0)
		return fail(err, ERR_FAILED, "%s %s", checker, process_ending(wait_status).string);
	if (json_parse(text_string(&output), output.length, report, err) < 0)
		return failure(err);
	return error_from_json(*report, err);
}

static int obtain_findings(struct invocation *invocation, json_t **report, struct error *err)
{
	const struct connection *connection = &invocation->connection;
	autofree char *own_store = NULL;

	if (invocation->word_count > 0)
		return check_without_engine(invocation->words[0], report, err);
	if (call_patiently(invocation, "GET", "/v1/check", NULL, report, err) == 0)
		return 0;
	if (connection->socket_path && err->kind == ERR_UNREACHABLE)
		return fail_at(err, "to check a store with no daemon, name its directory");
	if (connection->socket_path ||
	    (!connection->store && path_of_user_store(&own_store, err) < 0))
		return failure(err);
	return check_without_engine(own_store ? own_store : connection->store, report, err);
}

static void print_findings(struct invocation *invocation, const json_t *report)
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

	if (obtain_findings(invocation, &report, err) < 0)
		return failure(err);
	if (!invocation_print_json(invocation, report))
		print_findings(invocation, report);
	count = json_get_integer(report, "fault_count");
	if (count == 0)
		return 0;
	return fail(err, ERR_FAILED,
		    "found %" PRId64 " fault%s; autotune(1) says how to restore a backup", count,
		    count == 1 ? "" : "s");
}

static int run_prune(struct invocation *invocation, struct error *err)
{
	const char *const *options = invocation->options;
	autojson *pruned = NULL;
	autotext path = { 0 };

	text_add(&path, "/v1/prune");
	text_add_parameter(&path, "older_than", options[OPTION_OLDER_THAN]);
	text_add_parameter(&path, "keep", options[OPTION_KEEP]);
	text_add_parameter(&path, "dry_run", options[OPTION_DRY_RUN] ? "true" : NULL);
	if (text_check(&path, err) < 0 ||
	    call_patiently(invocation, "POST", path.data, NULL, &pruned, err) < 0)
		return failure(err);
	if (!invocation_print_json(invocation, pruned))
		invocation_print(
			invocation,
			"%s %.1f MB. Jobs: %" PRId64 ", trials: %" PRId64 ", play-offs: %" PRId64
			", failures' logs: %" PRId64,
			options[OPTION_DRY_RUN] ? "Would delete" : "Deleted",
			json_get_number(pruned, "bytes") / 1e6, json_get_integer(pruned, "jobs"),
			json_get_integer(pruned, "trials"), json_get_integer(pruned, "playoffs"),
			json_get_integer(pruned, "logs"));
	return 0;
}

const struct command backup_command = {
	"backup", "FILE",     "Write a compact copy of the store, while it is in use", 0, 1,
	1,	  run_backup,
};

const struct command check_command = {
	"check", "[BACKUP | DIR]", "Look for damage in the store, or in a backup", 0, 0,
	1,	 run_check,
};

const struct command prune_command = {
	"prune",
	"[--older-than TIME] [--keep N] [--dry-run]",
	"Delete old jobs and old losing trials; no answer changes",
	TAKES(OLDER_THAN) | TAKES(KEEP) | TAKES(DRY_RUN),
	0,
	0,
	run_prune,
};
