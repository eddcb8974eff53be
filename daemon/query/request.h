/* A query, from a request's words to the store's answer. No writer can hold it up. */
#pragma once

#include "daemon/query/resolved_workload.h"
#include "task/filter.h"

struct question {
	struct workload_words words;
	const char *workload; /* AutoTVM's, instead of a task */
	const char *cache;
	const char *require;
	struct filter filter;
	const char *compiler_version; /* of the asker's build, if it names a compiler */
	json_t *environment;	      /* the asker's variables; may be NULL */
	bool reads_dependencies;      /* so it wants their list, if the task has any */
	const char *source_hash;      /* what it made of that list */
	json_t *answer;	   /* an earlier one, to be confirmed instead of finding the best */
	bool is_uncounted; /* even if it is a miss */
	struct text own_workload;
};

void question_free(struct question *question);
#define autoquestion CLEANUP(question_free) struct question

/* It borrows from @json. */
int question_from_json(json_t *json, struct question *out, struct error *err);

enum {
	ANSWERED,	     /* for as long as the store and the devices stay as they are */
	ANSWERED_BY_FILES,   /* and the task's dependencies too */
	LISTED_DEPENDENCIES, /* in place of an answer, for the asker to read and ask again */
};

/* Adds the answer to @reply, and returns one of those or an error. */
int question_answer(struct engine *engine, const struct question *question, struct text *reply,
		    bool *is_exact, struct error *err);
int question_explain(struct engine *engine, const struct question *question, json_t **out,
		     struct error *err);
