/*
 * A task: what can be tuned. docs/tasks.md describes the file. A parsed task never changes, and
 * may be shared between threads.
 */
#pragma once

#include "base/digest.h"
#include "expr/eval.h"
#include "task/backend_kind.h"
#include "task/language.h"

#define TASK_MAX_NAME 128
#define TASK_MAX_DIMS 32
#define TASK_MAX_PARAMS 1024
#define TASK_MAX_SHORTHANDS 64
#define TASK_MAX_ARGS 64
#define TASK_MAX_SIZES 16
#define TASK_MAX_SOURCES 1024
#define MAX_HEADER_CLIMBS 4 /* the "../" at the start of a header that travels by name */
#define TASK_MAX_LAUNCHES 8
/* Each argument may have one that prepares it. */
#define TASK_MAX_CALLS (TASK_MAX_ARGS + TASK_MAX_LAUNCHES)
#define TASK_MAX_CONDITIONS 1000 /* in "constraints", and in "requires" */

/* The "cannot_run" of a task whose sources are withheld. */
#define REDACTED_NOTICE "only its owner and admins may see its sources and data"

/* What a trial gives: a time, or for an external task any other figure. */
enum goal {
	GOAL_TIME,
	GOAL_MINIMISE,
	GOAL_MAXIMISE,
};

/* Where expressions find their variables. */
enum {
	SLOT_FACTS = 0,
	SLOT_DIMS = SLOT_FACTS + FACT_COUNT,
	SLOT_SHORTHANDS = SLOT_DIMS + TASK_MAX_DIMS,
	SLOT_INDEX = SLOT_SHORTHANDS + TASK_MAX_SHORTHANDS, /* the i of a "fill" */
	SLOT_PARAMS,
	SLOT_COUNT = SLOT_PARAMS + TASK_MAX_PARAMS,
};

/* The device's facts count as part of the shape. */
static inline bool uses_shape(const struct expr *expr)
{
	return expr_reads(expr, SLOT_FACTS, SLOT_SHORTHANDS);
}

static inline bool uses_param(const struct expr *expr, size_t param)
{
	return expr_reads(expr, SLOT_PARAMS + param, SLOT_PARAMS + param + 1);
}

/* How many of the first parameters it takes to evaluate @expr. 0 if it uses none. */
static inline size_t params_needed(const struct expr *expr)
{
	size_t last = expr && expr->read_count > 0 ? expr->reads[expr->read_count - 1] : 0;

	return last >= SLOT_PARAMS ? last - SLOT_PARAMS + 1 : 0;
}

struct exprs {
	const struct expr **items;
	size_t count;
};

struct task_dim {
	const char *name;
	struct value preset;
	bool is_size;
};

struct task_param {
	const char *name;
	const struct expr *values;
	/* A string in "default" is one of the values if it can be, and otherwise an expression. */
	struct value default_literal;
	const struct expr *default_expr;
	const char *default_problem; /* why a string is no expression */
	bool is_in_options;	     /* as {NAME} */
	bool is_macro;		     /* false for one in the options that no source uses as such */
};

/* One call of a function, or one launch of a kernel. */
struct task_launch {
	const char *entry;
	const struct expr *when;		 /* NULL for always */
	struct exprs global, local;		 /* in work-items; empty on the CPU */
	const struct expr *dynamic_shared_bytes; /* may be NULL */
	/* Which of the task's arguments it takes, in order. None if it prepares one. */
	uint8_t args[TASK_MAX_ARGS];
	size_t arg_count;
};

#define TENSOR_MAP_MAX_RANK 5

/* How Hopper's copy engine sees a dense buffer. Both lists start with the innermost dimension. */
struct task_tensor_map {
	const struct expr *when; /* NULL for always */
	struct exprs sizes, box; /* empty if the kernel gets a plain pointer */
	int64_t swizzle_bytes;
};

enum access {
	ACCESS_SCALAR,
	ACCESS_READ,
	ACCESS_WRITE,
	ACCESS_READWRITE,
	ACCESS_SCRATCH,
};

/* What "tolerance" bounds: an element's error in one of three measures, or the sum of errors. */
enum error_measure {
	ERROR_SCALED,
	ERROR_ABSOLUTE,
	ERROR_RELATIVE,
	ERROR_TOTAL,
};

/* A buffer's content, where the task spells it out. At most one field is set. */
struct fixed_data {
	const struct expr *fill;
	const char *base64;
};

static inline bool fixed_data_is_given(const struct fixed_data *data)
{
	return data->fill || data->base64;
}

static inline size_t base64_decoded_bytes(const char *base64)
{
	return strcspn(base64, "=") * 3 / 4;
}

struct task_arg {
	const char *name;
	const char *type; /* a type's name, or that of the dimension that holds one */
	enum access access;
	const struct expr *when;  /* the entry takes it; NULL for always */
	const struct expr *value; /* of a scalar */
	const struct expr *size;
	struct exprs range; /* empty, or low and high */
	bool is_local;	    /* scratch in a work-group's local memory */
	struct fixed_data input, expected;
	enum error_measure measure;
	const struct expr *tolerance; /* NULL for the type's own */
	bool states_tolerance;	      /* or its measure; if not, each element gets a limit too */
	bool is_constant;	      /* the output may well be all zeros, unchanged or infinite */
	struct task_launch prepare;   /* has no entry if there is no such step */
	const struct expr *prepared_size;
	const char *
		size_entry; /* what a dispatcher calls the function that gives that size, or NULL */
	const char *symbol; /* the CUDA variable that it is copied to, or NULL */
	bool is_passed;	    /* to the entry */
	struct task_tensor_map tensor_map;
};

