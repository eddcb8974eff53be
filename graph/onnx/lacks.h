/* What a model needs and we do not have, noted on its nodes and then gathered into one list. */
#pragma once

#include "graph/ir/graph.h"

enum lack_kind {
	LACK_OPSET,
	LACK_OPERATOR,
	LACK_ATTRIBUTE,
	LACK_TYPE,
	LACK_USE,   /* this use of an operator, which the inputs that are given can decide */
	NODE_FAULT, /* no lack of ours: the node is wrong */
};

struct lack {
	struct lack *next;
	enum lack_kind kind;
	const char *name; /* of the opset, operator, attribute or type */
	const char *what; /* for people */
	const char *user; /* the first node or value that has it */
	size_t count;	  /* of those, in the graph's list of all that is missing */
};

/* @user is borrowed. */
void lack_add(struct graph *graph, struct lack **list, const char *user, enum lack_kind kind,
	      const char *name, const char *format, ...) PRINTF_LIKE(6, 7);
/* These two add one only if we lack ONNX's type @code, or so many axes. They return whether. */
bool lack_of_type(struct graph *graph, struct lack **list, const char *user, int64_t code);
bool lack_of_rank(struct graph *graph, struct lack **list, const char *user, size_t rank);
void lack_of_containers(struct graph *graph, struct lack **list, const char *user);

/* Sets the graph's list of all that is missing, from its own lacks and those of its nodes. */
void lacks_gather(struct graph *graph);
/* A line for each, after a newline. */
void text_add_lacks(struct text *text, const struct lack *missing);
