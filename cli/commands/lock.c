#include "base/log.h"
#include "cli/commands/query_words.h"
#include "cli/lock/confirm.h"
#include "protocol/answer.h"

struct locking {
	struct invocation *invocation;
	struct lockfile lock;
	size_t count;
	json_t *problems;
};

static void locking_free(struct locking *locking)
{
	lockfile_free(&locking->lock);
	json_decref(locking->problems);
}

static int check_one(struct locking *locking, const struct question *question, struct error *err)
{
	struct question patient = *question;
	autoreply reply = { 0 };

	patient.needs_engine = true;
	if (lock_confirmed_answer(&locking->lock, &locking->invocation->connection, &patient, true,
				  &reply, err) >= 0)
		return 0;
	if (err->kind != ERR_NO_ANSWER && err->kind != ERR_INPUT)
		return failure(err);
	log_error("%s", err->message);
	return json_push(locking->problems, json_text(err->message), err);
}

static int update_one(struct locking *locking, const struct question *question, struct error *err)
{
	autoreply reply = { 0 };

	if (locked_update(&locking->lock, &locking->invocation->connection, question, &reply, err) <
	    0)
		return failure(err);
	if (reply.warning.length > 0 && !locking->invocation->options[OPTION_QUIET])
		log_warning("%s", reply.warning.data);
	return 0;
}

static int treat(struct locking *locking, const struct question *question, struct error *err)
{
	locking->count++;
	return (locking->invocation->options[OPTION_CHECK] ? check_one : update_one)(locking,
										     question, err);
}

/* Renewing from a store that knows less, such as a colleague's, must not lose what was tuned. */
static int treat_entry(struct locking *locking, struct question *question, const json_t *entry,
		       struct error *err)
{
	const char *const *options = locking->invocation->options;
	const char *match = json_get_string(json_object_get(entry, "answer"), "match");
	bool is_guarded = !options[OPTION_REQUIRE] && !options[OPTION_CHECK] && *match &&
			  !streq(match, match_name(MATCH_DEFAULT));
	int status;

	question->compiler = callers_compiler(options[OPTION_COMPILER]);
	question->require = is_guarded ? match : options[OPTION_REQUIRE];
	status = treat(locking, question, err);
	return status == ERR_NO_ANSWER && is_guarded
		       ? fail_at(err, "this store's answer is worse than the locked one; to take "
				      "it, lock the task by name")
		       : status;
}

/* An entry's key may change with its task, so an update starts from an empty file. */
static int treat_all(struct locking *locking, struct error *err)
{
	autolockfile before = { locking->lock.path, json_copy(locking->lock.lines) };
	const char *key;
	json_t *line;

	if (json_object_size(before.lines) == 0)
		return fail(err,
			    locking->invocation->options[OPTION_CHECK] ? ERR_FAILED : ERR_INPUT,
			    "%s locks nothing yet; run `autotune lock TASK [DIM=VALUE...]`",
			    before.path);
	if (!locking->invocation->options[OPTION_CHECK])
		json_object_clear(locking->lock.lines);
	json_object_foreach(before.lines, key, line) {
		autofree char *storage = NULL;
		autojson *entry = NULL;
		struct question question;

		if (!locked_is_answer(key))
			continue;
		if (lockfile_get(&before, key, &entry, err) < 0 ||
		    locked_question(&before, entry, &question, &storage, err) < 0)
			return failure(err);
		if (treat_entry(locking, &question, entry, err) < 0)
			return fail_at(err, "%s", key);
	}
	return 0;
}

static int run_lock(struct invocation *invocation, struct error *err)
{
	const char *path = invocation->options[OPTION_OUTPUT] ? invocation->options[OPTION_OUTPUT]
							      : invocation_lock_path(invocation);
	bool has_question = invocation->word_count > 0 || invocation->options[OPTION_WORKLOAD];
	CLEANUP(locking_free)
	struct locking locking = { .invocation = invocation, .problems = json_array() };
	autoclose int held = -1;
	autoquerywords words = { 0 };
	autojson *summary = NULL;

	/* The file is replaced in one step, so only those who change it need to take turns. */
	if (!invocation->options[OPTION_CHECK] && (held = lockfile_hold(path, err)) < 0)
		return held;
	if (lockfile_read(&locking.lock, path, err) < 0 ||
	    (has_question && query_words_read(invocation, &words, err) < 0) ||
	    (has_question ? treat(&locking, &words.question, err) : treat_all(&locking, err)) < 0 ||
	    (!invocation->options[OPTION_CHECK] && lockfile_write(&locking.lock, err) < 0))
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
	"lock",
	"[" QUERY_SYNOPSIS "]",
	"Freeze an answer in a lock file, or renew or check all that it has",
	QUERY_OPTIONS | TAKES(LOCK) | TAKES(OUTPUT) | TAKES(CHECK) | TAKES(QUIET),
	0,
	SIZE_MAX,
	run_lock,
};
