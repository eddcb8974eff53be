/*
 * The few operations that all of ONNX's come down to. Each is written twice: plainly, for constants
 * and for checking, and as a kernel for any device and any layout.
 */
#pragma once

#include "graph/ir/graph.h"

struct kernel;

struct op {
	const char *name;
	bool is_pure; /* the same inputs give the same outputs, and nothing else happens */
	/* On dense arrays. An input or output that the node lacks is not looked at. */
	int (*evaluate)(const struct node *node, const struct array *inputs, void *const *outputs,
			struct error *err);
	/* Describes launch number @part, or leaves @kernel alone if there is nothing to do. */
	void (*emit)(const struct node *node, size_t part, struct kernel *kernel);
};

/* A formula of inputs that broadcast. */
extern const struct op map_op;
/* These have one input. A copy has storage of its own, and is never taken for a duplicate. */
extern const struct op copy_op, reshape_op, select_op;
extern const struct op concat_op;
extern const struct op gather_op; /* data, indices */
extern const struct op pad_op;	  /* data and, in constant mode, the constant */
extern const struct op pool_op;	  /* gives values, and perhaps the indices of maxima */
extern const struct op mean_op;	  /* keeps the axes that it reduces */
extern const struct op softmax_op, lrn_op;
extern const struct op layer_norm_op; /* x, scale, shift; gives y, the mean, 1 / deviation */
/* Matrices of A have the result's batch axes. So do those of B, unless there is only one. */
extern const struct op conv_op, matmul_op;

/* The inputs of those two. Only a built-in task takes a residual or an activation. */
enum {
	PRODUCT_DATA,
	PRODUCT_WEIGHTS,
	PRODUCT_BIAS,
	PRODUCT_RESIDUAL,
	PRODUCT_INPUTS,
};

/* True for a node that runs as a built-in task, and so can be tuned. */
bool node_is_heavy(const struct node *node);
/* How many launches emit() may describe. */
size_t node_part_count(const struct node *node);
/* True for a view, and where the result is empty. */
bool node_is_idle(const struct node *node);

/* Adds a node before @next, or last, and returns its output, named after that of @next. */
struct tensor *op_add(struct graph *graph, struct node *next, const struct op *op,
		      struct tensor *const *inputs, size_t input_count, enum element type,
		      const struct extent *extent, const char *suffix, struct error *err);
struct tensor *op_add_selection(struct graph *graph, struct node *next, struct tensor *input,
				const struct selection *selection, const struct extent *extent,
				struct error *err);

/* evaluate.c. Gives a tensor its data. ERR_INPUT if that depends on an input that was not given. */
int tensor_evaluate(struct graph *graph, struct tensor *tensor, struct error *err);
/* Removes a node whose outputs have their data, and makes constants of those. */
void node_fold(struct graph *graph, struct node *node);

/* map.c */
size_t function_arity(enum function function);
/* Makes the node's formula @function of its inputs, in order. */
void node_set_function(struct node *node, enum function function, enum element type);
/* True if that is what it is. */
bool node_is_function(const struct node *node, enum function function);

/* pad.c. As ONNX and the kernel spell them. */
extern const char *const pad_mode_names[PAD_WRAP + 1];

/* views.c */
struct selection selection_of_broadcast(const struct extent *from, const struct extent *to);
/* Where the result of a reshape or a selection lies in its input. False if strides cannot say. */
bool place_of_view(const struct node *node, struct place *out);
/* The strides at which the same elements have the shape @to. False if there are none. */
bool strides_reshape(const struct extent *from, const struct strides *strides,
		     const struct extent *to, struct strides *out);
/* Where input number @piece of a Concat belongs. */
struct place place_of_piece(const struct node *concat, size_t piece);
bool place_equal(const struct extent *extent, const struct place *a, const struct place *b);
