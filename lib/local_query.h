/* What a client can work out by itself: task files, its own toolchain, and a workload. */
#pragma once

#include "protocol/query_request.h"
#include "task/toolchain/compilers.h"
#include "task/workload/range_geometry.h"

/* The same words are refused whether or not a daemon runs. */
int query_request_check(const struct query_request *request, struct error *err);
/*
 * Adds the version of the compilers that this process would build a task with, or nothing if that
 * is left to the engine. One that does not run gets words that match no record.
 */
void query_request_add_compiler_version(struct text *text, const struct query_request *request,
					const struct task_compilers *compilers);
/* @given, or NULL if it is blank. The task, CC, CXX and FC then have their turn. */
const char *callers_compiler(const char *given);
/* Has a job build and run as the caller would: with any @compiler, and this process's variables. */
int job_add_toolchain(json_t *request, const char *compiler, struct error *err);
/* NULL if the request names no machine. */
int query_request_backend(const struct query_request *request, const char **backend,
			  struct error *err);
/* Reads its task file or built-in task, unless *@task is set. Leaves NULL for a stored one. */
int query_request_load_task(const struct query_request *request, struct task **task,
			    struct error *err);

bool names_a_file(const char *word);
/* What stands for a file or a name in a request. Sets *@task if it is a file. */
int task_word_to_json(const char *word, struct task **task, json_t **out, struct error *err);
/* Reads the request's shape over the task's own. @shape borrows from it and from *@storage. */
int query_request_range(const struct query_request *request, const struct task *task,
			struct shape *shape, struct range *range, char **storage,
			struct error *err);

/* A workload on what the client can guess of the machine. Start from a zeroed one. */
struct local_workload {
	struct workload *workload;
	struct target *target;
	struct shape shape;
	struct range range;
	char *storage;
};

static inline struct ranged_shape local_shapes(const struct local_workload *local)
{
	return (struct ranged_shape){ &local->range, &local->shape, local->target, NULL };
}

/* Sets all but the workload, and so takes a range too. */
int local_workload_read(const struct query_request *request, const struct task *task,
			struct local_workload *out, struct error *err);
int local_workload_make(const struct query_request *request, const struct task *task,
			struct local_workload *out, struct error *err);
void local_workload_free(struct local_workload *local);
