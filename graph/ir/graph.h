/* The one graph type that the loader, the passes and the executor share. */
#pragma once

#include "graph/ir/array.h"

/* Of an operation. An operator with more becomes several. */
#define MAX_OUTPUTS 3
#define MAX_TENSORS (1 << 20)
/* Each buffer in the arena is followed by so many bytes that no kernel may touch. */
#define SLOT_GUARD_BYTES 64

enum role {
	COMPUTED,
	INPUT,
	CONSTANT,
};

/* What a change in the last bits of a tensor can do to the results. */
enum sensitivity {
	SMOOTH,
	AMPLIFIED,     /* it is magnified, as by cancellation, before the next sum rounds it away */
	DISCONTINUOUS, /* it can flip a cast, a comparison or an index, however far on */
};

/* The most changeable thing that a tensor's elements depend on. */
enum origin {
	FROM_CONSTANTS,
	FROM_SIZES,
	FROM_INPUTS,
};

/* Where a tensor's elements lie within the storage of @root, which may be the tensor itself. */
struct layout {
	struct tensor *root;
	int64_t offset;
	struct strides strides;
};

struct sequence {
	struct tensor **items;
	size_t count;
};

struct tensor {
	const char *name;
	size_t id;	      /* below the graph's tensor_count */
	struct tensor *older; /* the one with the id before, even if nothing uses it any more */
	enum role role;
	bool has_extent; /* and a type */
	/* Its data is a constant's, a given input's, or what a shape needed to know. Else NULL. */
	struct array array;
	/* A factor for each slice along axis 0. Loading applies it, to hold weights only once. */
	const float *scales;
	enum sensitivity sensitivity; /* from the pass "scales" on */
	enum origin origin;	      /* only where the graph has open sizes */
	struct node *producer;
	size_t uses; /* by nodes and as outputs, as graph_count_uses() last found */

	/* These three are only for lowering. */
	const struct graph_input *declared; /* what the model says of it, or NULL */
	struct sequence *sequence;	    /* for one that is no tensor, but a list of them */
	bool stays_wide;		    /* it is a float32 even where the inputs have 16 bits */

	struct layout layout;
	const struct tensor *overwrites; /* the root whose storage its producer takes over */
	size_t address;			 /* of a root in the arena, in bytes */
};

enum attribute_kind {
	ATTRIBUTE_INTEGER,
	ATTRIBUTE_INTEGERS,
	ATTRIBUTE_REAL,
	ATTRIBUTE_STRING,
	ATTRIBUTE_TENSOR,
	ATTRIBUTE_REALS,
	ATTRIBUTE_STRINGS,
	ATTRIBUTE_GRAPH,
	ATTRIBUTE_OTHER,
};

/* As the model spells it. Lowering turns these into an operation's parameters. */
struct node_attribute {
	const char *name;
	enum attribute_kind kind;
	struct array array;
	const char *string;
	const char **strings;
	size_t count;	    /* of those, or of a graph's results */
	size_t first_input; /* where those are among the node's inputs */
};

struct node {
	struct node *previous, *next;
	const char *name;
	const char *type;    /* for people: ONNX's name, or those of all that was fused */
	const struct op *op; /* NULL before shape inference */
	void *params;	     /* of the type that the operation defines */
	bool is_view; /* its result is its input's memory, seen differently, so nothing runs */
	bool sums_as_written; /* its result is sensitive, so no other algorithm may stand in */

	struct tensor **inputs; /* an optional one may be NULL, as may an output after the first */
	size_t input_count;
	struct tensor *outputs[MAX_OUTPUTS];

	/* The rest is only for lowering. */
	const char *domain; /* "" for ONNX's own */
	struct node_attribute *attributes;
	size_t attribute_count;
	struct tensor **named_outputs; /* all that the model gives it; the first is not NULL */
	size_t named_output_count;
	struct lack *lacks; /* why it cannot be lowered */
	bool is_in_subgraph;
};

struct graph_input {
	struct tensor *tensor; /* a constant, if the model has a value for it */
	const struct dtype *type;
	bool has_rank;
	struct extent declared;	       /* -1 where the model leaves a size open */
	const char *symbols[MAX_RANK]; /* its name there, or NULL */
};

struct graph_output {
	const char *name;
	struct tensor *tensor;
};

struct mapping {
	struct mapping *next;
	const char *path;
	const uint8_t *bytes;
	size_t count;
};

/* A zeroed one is empty. Nodes are in the order in which they run. */
struct graph {
	struct arena arena;
	struct mapping *mappings; /* the files that constants lie in */
	int64_t opset;
	struct node *first, *last;
	struct tensor *newest_tensor;
	size_t tensor_count;
	struct graph_input *inputs;
	size_t input_count;
	struct graph_output *outputs;
	size_t output_count;

