/* Asking for the best config, and falling back to the default when no engine answers. */
#pragma once

#include "lib/connection.h"
#include "lib/local_query.h"
#include "protocol/answer.h"
#include "task/toolchain/dependency_list.h"

/* Start from a zeroed one. */
struct reply {
	struct answer best;
	struct text text;    /* as it came, so an AutoTVM config's numbers keep all their digits */
	struct text warning; /* one line, or empty for an exact and fresh answer */
	struct task *task;   /* if it had to be read here */
	struct dependencies dependencies; /* the task's, as they are now */
	struct text why_no_reply;	  /* why no engine answered, if a default may stand in */
	bool task_is_stored;		  /* so it came from the engine */
};

void reply_free(struct reply *reply);
#define autoreply CLEANUP(reply_free) struct reply

int ask(struct connection *connection, const struct query_request *request, struct reply *out,
	struct error *err);
/*
 * Posts @request to @path, and gives whatever the engine replies in *@json. If the engine lists the
 * task's dependencies, it reads them and asks again.
 */
int ask_engine(struct connection *connection, const char *path, const struct query_request *request,
	       struct reply *out, json_t **json, struct error *err);
/* Makes sure that @reply has its task, asking the engine for a stored one. */
int ask_for_task(struct connection *connection, const struct query_request *request,
		 struct reply *reply, struct error *err);
/* Sets the warning, if the answer is less than exact. */
void reply_describe_caveats(const struct query_request *request, struct reply *reply);
/* Gives @reply a copy of @answer, which may borrow from the one that it has. */
int reply_set_answer(struct reply *reply, const struct answer *answer, struct error *err);
