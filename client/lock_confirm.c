#include "client/lock_confirm.h"

#include "core/answer.h"
#include "core/device.h"
#include "core/paths.h"

/* An engine that cannot be reached, or lacks the device, knows nothing against the answer. */
static int confirm(struct connection *connection, const struct question *question,
		   const struct reply *locked, struct error *err)
{
	autojson *more = json_pack("{s:O}", "answer", locked->answer);
	struct question asked = *question;
	autoreply reply = { 0 };

	/* For the CPU, the lock has already been held to the compiler of this very build. */
	if (streq(locked->task->backend, CPU_DEVICE))
		asked.require = NULL;
	asked.needs_engine = true;
	if (!more)
		return fail_memory(err);
	return ask_engine(connection, "/v1/best", &asked, more, &reply, err) == ERR_NO_ANSWER
		       ? ERR_NO_ANSWER
		       : 0;
}

/* An engine would make an empty store where there is none. */
static bool has_engine_or_store(struct connection *connection)
{
	autofree char *own_store = NULL;
	struct error homeless;

	connection_choose(connection);
	if (connection->socket_path)
		return true;
	if (connection->store)
		return access(connection->store, F_OK) == 0;
	return path_of_user_store(&own_store, &homeless) == 0 && access(own_store, F_OK) == 0;
}

int lock_confirm(struct connection *connection, const struct question *question,
		 const struct reply *locked, struct error *err)
{
	return locked->task && has_engine_or_store(connection)
		       ? confirm(connection, question, locked, err)
		       : 0;
}

int lock_confirm_device(struct connection *connection, const struct question *question,
			const struct reply *locked, struct error *err)
{
	if (!locked->task || locked->task->is_external ||
	    streq(locked->task->backend, CPU_DEVICE) || question->target || !question->require ||
	    !streq(question->require, match_name(MATCH_EXACT)))
		return 0;
	return confirm(connection, question, locked, err);
}
