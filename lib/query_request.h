/* A query as the user gives it, and what can be made of it without an engine. */
#pragma once

#include "task/filter.h"

/* It has a task or a workload. All else may be NULL or zero. */
struct question {
	const char *task;     /* a file or a name */
	json_t *shape;	      /* an object, or a string of pairs */
	const char *workload; /* AutoTVM's */
	const char *target;
	const char *device;
	const char *compiler; /* the command that the asker builds with */
	const char *cache;
	const char *require;
	struct filter filter;
	double timeout;
	bool needs_engine; /* so no default stands in for its answer */
};

/* The same words are refused whether or not a daemon runs. */
int question_check(const struct question *question, struct error *err);
/* As the engine takes it. Sets *@task if the question names a file. */
int question_to_json(const struct question *question, struct task **task, json_t **out,
		     struct error *err);
/* Adds the version of its compiler. One that does not run gets words that match no record. */
void question_add_compiler_version(struct text *text, const struct question *question);
/* @given, or else CC. NULL leaves the choice to the engine. */
const char *callers_compiler(const char *given);
/* Has a job build and run as the caller would: with any @compiler, and this process's variables. */
int job_add_toolchain(json_t *request, const char *compiler, struct error *err);
/* NULL if the question names no machine. */
int question_backend(const struct question *question, const char **backend, struct error *err);
/*
 * Reads its task file or built-in task, unless *@task is set already. Leaves NULL for a stored one.
 */
int question_load_task(const struct question *question, struct task **task, struct error *err);

bool names_a_file(const char *word);
/* What stands for a file or a name in a request. Sets *@task if it is a file. */
int task_word_to_json(const char *word, struct task **task, json_t **out, struct error *err);
/* Reads a question's shape over the task's own. @shape borrows from the question and from
 * *@storage. */
int shape_from_question(const struct question *question, const struct task *task,
			struct shape *shape, char **storage, struct error *err);

/* A workload on what the client can guess of the machine. Start from a zeroed one. */
struct local_workload {
	struct workload *workload;
	struct target *target;
	char *storage;
};

int local_workload_make(const struct question *question, const struct task *task,
			struct local_workload *out, struct error *err);
void local_workload_free(struct local_workload *local);