static inline bool task_arg_is_output(const struct task_arg *arg)
{
	return arg->access == ACCESS_WRITE || arg->access == ACCESS_READWRITE;
}

struct task_source {
	const char *name;
	const char *text;		 /* with its headers in it */
	const struct language *language; /* as the host would compile it */
	json_t *headers; /* that it may include through a macro, from name to text; may be NULL */
	bool is_missing; /* only if the task cannot run; the text is then an #error */
};

struct task {
	struct arena arena;
	json_t *definition; /* the file with all that it names, as it travels and is stored */
	const char *name;
	const struct backend_kind *kind;
	const char *backend; /* the name of its kind */
	const char *description;
	bool is_external; /* it has only a space: no source, arguments or launches */
	bool is_checked;  /* it is external, and its client judges each config's output */
	bool is_t1;	  /* in T1, a buffer counts as an output unless it says otherwise */
	enum goal goal;
	const char *cannot_run; /* why it only serves queries, or NULL */
	struct task_source source;
	struct task_source *sources; /* that are linked with it */
	size_t source_count;
	/* Each has no text if the task lacks it, and the very text of @source if it is in that
	 * file. */
	struct task_source reference, init, verify;
	const char *reference_entry;	       /* NULL if the default's output is the reference */
	const char *init_entry, *verify_entry; /* each may be NULL */
	const char *compiler; /* of the language of @source, or NULL for the caller's */
	/* As written; each may be NULL. task/toolchain/options.h makes command lines of them. */
	json_t *options, *libraries, *package_compile_flags, *package_link_flags;

	struct task_dim dims[TASK_MAX_DIMS];
	uint8_t dims_by_name[TASK_MAX_DIMS];
	size_t dim_count;
	/*
	 * If the source fixes sizes at compile time, it may have a second entry that takes them.
	 * That gets each as a size_t, in this order and before the other arguments. A shape is
	 * open, and uses it, if the boolean dimension @open_dim is set.
	 */
	const char *open_entry; /* or NULL */
	uint8_t open_sizes[TASK_MAX_SIZES];
	size_t open_size_count, open_dim;
	json_t *aliases; /* a name to the list of dimensions that it sets; may be NULL */
	struct task_param *params;
	size_t param_count;
	bool has_default;
	const struct expr *shorthands[TASK_MAX_SHORTHANDS];
	size_t shorthand_count;
	struct task_arg *args;
	size_t arg_count;
	struct task_launch launches[TASK_MAX_LAUNCHES];
	size_t launch_count;

	struct exprs requires; /* of the shape */
	struct exprs constraints;
	const struct expr *threads, *operations, *shared_bytes; /* each may be NULL */
	const struct expr *workspace_bytes, *reproducible;	/* and so may these */

	struct digest identity;	   /* name, back end, and argument names and types */
	struct digest source_hash; /* all that decides how a given config fares */
	struct digest domain;	   /* all that decides at which shapes a given config is legal */
	struct digest definition_hash;
};

void task_free(struct task *task);
DEFINE_CLEANUP(struct task, task_free)
#define autotask CLEANUP(task_freep) struct task

/* ERR_INPUT unless the task is for @backend. NULL allows any, as does an external task. */
int task_check_backend(const struct task *task, const char *backend, struct error *err);

/* The definition as a query sends it: without the data files, which would take too long to send. */
int task_to_query(const struct task *task, json_t **out, struct error *err);

/* ERR_INPUT, with the reason, for a task that only serves queries. */
int task_check_runnable(const struct task *task, struct error *err);
/* ERR_INPUT if it has no source to print. */
int task_check_source(const struct task *task, struct error *err);
/* False if some output is right only by agreeing with that of the first config to run. */
bool task_knows_outputs(const struct task *task);

static inline bool task_opens_dim(const struct task *task, size_t dim)
{
	return memchr(task->open_sizes, (int)dim, task->open_size_count);
}

/* Hashes, macros and printed shapes leave out the dimension that opens a shape, until it is set. */
static inline bool task_hides_dim(const struct task *task, size_t dim, struct value value)
{
	return task->open_entry && dim == task->open_dim && !value.integer;
}

/* The kernel's source, then "sources", then the other files that it has, and then NULL. */
const struct task_source *task_source_at(const struct task *task, size_t index);
static inline bool task_is_one_c_file(const struct task *task)
{
	return task->source.language == C_LANGUAGE && task->source_count == 0;
}

/* Whether @name can name a function or a variable in its kernel. */
bool task_takes_name(const struct task *task, const char *name);
/* Whether a source's "headers" may have one of that name. */
bool is_carried_header_name(const char *name);

/* False if a config compiles to the same code whatever the sizes are. */
bool task_builds_per_shape(const struct task *task);

/* True if a compiler option matches @pattern. */
bool task_has_option(const struct task *task, const char *pattern);

/* As in a task file. */
const char *goal_name(enum goal goal);
int goal_from_name(const char *name, enum goal *out, struct error *err);

/* Positions by name, or -1. */
int task_find_dim(const struct task *task, const char *name);
int task_find_param(const struct task *task, const char *name);
