/* What the parts of the loader share: the names that are in sight, and the tensors behind them. */
#pragma once

#include "graph/ir/names.h"
#include "graph/onnx/lacks.h"
#include "graph/onnx/tensor.h"

struct loader {
	struct graph *graph;
	const char *path;
	struct hash_table functions; /* the model's own, by domain, name and overload */
	size_t weight_bytes;
	size_t inlined_bytes; /* roughly, of memory */
};

/* The main graph, a subgraph, or one call of a function. */
struct scope {
	struct loader *loader;
	struct hash_table names;
	const struct scope *outer;   /* whose names a subgraph sees too */
	const struct inlining *call; /* the innermost that it lies in, or NULL */
	const char *prefix;	     /* for the names of its nodes and tensors */
	size_t depth;
	bool is_in_subgraph;
};

struct named_tensor {
	struct digest name;
	struct tensor *tensor; /* NULL for an input that a function's call leaves out */
};

#define autoscope CLEANUP(scope_free) struct scope

static inline void scope_free(struct scope *scope)
{
	hash_table_free(&scope->names);
}

static inline const char *or_empty(const char *string)
{
	return string ? string : "";
}

/* As UTF-8, which protobuf's strings need not be, but all that we print must. */
const char *keep_string(struct graph *graph, const char *prefix, const char *string);
/* NULL for a name that is not in sight. */
const struct named_tensor *scope_find(const struct scope *scope, const char *name);
/* Gives a name to @tensor, which may be NULL. */
int scope_bind(struct scope *scope, const char *name, struct tensor *tensor, struct error *err);
/* The same for a new tensor. */
int scope_define(struct scope *scope, const char *name, struct tensor **out, struct error *err);
int scope_define_constant(struct scope *scope, const char *name, const struct array *array,
			  struct error *err);
/* A node of the standard domain, after all others. */
struct node *scope_add_node(struct scope *scope, const char *name, const char *type);

int load_initializers(struct scope *scope, const Onnx__GraphProto *proto, struct error *err);
/* All but a graph. One that holds a tensor of a type that we lack adds to the lacks of @node. */
int load_attribute(struct scope *scope, struct node *node, const Onnx__AttributeProto *proto,
		   struct node_attribute *out, struct error *err);
