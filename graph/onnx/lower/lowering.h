/* Lowering checks an ONNX node, works out its shapes, and turns it into operations of graph/ops. */
#pragma once

#include "graph/ops/functions.h"
#include "graph/ops/op.h"

struct lowering {
	struct graph *graph;
	struct node *node;
	const struct onnx_operator *known;
	const struct array *x; /* the first input */
	size_t first_tensor;   /* the id of the first that it makes */
	/* For a failure that a caller does not test for. It then counts, whatever is returned. */
	bool has_failed;
	struct error problem;
};

typedef int lower_function(struct lowering *lowering, struct error *err);

/* For a node that is valid, but that we cannot run. The message follows "as". */
#define fail_unsupported(err, ...) fail(err, ERR_NOT_FOUND, __VA_ARGS__)
#define SHAPED_BY_DATA "the shape of its result depends on the data"

#define MANY SIZE_MAX

struct onnx_operator {
	const char *name;
	lower_function *lower;
	size_t min_inputs, max_inputs, max_outputs;
	/* The names of those that it may have, each after a space. NULL allows any. */
	const char *attributes;
	const struct function *function; /* for a lowering that serves several */
};

struct integers {
	bool is_given;
	size_t count;
	int64_t items[2 * MAX_RANK];
	unsigned mask; /* of axes, once they are resolved: a bit for each */
};

#define NO_INPUT SIZE_MAX

/* Runs @lower on the node, and reports the first failure. */
int lower_node(struct graph *graph, struct node *node, const struct onnx_operator *known,
	       lower_function *lower, struct error *err);

/* NULL if the node has none. One of another kind counts as none, and makes the lowering fail. */
const struct node_attribute *find_attribute(struct lowering *lowering, const char *name,
					    enum attribute_kind kind);
/* These give @usual instead. */
const struct dtype *read_type(struct lowering *lowering, const char *name,
			      const struct dtype *usual);
int64_t read_integer(struct lowering *lowering, const char *name, int64_t usual);
bool read_flag(struct lowering *lowering, const char *name, bool usual);
float read_float(struct lowering *lowering, const char *name, float usual);
struct array read_array(struct lowering *lowering, const char *name, struct array usual);
/* Returns a position among @choices, of which the first is the default. */
int read_choice(struct lowering *lowering, const char *name, const char *const *choices,
		size_t count, struct error *err);
/* Gives input number @input its data. Messages call it @name. The others also read one number. */
int need_value(struct lowering *lowering, const char *name, size_t input, struct error *err);
int need_scalar(struct lowering *lowering, const char *name, size_t input, struct scalar *out,
		struct error *err);
int need_integer(struct lowering *lowering, const char *name, size_t input, int64_t *out,
		 struct error *err);
/* From the attribute @name or, as later opsets have it, from that input's value. NULL if neither.
 */
int read_list(struct lowering *lowering, const char *name, size_t input, enum attribute_kind kind,
	      const struct array **out, struct error *err);
int read_integers(struct lowering *lowering, const char *name, size_t input, struct integers *out,
		  struct error *err);
int need_integers(struct lowering *lowering, const char *name, size_t input, struct integers *out,
		  struct error *err);

/* A negative axis counts from the end. */
int resolve_axis(int64_t axis, size_t rank, size_t *out, struct error *err);
/* The same for a list, in place. */
int resolve_axes(struct integers *axes, size_t rank, struct error *err);
/* These two resolve axes of the first input. One reads the attribute "axis", or else @usual. */
int read_axis(struct lowering *lowering, int64_t usual, size_t *out, struct error *err);
int read_axes(struct lowering *lowering, const char *name, size_t input, struct integers *out,
	      struct error *err);
/* The same for "axes", which by default are all. */
int read_axes_or_all(struct lowering *lowering, size_t input, struct integers *out,
		     struct error *err);
int extent_of_integers(const struct integers *sizes, struct extent *out, struct error *err);

int need_type(const struct tensor *tensor, const struct dtype *type, struct error *err);
int need_numbers(const struct tensor *tensor, struct error *err);
int need_real(const struct tensor *tensor, struct error *err);
int need_integer_type(const struct tensor *tensor, struct error *err);
int need_rank(const struct tensor *tensor, size_t least, size_t most, struct error *err);
/* Of the inputs that are there, from @first on. */
int need_one_type(const struct node *node, size_t first, struct error *err);
int need_floats(const struct node *node, struct error *err);
int need_broadcast_to(const struct tensor *tensor, const struct extent *whole, struct error *err);

/* Does nothing for an output that the node does not have. */
int set_output(struct node *node, size_t index, const struct dtype *type,
	       const struct extent *extent, struct error *err);
/* Gives the node its operation, and returns the parameters to fill in. */
void *set_op(struct lowering *lowering, const struct op *op);
/* Finishes the node, which keeps its first @input_count inputs. */
int set_result(struct lowering *lowering, size_t input_count, const struct dtype *type,
	       const struct extent *extent, struct error *err);

/* These finish the node too: as @function of all its inputs, or as its first in another shape. */
int become_function(struct lowering *lowering, const struct function *function,
		    const struct dtype *type, struct error *err);
int become_reshape(struct lowering *lowering, const struct extent *extent, struct error *err);
int lower_identity(struct lowering *lowering, struct error *err);
/* For a row whose function takes floats. */
int lower_real_function(struct lowering *lowering, struct error *err);

/* A new node before this one takes over its work. This one is then unfinished, and reads that. */
void move_work_ahead(struct lowering *lowering);
/* Gives input number @index another shape. */
void reshape_input(struct lowering *lowering, size_t index, const struct extent *extent);
/* Reshapes what the lowered node gives. */
int reshape_result(struct lowering *lowering, const struct extent *extent, struct error *err);
