/* What was done around a kernel when it was timed: which entries were called, on how many threads.
 */
#pragma once

#include "cli/source/variant.h"
#include "task/workload/argument.h"

/* Start from a zeroed one. It stays empty if calling the entry is all that there is to do. */
struct calls {
	const struct task *task;
	struct argument arguments[TASK_MAX_ARGS];
	bool is_prepared[TASK_MAX_ARGS];
	const struct task_launch *launches[TASK_MAX_LAUNCHES]; /* that this config makes */
	size_t launch_count;
	size_t threads;	 /* for OpenMP, or 0 to leave that to the program */
	bool has_openmp; /* of its own, and not only perhaps in a library */
};

int calls_evaluate(const struct variant *variant, struct calls *out, struct error *err);

/* Lines for a comment: the order of the calls, and the arguments that the config decides. */
void text_add_calls_described(struct text *text, const struct calls *calls, const char *prefix);
/* Has each entry that @code defines set the thread count, and marks it in @is_done. */
void calls_set_threads(const struct calls *calls, const struct language *language,
		       struct text *code, bool is_done[TASK_MAX_LAUNCHES]);
/* For the end of the kernel's source: C functions for C++ entries, and one that makes all calls. */
void text_add_wrappers(struct text *text, const struct calls *calls);

/* A new string: the name of the function that makes all calls. NULL if the code gets none. */
char *wrapper_of_all_calls(const struct task *task);
struct task_launch launch_with_all_arguments(const struct task *task);
/* As the wrappers spell it. */
const char *argument_c_type(const struct task *task, const struct dtype *type);

/* A new string: what C calls @entry by. "demo::sort<BLOCK>" becomes "demo_sort". */
char *entry_c_name(const char *entry);