	const struct supplied_operator *supplied; /* by the user's libraries */
	bool has_open_sizes;   /* it is one of many, for other sizes, that share their constants */
	bool multiplies_bytes; /* its device has the tasks for that, and a pass is yet to use them
				*/
	bool has_subgraphs;
	struct lack *lacks;    /* those that belong to no node */
	struct lack *missing;  /* all that keeps it from running, once that is known */
	size_t nodes_left_out; /* for that reason, where the rest is of use */

	size_t arena_bytes; /* once memory is planned */
};

void graph_free(struct graph *graph);
#define autograph CLEANUP(graph_free) struct graph

/* The body may remove @node, or add nodes before it. */
#define FOR_EACH_NODE(node, graph)                             \
	for (struct node *node = (graph)->first, *node##_next; \
	     node && (node##_next = node->next, true); node = node##_next)
#define FOR_EACH_NODE_BACKWARDS(node, graph)                      \
	for (struct node *node = (graph)->last, *node##_previous; \
	     node && (node##_previous = node->previous, true); node = node##_previous)

/* Zeroed memory that lasts as long as the graph. */
static inline void *graph_alloc(struct graph *graph, size_t count, size_t size)
{
	return xarena_alloc(&graph->arena, count, size);
}

/* Names are borrowed. */
struct tensor *tensor_new(struct graph *graph, const char *name);
struct tensor *constant_new(struct graph *graph, const char *name, const struct array *array);
/* An integer type takes @value rounded towards zero. */
struct tensor *constant_scalar(struct graph *graph, const char *name, const struct dtype *type,
			       double value);
/* A new name: @name, a colon and @suffix. */
const char *name_derive(struct graph *graph, const char *name, const char *suffix);

/* A node with no tensors yet, before @next, or last if that is NULL. */
struct node *node_new(struct graph *graph, struct node *next, const char *name, const char *type);
/* Copies @inputs. */
void node_set_inputs(struct graph *graph, struct node *node, struct tensor *const *inputs,
		     size_t count);
void node_set_output(struct node *node, size_t index, struct tensor *tensor);
void node_name_outputs(struct graph *graph, struct node *node, struct tensor *const *outputs,
		       size_t count);
/* For one that is in no list. @next is as for node_new(). */
void node_insert(struct graph *graph, struct node *node, struct node *next);
void node_remove(struct graph *graph, struct node *node);
/* Makes @node do @absorbed's work, under its name, and removes that. Its outputs stay. */
void node_absorb(struct graph *graph, struct node *node, struct node *absorbed);

static inline struct tensor *node_input(const struct node *node, size_t index)
{
	return index < node->input_count ? node->inputs[index] : NULL;
}

static inline const char *canonical_domain(const char *domain)
{
	return !domain || streq(domain, "ai.onnx") ? "" : domain;
}

/* Puts the node's name and type before the message. */
#define fail_in_node(err, node) fail_at(err, "node '%s' (%s)", (node)->name, (node)->type)

void graph_count_uses(struct graph *graph);
size_t graph_node_count(const struct graph *graph);
bool graph_has_output(const struct graph *graph, const struct tensor *tensor);
/* Gives back the pages of @bytes if they lie in a file. They are read again when needed. */
void graph_forget_pages(const struct graph *graph, const void *bytes, size_t count);

static inline int64_t tensor_elements(const struct tensor *tensor)
{
	return extent_count(&tensor->array.extent);
}

static inline size_t tensor_bytes(const struct tensor *tensor)
{
	return array_bytes(&tensor->array);
}

static inline struct extent_text tensor_format(const struct tensor *tensor)
{
	return array_format(tensor->array.type, &tensor->array.extent);
}

static inline bool tensor_is_scalar_constant(const struct tensor *tensor)
{
	return tensor->role == CONSTANT && !tensor->scales && tensor_elements(tensor) == 1;
}

/* Of a constant with one element for each channel, or one for all. */
static inline double channel_value(const struct tensor *constant, int64_t channel)
{
	return array_float(&constant->array, tensor_elements(constant) > 1 ? channel : 0);
}

bool layout_equal(const struct extent *extent, const struct layout *a, const struct layout *b);
bool tensor_is_row_major(const struct tensor *tensor);
/* The distance between the pixels of a channels-last image, or 0 if it has no such layout. */
int64_t pixel_pitch(const struct tensor *image);

/* As array_largest(), and then gives back the pages that it read. */
float tensor_largest(const struct graph *graph, const struct tensor *tensor);

/* True if a kernel can read its data as it is. */
static inline bool constant_is_ready(const struct tensor *constant)
{
	return !constant->scales &&
	       (uintptr_t)constant->array.data % element_bytes(constant->array.type) == 0;
}

/* Writes a constant's elements to @to, with its scales applied. */
void constant_load(const struct tensor *constant, void *to);
