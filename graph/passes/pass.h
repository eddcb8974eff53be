/* What a pass is, and the steps that several passes share. */
#pragma once

#include "graph/ops/op.h"

struct pass_options {
	unsigned disabled; /* a bit for each pass */
	bool is_host;	   /* it has all the built-in tasks, and they take the middle of a buffer */
	size_t alignment;  /* of a buffer in the arena */
	bool allows_gaps;  /* the model will not run, so what we lack may be left out */
	bool has_bfloat16; /* the CPU multiplies those */
	bool wants_bfloat16; /* in a model of float32, too */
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
	bool adds_constants; /* or nodes that depend on nothing else, so those are folded again */
};

extern const struct pass shapes_pass, constants_pass, dead_nodes_pass, cse_pass, quantised_pass,
	scales_pass, layer_norm_pass, activations_pass, attention_pass, epilogues_pass,
	bfloat16_pass, elementwise_pass, layout_pass, concat_pass, memory_pass;

/* dead_nodes.c, for the passes that leave some behind. Also counts uses. */
void graph_remove_dead_nodes(struct graph *graph);
/* cse.c. Gives each output a tensor of its own, by copies that all read the original. */
void graph_separate_outputs(struct graph *graph);

/* Folding a shift or a scale of this size, or the inverse scale, changes more than last bits. */
#define LARGE_SHIFT 0x1p8F
#define LARGE_SCALE 0x1p16F

/* sensitivity.c. Sets that of each tensor, and sums_as_written. No formula may be fused yet. */
void graph_find_sensitivity(struct graph *graph);

/* layout.c. Whether the node's kernel can reach its tensors where they now lie. */
bool node_fits_layout(const struct node *node, const struct pass_options *options);
