/*
 * libautotune: look up tuned configs at run time.
 *
 * A context is for one thread at a time; use several for several threads. Do not use one in a
 * child after fork(). The library prints nothing, installs no signal handler and never exits.
 *
 * Where no daemon's socket applies, the first query starts autotuned as a child process, to read
 * the store. It ends, and is waited for, in autotune_free(). Where "compiler" or CC names a
 * compiler, a query runs it to learn its version, unless the user's cache has that.
 *
 * Functions that return int give 0, or a negative errno value:
 *
 *	-EINVAL   a faulty task, shape, target or setting
 *	-ENOENT   no answer: the task has no default that fits, or "require" is not met
 *	-EIO      anything else
 *
 * For those that take a context, autotune_error() then has a message.
 */
#ifndef AUTOTUNE_H
#define AUTOTUNE_H

#ifdef __cplusplus
extern "C" {
#endif

struct autotune;
struct autotune_answer;

/* NULL if memory ran out. It does not connect yet. */
struct autotune *autotune_new(void);
/* Accepts NULL. Answers outlive their context. */
void autotune_free(struct autotune *context);

/*
 * Changes what later queries ask. The names are those of the flags of `autotune get`: "socket",
 * "store", "target", "device", "compiler", "cache", "require", "workspace-limit", "reproducible"
 * and "frozen" (which take "true" or "false"), "lock" and "timeout". The value is copied, and NULL
 * restores the default. Setting "socket" clears "store", "target" clears "device", and the reverse.
 */
int autotune_set(struct autotune *context, const char *name, const char *value);

/* The last failure's message, valid until the next call with this context. */
const char *autotune_error(const struct autotune *context);

/*
 * Looks up @task, a task file or a name, at @shape, such as "m=64,n=64,k=64" or NULL for the task's
 * own. It never starts a search. As in `autotune get`, a lock file answers first, and needs no
 * daemon: "lock", or else $AUTOTUNE_LOCK, or else ./autotune.lock. A locked range answers for each
 * of its sizes. Otherwise, if the daemon is absent or stuck, the answer is the task's default,
 * after at most "timeout". On failure *@answer is left alone.
 *
 * For a range, such as "n=16..4096", the answer's JSON has the regions, and its values are those of
 * the first.
 */
int autotune_get(struct autotune *context, const char *task, const char *shape,
		 struct autotune_answer **answer);
/* Accepts NULL. */
void autotune_answer_free(struct autotune_answer *answer);

/* A parameter's value. -ENOENT if there is no such parameter, -EINVAL if it has another type. */
int autotune_answer_integer(const struct autotune_answer *answer, const char *name,
			    long long *value);
int autotune_answer_number(const struct autotune_answer *answer, const char *name, double *value);
/* This string, like those below, lives as long as the answer. */
int autotune_answer_string(const struct autotune_answer *answer, const char *name,
			   const char **value);

/* "model", "device", "key", "kind" or "default". */
const char *autotune_answer_match(const struct autotune_answer *answer);
/* One line on why the answer falls short of an exact and fresh one, or NULL if it does not. */
const char *autotune_answer_warning(const struct autotune_answer *answer);
/* All of it, as `autotune get --json` prints it. */
const char *autotune_answer_json(const struct autotune_answer *answer);

#ifdef __cplusplus
}
#endif

#endif
