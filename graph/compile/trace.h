/*
 * All that a planned graph does at one combination of sizes, split in two: the numbers (sizes,
 * strides, addresses and scalars), and the outline, which is everything else. Two traces with one
 * outline differ only in their numbers, so one piece of code can run both.
 *
 * Each field that says "number" is a position in the trace's list of them.
 */
#pragma once

#include "graph/compile/weights.h"
#include "graph/exec/layers.h"
#include "graph/ops/kernel.h"

/* The operand through which a kernel gets the numbers that vary. */
#define OPEN_SIZES "open_sizes"

enum operand_place {
	IN_ARENA,
	IN_WEIGHTS,
	YET_TO_PACK, /* a task's constant weights, whose layout depends on its config */
	FAULT_FLAG,
	VARYING_NUMBERS,
};

struct traced_operand {
	const char *name; /* of a task's argument, or NULL */
	const struct dtype *type;
	enum operand_place place;
	size_t address; /* a number */
};

struct traced_step {
	const struct node *node;
	struct traced_operand *operands;
	size_t operand_count;
	size_t outline_end;

	/* For a generated kernel. The numerals in its macros are the numbers from the first on. */
	const char *body, *macros;
	size_t first_number;

	/* For a task: its workload's shape, and by name the numbers of that and of the layouts. */
	const struct task *task;
	json_t *shape, *numbers;
};

/* An input or an output. Its sizes are the numbers that follow its address. */
struct port {
	const char *name;
	const struct array *array;
	size_t address; /* a number */
};

/* Start from a zeroed one, and plan its graph. */
struct trace {
	struct graph graph;
	struct traced_step *steps;
	size_t step_count;
	struct port *ports; /* the inputs, and then the outputs */
	size_t port_count, input_count;

	struct text outline;
	int64_t *numbers;
	size_t number_count, number_capacity;
};

struct tracer {
	struct layers *layers; /* for its tasks */
	const struct runtime *runtime;
	struct weights *weights; /* which gets the constants that need no packing */
	size_t threads;
	bool keeps_one_body; /* for each generated kernel, which makes for fewer forms */
};

int trace_make(struct trace *trace, const struct tracer *tracer, struct error *err);
void trace_free(struct trace *trace);
DEFINE_CLEANUP(struct trace, trace_free)

/* The number of that name in a task's step. */
static inline size_t step_number(const struct traced_step *step, const char *name)
{
	return (size_t)json_integer_value(json_object_get(step->numbers, name));
}
