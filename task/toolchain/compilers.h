/* Which compiler builds each language of a task, and the one version that stands for them all. */
#pragma once

#include "task/task.h"

/* What a task itself says of its compilers. */
struct task_compilers {
	const struct language *main; /* of its "source" */
	bool uses[LANGUAGE_COUNT];   /* in that, or in its "sources" */
	const char *command;	     /* its "compiler", or NULL */
};

/* A NULL @task stands for one in C. */
struct task_compilers task_compilers_of(const struct task *task);
/* All in C, with no "compiler": the engine's own compiler then serves a caller who names none. */
bool task_compilers_are_plain(const struct task_compilers *compilers);
json_t *task_compilers_to_json(const struct task_compilers *compilers);
/* The result borrows from @json. */
struct task_compilers task_compilers_from_json(const json_t *json);

/*
 * The command for @language, or NULL if nobody names one. For the main language, @given comes first
 * and then the task's own. Last is @variable, which is the caller's CC, CXX or FC.
 */
const char *task_compiler_for(const struct task_compilers *compilers,
			      const struct language *language, const char *given,
			      const char *variable);
/* Adds the version of one more compiler to @text, which has the main language's first. */
void text_add_further_version(struct text *text, const char *version);
