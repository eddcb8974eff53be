/*
 * The few operations that all of ONNX's operators come down to. Each is one file that defines a
 * struct op, and the passes and the executor know of it only what that says.
 */
#pragma once

#include <jansson.h>

#include "graph/ir/graph.h"

struct kernel;
struct task;

/* How a built-in task needs a tensor to lie. The layout pass copies an input that does not. */
enum arrangement {
	ROW_MAJOR,
	DENSE_ROWS,    /* anyhow, as long as the last axis is dense */
	CHANNELS_LAST, /* an image whose pixels are evenly spaced, anywhere in a buffer */
	LIKE_RESULT,   /* at the result's strides, with both at the start of their buffers */
};

struct task_argument {
	const char *name;
	enum arrangement arrangement;
};

/* How an operation runs as a built-in task, which has configs and can be tuned. */
struct op_task {
	const char *name;
	/* One for each input of the node. The task may prepare one of them, such as the weights. */
	const struct task_argument *inputs;
	struct task_argument result; /* the node's only output */
	/* A new object: the workload's shape, but for the host's threads. */
	json_t *(*shape)(const struct node *node, const struct task *task);

	/* The rest may be NULL. This may put views before the node, to spare a copy. */
	void (*adapt_to_layout)(struct graph *graph, struct node *node);
	/* Adds what the kernel must know of the layouts. That is no part of the workload. */
	void (*add_macros)(const struct node *node, bool is_host, struct text *source);
	/* Or gives that as a new object of numbers, each of which becomes a macro in capitals. */
	json_t *(*steps)(const struct node *node);
	/* True if the algorithms that need a workspace round otherwise than the plain sum does. */
	bool (*workspace_changes_rounding)(const struct node *node);
	/* Its entry can read any of those numbers, and its shape's, when it runs. */
	bool takes_open_sizes;
};

/* Where a node keeps the bias, the residual and the activation that its task applies, in order. */
struct epilogue {
	struct tensor **bias, **residual;
	size_t bias_axis;
	struct activation *activation;
	bool can_be_quantised; /* a task for bytes and bfloat16s has the node's form too */
};

/* An input whose elements pick from axes of @sizes, in turn. A negative one counts from the end. */
struct indexing {
	size_t input;
	const int64_t *sizes;
	size_t count;
};

/* What a node makes of a change in the last bits of its inputs. */
enum rounding {
	PASSES_CHANGE_ON,
	ROUNDS_A_SUM, /* whose own error is as large */
	JUMPS,
};

struct op {
	const char *name;
	/* Parameters are compared as bytes, so set their fields one by one: padding stays zero. */
	size_t params_size;
	/* The definition, for constants and for checks. Arrays are dense, and outputs zeroed. */
	void (*evaluate)(const struct node *node, const struct array *inputs, void *const *outputs);
	/* For a node with no task: describes @kernel, unless there is nothing to do. */
	void (*emit)(const struct node *node, struct kernel *kernel);

	/* The rest may be left out. */
	bool is_pure;	  /* so that it may be merged with its like, or folded */
	bool keeps_axes;  /* axis 1 of the result is that of the inputs, so it may lie as they do */
	bool keeps_order; /* the result is the first input's elements, in row-major order */
	/* The result may overwrite an input, which the kernel must then read through it. */
	bool works_in_place;

	/* For one that is a function on the host, and has neither evaluate() nor a kernel. */
	int (*call)(const struct node *node, const struct array *inputs, void *const *outputs,
		    struct error *err);
	/* For the verifier: whether the inputs, the parameters and the result agree. */
	bool (*is_sound)(const struct node *node);
	enum rounding (*rounding)(const struct node *node);
	/* The task that runs this node instead of emit()'s kernel, or NULL. */
	const struct op_task *(*task)(const struct node *node);
	struct epilogue (*epilogue)(const struct node *node);
	/* Where the result already lies in the first input. False if strides cannot say. */
	bool (*view)(const struct node *node, struct layout *out);
	/* For one that joins its inputs, a launch for each: where input @index belongs. */
	struct layout (*piece)(const struct node *node, size_t index);
	/* For one that takes indices. evaluate() gets valid ones; a kernel flags others. */
	struct indexing (*indexing)(const struct node *node);
};

/* For the hooks of those names. */
bool node_keeps_type(const struct node *node);
bool node_keeps_shape(const struct node *node);
enum rounding always_rounds_a_sum(const struct node *node);
enum rounding always_jumps(const struct node *node);

/* Returns the node's new parameters, zeroed. */
void *node_set_op(struct graph *graph, struct node *node, const struct op *op);
/* Adds a node before @next, or last, and returns its output, named after that of @next. */
struct tensor *op_add(struct graph *graph, struct node *next, const struct op *op,
		      struct tensor *const *inputs, size_t input_count, const struct dtype *type,
		      const struct extent *extent, const char *suffix);

/* True for a view, and where the result is empty. */
bool node_is_idle(const struct node *node);
/* NULL for a node that does not run as a task. */
const struct op_task *node_task(const struct node *node);
/* For a node that runs as a task: the macros that describe its layouts. */
void text_add_layout_macros(struct text *source, const struct node *node, bool is_host);
bool node_view(const struct node *node, struct layout *out);

/* How many launches emit() may describe. */
static inline size_t node_launch_count(const struct node *node)
{
	return node->op->piece ? node->input_count : 1;
}
