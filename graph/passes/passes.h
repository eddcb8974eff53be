/* From a model as it was loaded to one that can run. Each pass is a file. */
#pragma once

#include "graph/ops/ops.h"

enum pass_id {
	PASS_SHAPES,
	PASS_CONSTANTS,
	PASS_DEAD_NODES,
	PASS_CSE,
	PASS_SCALES,
	PASS_LAYER_NORM,
	PASS_EPILOGUES,
	PASS_ELEMENTWISE,
	PASS_LAYOUT,
	PASS_CONCAT,
	PASS_MEMORY,
	PASS_COUNT,
};

struct pass_options {
	unsigned disabled; /* a bit for each pass */
	bool has_pointers; /* a built-in task can be given the middle of a buffer */
	size_t alignment;  /* of a buffer in the arena */
};

/* What a pass is given, and where it says what it saved. */
struct pass_run {
	struct graph *graph;
	const struct pass_options *options;
	bool is_enabled; /* one that cannot be left out then does the least that works */
	int64_t figures[3];
};

struct pass {
	const char *name;
	int (*run)(struct pass_run *run, struct error *err);
	bool is_needed;
	/* JSON's names for its figures. People get them with spaces for the underscores. */
	const char *figures[3];
};

extern const struct pass shapes_pass, constants_pass, dead_nodes_pass, cse_pass, scales_pass,
	layer_norm_pass, epilogues_pass, elementwise_pass, layout_pass, concat_pass, memory_pass;
extern const struct pass *const passes[PASS_COUNT];

struct pass_result {
	bool is_enabled;
	size_t nodes_before, nodes_after;
	int64_t figures[3];
};

/* Runs one pass, and then the verifier. Inputs must have their shapes. */
int pass_apply(struct graph *graph, enum pass_id id, const struct pass_options *options,
	       struct pass_result *out, struct error *err);

/* dead_nodes.c, for the passes that leave some behind. Also counts uses. */
void graph_remove_dead_nodes(struct graph *graph);
/* cse.c. Gives each output a tensor of its own, by copies that all read the original. */
int graph_separate_outputs(struct graph *graph, struct error *err);

/* Folding a shift or a scale of this size, or the inverse scale, changes more than last bits. */
#define LARGE_SHIFT 0x1p8F
#define LARGE_SCALE 0x1p16F

/* sensitivity.c. Sets that of each tensor, and sums_as_written. No formula may be fused yet. */
void graph_find_sensitivity(struct graph *graph);
/* padding.c. Moves a convolution's padding to a node of its own, unless its weights are finite. */
int graph_separate_padding(struct graph *graph, struct error *err);

/* layout.c */
bool tensor_is_row_major(const struct tensor *tensor);
/* The distance between the pixels of a channels-last image, or 0 if it has no such layout. */
int64_t pixel_pitch(const struct tensor *image);
/* Whether the node's kernel can reach its tensors where they now lie. */
bool node_fits_layout(const struct node *node, const struct pass_options *options);

/* memory.c: each buffer in the arena is followed by so many bytes that no kernel may touch. */
#define SLOT_GUARD_BYTES 64

/* verify.c and verify_memory.c. ERR_FAILED, since a failure is a fault in a pass. */
int graph_verify(const struct graph *graph, struct error *err);
/*
 * Follows the nodes through the arena, and proves that each reads only what has been written and
 * is still there. Without @has_addresses, each root counts as a buffer of its own.
 */
int graph_verify_memory(const struct graph *graph, bool has_addresses, struct error *err);
