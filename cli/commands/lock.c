#include "base/log.h"
#include "cli/commands/query_words.h"
#include "lib/lock/confirm.h"

static const struct option_spec check_option = {
	.name = "check", .help = "change nothing, and fail if an answer no longer fits its task"
};

struct locking {
	struct invocation *invocation;
	bool only_checks;
	struct lockfile lock;
	size_t count;
	json_t *problems;
};

static void locking_free(struct locking *locking)
{
	lockfile_free(&locking->lock);
	json_decref(locking->problems);
}

static int check_one(struct locking *locking, struct query_request *request, struct error *err)
{
	autoreply reply = { 0 };

	request->needs_engine = true;
	if (lock_confirmed_answer(&locking->lock, &locking->invocation->connection, request, true,
				  &reply, err) >= 0)
		return 0;
	if (err->kind != ERR_NO_ANSWER && err->kind != ERR_INPUT)
		return failure(err);
	log_error("%s", err->message);
	json_array_append_new(locking->problems, json_text(err->message));
	return 0;
}

static int process(struct locking *locking, struct query_request *request, struct error *err)
{
	struct invocation *invocation = locking->invocation;
	autoreply reply = { 0 };

	locking->count++;
	if (locking->only_checks)
		return check_one(locking, request, err);
	if (locked_update(&locking->lock, &invocation->connection, request, &reply, err) < 0)
		return failure(err);
	if (reply.warning.length > 0 && !option_given(invocation, &quiet_option))
		log_warning("%s", reply.warning.data);
	return 0;
}

/* Renewing from a store that knows less, such as a colleague's, must not lose what was tuned. */
static int process_entry(struct locking *locking, struct query_request *request,
			 const json_t *entry, struct error *err)
{
	const char *require = option_value(locking->invocation, &require_option);
	autoanswer locked = { 0 };
	bool is_guarded = !require && !locking->only_checks &&
			  answer_from_json(json_object_get(entry, "answer"), &locked, err) == 0 &&
			  locked.match != MATCH_DEFAULT;
	int status;

	request->compiler = callers_compiler(option_value(locking->invocation, &compiler_option));
	request->require = is_guarded ? match_name(locked.match) : require;
	status = process(locking, request, err);
	return status == ERR_NO_ANSWER && is_guarded
		       ? fail_at(err, "this store's answer is worse than the locked one; to take "
				      "it, lock the task by name")
		       : status;
}

/* An entry's key may change with its task, so an update starts from an empty file. */
static int process_all(struct locking *locking, struct error *err)
{
	autolockfile before = { locking->lock.path, json_copy(locking->lock.lines) };
	const char *key;
	json_t *line;

	if (json_object_size(before.lines) == 0)
		return fail(err, locking->only_checks ? ERR_FAILED : ERR_INPUT,
			    "%s locks nothing yet; run `autotune lock TASK [DIM=VALUE...]`",
			    before.path);
	if (!locking->only_checks)
		json_object_clear(locking->lock.lines);
	json_object_foreach(before.lines, key, line) {
		autofree char *storage = NULL;
		autojson *entry = NULL;
		struct query_request request;

		if (!locked_is_answer(key))
			continue;
		if (lockfile_get(&before, key, &entry, err) < 0 ||
		    locked_request(&before, entry, &request, &storage, err) < 0)
			return failure(err);
		if (process_entry(locking, &request, entry, err) < 0)
			return fail_at(err, "%s", key);
	}
	return 0;
}

static int run_lock(struct invocation *invocation, struct error *err)
{
	const char *path = option_given(invocation, &output_option)
				   ? option_value(invocation, &output_option)
				   : invocation_lock_path(invocation);
	bool names_query = invocation->word_count > 0 || option_given(invocation, &workload_option);
	CLEANUP(locking_free)
	struct locking locking = { .invocation = invocation,
				   .only_checks = option_given(invocation, &check_option),
				   .problems = json_array() };
	autoclose int held = -1;
	autoquerywords request = { 0 };
	autojson *summary = NULL;

	/* The file is replaced in one step, so only those who change it need to take turns. */
	if (!locking.only_checks && (held = lockfile_hold(path, err)) < 0)
		return held;
	if (lockfile_read(&locking.lock, path, err) < 0 ||
	    (names_query && query_words_read(invocation, &request, err) < 0) ||
	    (names_query ? process(&locking, &request, err) : process_all(&locking, err)) < 0 ||
	    (!locking.only_checks && lockfile_write(&locking.lock, err) < 0))
		return failure(err);
	summary = json_pack("{s:o, s:I, s:O}", "lock", json_text(path), "answers",
			    (json_int_t)locking.count, "problems", locking.problems);
	invocation_print_json(invocation, summary);
	if (json_array_size(locking.problems) > 0)
		return fail(err, ERR_FAILED,
			    "%zu of %zu answers are out of date; tune, and run `autotune lock`",
			    json_array_size(locking.problems), locking.count);
	return 0;
}

const struct command lock_command = {
	.name = "lock",
	.synopsis = "[" QUERY_SYNOPSIS "]",
	.summary = "Freeze an answer in a lock file, or renew or check all that it has",
	.options = OPTIONS(QUERY_OPTION_GROUP, &output_option, &lock_option, &check_option,
			   &quiet_option),
	.max_words = SIZE_MAX,
	.run = run_lock,
};
