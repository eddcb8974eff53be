/* Asking for the best config, and falling back to the default when no engine answers. */
#pragma once

#include "client/connection.h"
#include "client/question.h"

struct reply {
	json_t *answer;
	struct text text;    /* the same, with an AutoTVM config's numbers as they were written */
	struct text warning; /* one line, or empty for an exact and fresh answer */
	struct task *task;   /* if it had to be read here */
	bool task_is_stored; /* so it came from the engine */
};

void reply_free(struct reply *reply);
#define autoreply CLEANUP(reply_free) struct reply

/* Start from a zeroed reply. */
int ask(struct connection *connection, const struct question *question, struct reply *out,
	struct error *err);
/* Makes sure that @reply has its task, asking the engine for a stored one. */
int ask_for_task(struct connection *connection, const struct question *question,
		 struct reply *reply, struct error *err);
/* Sets the warning, if the answer is less than exact. */
void reply_describe_doubts(const struct question *question, struct reply *reply);
