/* A query as the asker words it, and its JSON form: the body of POST /v1/best and /v1/explain. */
#pragma once

#include "protocol/workload_words.h"
#include "task/workload/filter.h"

/* It names a task or a workload; all else may be NULL or zero. It owns nothing. */
struct query_request {
	struct workload_words words; /* in a client, the task's name may be a task file */
	const char *workload;	     /* AutoTVM's, as text or else as JSON */
	json_t *workload_json;

	const char *cache;
	const char *require;
	struct filter filter;
	bool keeps_shape; /* so no config will do that needs the shape to be opened */
	json_t *answer;	  /* an earlier one, to be confirmed instead of finding the best */

	/* What a client finds out about its own build. */
	const char *compiler_version;
	json_t *environment;
	bool reads_dependencies; /* so it wants their list, if the task has any */
	const char *source_hash; /* what it made of that list */

	/* These stay in the client. */
	const char *compiler; /* the command that it builds with */
	double timeout;
	bool needs_engine; /* so no default stands in for the answer */
};

/* Start from a zeroed @out, which then borrows from @json. */
int query_request_from_json(json_t *json, struct query_request *out, struct error *err);
int query_request_to_json(const struct query_request *request, json_t **out, struct error *err);
