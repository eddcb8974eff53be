/* What the operators' files share. */
#pragma once

#include "graph/operators/operators.h"
#include "graph/ops/ops.h"

struct lowering {
	struct graph *graph;
	struct node *node;
	const struct onnx_operator *known;
	const struct array *x; /* the first input */
};

typedef int lower_function(struct lowering *lowering, struct error *err);

/* elementwise.c */
lower_function lower_arithmetic, lower_batch_norm, lower_cast, lower_clip, lower_equal, lower_gelu,
	lower_mod, lower_pow, lower_real_function, lower_sum, lower_where;
/* reshaping.c */
lower_function lower_dropout, lower_flatten, lower_identity, lower_reshape, lower_shape,
	lower_squeeze, lower_unsqueeze;
/* moving.c */
lower_function lower_concat, lower_constant_of_shape, lower_expand, lower_gather, lower_pad,
	lower_slice, lower_transpose;
/* windows.c */
lower_function lower_average_pool, lower_conv, lower_max_pool;
/* products.c */
lower_function lower_gemm, lower_matmul;
/* reductions.c */
lower_function lower_global_average_pool, lower_layer_norm, lower_lrn, lower_reduce_mean,
	lower_softmax;

struct integers {
	bool is_given;
	size_t count;
	int64_t items[2 * MAX_RANK];
};

#define NO_INPUT SIZE_MAX

/* These leave *@out alone if the node has no such attribute. */
int read_integer(const struct lowering *lowering, const char *name, int64_t *out,
		 struct error *err);
int read_flag(const struct lowering *lowering, const char *name, bool *out, struct error *err);
int read_float(const struct lowering *lowering, const char *name, float *out, struct error *err);
int read_array(const struct lowering *lowering, const char *name, struct array *out,
	       struct error *err);
int read_choice(const struct lowering *lowering, const char *name, const char *const *choices,
		size_t count, int *out, struct error *err);
/* From the attribute @name or, as later opsets have it, from the value of input number @input. */
int read_integers(const struct lowering *lowering, const char *name, size_t input,
		  struct integers *out, struct error *err);
int need_integers(const struct lowering *lowering, const char *name, size_t input,
		  struct integers *out, struct error *err);

/* A negative axis counts from the end. */
int resolve_axis(int64_t axis, size_t rank, size_t *out, struct error *err);
/* The same for a list, in place. *@mask gets a bit for each. */
int resolve_axes(struct integers *axes, size_t rank, unsigned *mask, struct error *err);
/* The attribute "axis", or else @usual. */
int read_axis(const struct lowering *lowering, int64_t usual, size_t *out, struct error *err);
int extent_of_integers(const struct integers *sizes, struct extent *out, struct error *err);

int need_type(const struct tensor *tensor, enum element type, struct error *err);
int need_numbers(const struct tensor *tensor, struct error *err);
int need_rank(const struct tensor *tensor, size_t least, size_t most, struct error *err);
/* Of the inputs that are there, from @first on. */
int need_one_type(const struct node *node, size_t first, struct error *err);

/* Does nothing for an output that the node does not have. */
int set_output(struct node *node, size_t index, enum element type, const struct extent *extent,
	       struct error *err);
/* The node becomes an @op of its first @input_count inputs. */
int become(struct lowering *lowering, const struct op *op, size_t input_count, enum element type,
	   const struct extent *extent, struct error *err);
/* The node goes on as an unfinished one, after a new node that does what it did so far. */
int move_work_ahead(struct lowering *lowering, struct error *err);
/* Gives input number @index another shape. */
int reshape_input(struct lowering *lowering, size_t index, const struct extent *extent,
		  struct error *err);
/* Reshapes what the lowered node gives. */
int reshape_result(struct lowering *lowering, const struct extent *extent, struct error *err);
