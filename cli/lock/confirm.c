#include "cli/lock/confirm.h"

#include "base/paths.h"
#include "base/user_cache.h"
#include "protocol/answer.h"
#include "task/device.h"

static int ask_about(struct connection *connection, const struct question *question,
		     const struct reply *locked, struct error *err)
{
	autojson *more = json_pack("{s:O}", "answer", locked->answer);
	autoreply reply = { 0 };

	return more ? ask_engine(connection, "/v1/best", question, more, &reply, err)
		    : fail_memory(err);
}

/* False if there is no store, where an engine would make an empty one. */
static bool add_store_stamp(struct text *key, const struct connection *connection)
{
	autofree char *own_store = NULL;
	autofree char *path = NULL;
	struct error homeless;
	struct stat status;

	if (!connection->store && path_of_user_store(&own_store, &homeless) < 0)
		return false;
	path = format_string("%s/data.mdb", own_store ? own_store : connection->store);
	if (!path || stat(path, &status) < 0)
		return false;
	text_add_file_stamp(key, &status);
	return true;
}

/* An engine is slow to start, so it is asked again only when its store has changed. */
static int ask_store_about(struct connection *connection, const struct question *question,
			   const struct reply *locked, struct error *err)
{
	autotext note = { 0 };
	autotext key = { 0 };
	int status;

	text_printf(&key, "confirmation of %s\n", digest_hex(&locked->task->source_hash).string);
	text_add_json(&key, locked->answer, JSON_COMPACT);
	if (question->shape)
		text_add_json(&key, question->shape, JSON_COMPACT | JSON_ENCODE_ANY);
	text_add_filter(&key, &question->filter);
	if (!add_store_stamp(&key, connection) ||
	    (!question->needs_engine && user_cache_get(&key, &note)))
		return 0;
	status = ask_about(connection, question, locked, err);
	if (status != ERR_NO_ANSWER && status != ERR_UNREACHABLE)
		user_cache_put(&key, "nothing against it");
	return status;
}

/* An engine that cannot be reached, or lacks the device, knows nothing against the answer. */
static bool is_withdrawn(struct connection *connection, struct question question,
			 const struct reply *locked, struct error *err)
{
	question.require = NULL;
	connection_choose(connection);
	return (connection->socket_path ? ask_about : ask_store_about)(
		       connection, &question, locked, err) == ERR_NO_ANSWER;
}

/* Only an engine knows the versions of OpenCL and CUDA. */
static bool needs_device_versions(const struct question *question, const struct task *task)
{
	return !task->is_external && !streq(task->backend, CPU_DEVICE) && !question->target &&
	       question->require && streq(question->require, match_name(MATCH_EXACT));
}

int lock_confirmed_answer(const struct lockfile *lock, struct connection *connection,
			  const struct question *question, bool frozen, struct reply *out,
			  struct error *err)
{
	int found = locked_answer(lock, question, frozen, out, err);

	if (found <= 0 || !out->task)
		return found;
	if (is_withdrawn(connection, *question, out, err))
		return locked_give_up(lock, frozen, out, err);
	if (needs_device_versions(question, out->task) &&
	    ask_about(connection, question, out, err) == ERR_NO_ANSWER)
		return ERR_NO_ANSWER;
	return 1;
}
