/* Asking for the best config, and falling back to the default when no engine answers. */
#pragma once

#include "client/connection.h"
#include "core/shape.h"

struct question {
	const char *task; /* a file or a name */
	json_t *shape;	  /* an object, or a string of pairs; may be NULL, as may the rest */
	const char *target;
	const char *device;
	const char *cache;
	const char *require;
	double timeout; /* 0 for the usual */
};

struct reply {
	json_t *answer;
	struct text warning; /* one line, or empty for an exact and fresh answer */
	struct task *task;   /* if it had to be read here */
};

void reply_free(struct reply *reply);
#define autoreply CLEANUP(reply_free) struct reply

/* Start from a zeroed reply. */
int ask(struct connection *connection, const struct question *question, struct reply *out,
	struct error *err);
/* Makes sure that @reply has its task, asking the engine for a stored one. */
int ask_for_task(struct connection *connection, const struct question *question,
		 struct reply *reply, struct error *err);

/* What stands for a file or a name in a request. Sets *@task if it is a file. */
int task_word_to_json(const char *word, struct task **task, json_t **out, struct error *err);
/* Reads a question's shape over the task's own. @shape borrows from the question and from
 * *@storage. */
int shape_from_question(const struct question *question, const struct task *task,
			struct shape *shape, char **storage, struct error *err);
