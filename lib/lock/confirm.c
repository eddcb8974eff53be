#include "lib/lock/confirm.h"

#include "base/paths.h"
#include "base/user_cache.h"

static int ask_about(struct connection *connection, const struct query_request *request,
		     const struct reply *locked, struct error *err)
{
	struct query_request confirmation = *request;
	autojson *answer = answer_to_json(&locked->best);
	autojson *confirmed = NULL;
	autoreply reply = { 0 };

	if (!answer)
		return fail_memory(err);
	confirmation.answer = answer;
	return ask_engine(connection, "/v1/best", &confirmation, &reply, &confirmed, err);
}

/* False if there is no store, where an engine would make an empty one. */
static bool add_store_stamp(struct text *key, const struct connection *connection)
{
	autofree char *own_store = NULL;
	autofree char *path = NULL;
	struct error ignored;
	struct stat status;

	if (!connection->store && path_of_user_store(&own_store, &ignored) < 0)
		return false;
	path = format_string("%s/data.mdb", own_store ? own_store : connection->store);
	if (!path || stat(path, &status) < 0)
		return false;
	text_add_file_stamp(key, &status);
	return true;
}

/* An engine is slow to start, so it is asked again only when its store has changed. */
static int ask_store_about(struct connection *connection, const struct query_request *request,
			   const struct reply *locked, struct error *err)
{
	autojson *answer = answer_to_json(&locked->best);
	autotext note = { 0 };
	autotext key = { 0 };
	int status;

	text_printf(&key, "confirmation of %s\n", digest_hex(&locked->task->source_hash).string);
	text_add_json(&key, answer, JSON_COMPACT);
	if (request->words.shape_object)
		text_add_json(&key, request->words.shape_object, JSON_COMPACT);
	if (request->words.shape_pairs)
		text_add(&key, request->words.shape_pairs);
	text_add_filter(&key, &request->filter);
	if (!add_store_stamp(&key, connection) || key.failed ||
	    (!request->needs_engine && user_cache_get(&key, &note)))
		return 0;
	status = ask_about(connection, request, locked, err);
	if (status != ERR_NO_ANSWER && status != ERR_UNREACHABLE)
		user_cache_put(&key, "nothing against it");
	return status;
}

/* An engine that cannot be reached, or lacks the device, knows nothing against the answer. */
static bool is_withdrawn(struct connection *connection, struct query_request request,
			 const struct reply *locked, struct error *err)
{
	request.require = NULL;
	connection_choose(connection);
	return (connection->socket_path ? ask_about : ask_store_about)(connection, &request, locked,
								       err) == ERR_NO_ANSWER;
}

/* Only an engine knows the versions of a device's compiler and driver. */
static bool needs_device_versions(const struct query_request *request, const struct task *task)
{
	return !task->is_external && !task->kind->is_host && !request->words.target_text &&
	       request->require && streq(request->require, match_name(MATCH_EXACT));
}

int lock_confirmed_answer(const struct lockfile *lock, struct connection *connection,
			  const struct query_request *request, bool frozen, struct reply *out,
			  struct error *err)
{
	int found = locked_answer(lock, request, frozen, out, err);

	if (found <= 0 || !out->task)
		return found;
	if (is_withdrawn(connection, *request, out, err))
		return locked_give_up(lock, frozen, out, err);
	if (needs_device_versions(request, out->task) &&
	    ask_about(connection, request, out, err) == ERR_NO_ANSWER)
		return ERR_NO_ANSWER;
	return 1;
}

int ask_lock_first(struct connection *connection, const char *path, bool frozen,
		   const struct query_request *request, struct reply *out, struct text *why_not,
		   struct error *err)
{
	bool exists = access(path, F_OK) == 0;
	autolockfile lock = { 0 };
	int found;

	if (!exists) {
		error_set(err, ERR_NO_ANSWER, "there is no lock file %s%s", path,
			  frozen ? "; `autotune lock` makes one" : "");
		found = frozen ? ERR_NO_ANSWER : 0;
	} else if (lockfile_read(&lock, path, err) < 0) {
		return failure(err);
	} else {
		found = lock_confirmed_answer(&lock, connection, request, frozen, out, err);
	}
	if (found != 0)
		return MIN(found, 0);
	if (exists || !streq(path, DEFAULT_LOCK_FILE))
		text_add(why_not, err->message);
	return ask(connection, request, out, err);
}
