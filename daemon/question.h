/* A query, from a request's words to the store's answer. No writer can hold it up. */
#pragma once

#include "core/filter.h"
#include "daemon/subject.h"

struct question {
	struct subject_words words;
	const char *workload; /* AutoTVM's, instead of a task */
	const char *cache;
	const char *require;
	struct filter filter;
	bool is_uncounted; /* even if it is a miss */
	struct text own_workload;
};

void question_free(struct question *question);
#define autoquestion CLEANUP(question_free) struct question

/* It borrows from @json. */
int question_from_json(json_t *json, struct question *out, struct error *err);
/* Adds the answer to @reply. */
int question_answer(struct engine *engine, const struct question *question, struct text *reply,
		    bool *is_exact, struct error *err);
int question_explain(struct engine *engine, const struct question *question, json_t **out,
		     struct error *err);
