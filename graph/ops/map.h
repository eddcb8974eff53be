/* A formula, worked out for each element of inputs that broadcast. */
#pragma once

#include "graph/ops/functions.h"
#include "graph/ops/op.h"

#define MAX_FORMULA_INPUTS 16
#define MAX_TERMS 32

/* An operand is the number of an input, or MAX_FORMULA_INPUTS plus that of an earlier term. */
struct term {
	const struct function *function;
	const struct dtype *type;
	uint8_t operands[MAX_ARITY];
};

/* The parameters of a map. Its value is that of its last term. */
struct formula {
	size_t count;
	struct term terms[MAX_TERMS];
};

extern const struct op map_op;

/* Makes a zeroed formula @function of its inputs, in order. */
void formula_set(struct formula *formula, const struct function *function,
		 const struct dtype *type);
/* Makes the node a map with such a formula. */
void node_set_function(struct graph *graph, struct node *node, const struct function *function,
		       const struct dtype *type);
/* As op_add(), for such a map of as many @inputs as @function takes. They must broadcast. */
struct tensor *map_add(struct graph *graph, struct node *next, const struct function *function,
		       const struct dtype *type, struct tensor *const *inputs);
/* The function, if the node is such a map. Else NULL, as for a NULL node. */
const struct function *node_function(const struct node *node);

/* For other operations' kernels: defines a macro of @count operands, which are all of @type. */
void kernel_define_function(struct kernel *kernel, const char *name, size_t count,
			    const struct function *function, const struct dtype *type);
