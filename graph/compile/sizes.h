/* The sizes that a compiled model leaves open, and the ranges among the words of --shape. */
#pragma once

#include "graph/ir/graph.h"

#define MAX_OPEN_SIZES 8
/* The model is planned at each one. */
#define MAX_COMBINATIONS 65536

struct open_size {
	char *name;
	int64_t least, most;
	size_t input, axis; /* the first that has it. Only inputs that a caller gives count */
	size_t start, end;  /* of its range in the words */
};

/* Start from a zeroed one. */
struct open_sizes {
	char *words;
	struct open_size items[MAX_OPEN_SIZES];
	size_t count, combinations;
};

/* Finds each A..B in @words. */
int open_sizes_parse(struct open_sizes *sizes, const char *words, struct error *err);
void open_sizes_free(struct open_sizes *sizes);
/* The last size changes fastest. */
void open_sizes_at(const struct open_sizes *sizes, size_t combination, int64_t *values);
/* A new string: the words, with @values in place of the ranges. */
char *open_sizes_spell(const struct open_sizes *sizes, const int64_t *values);
/* Such as "batch=1, seq=37". */
void text_add_open_sizes(struct text *text, const struct open_sizes *sizes, const int64_t *values);

/* Finds a size's name and place from two graphs whose inputs differ only by it. */
void open_size_locate(struct open_size *size, const struct graph *a, const struct graph *b);
/* Into the order in which the inputs name them. */
void open_sizes_sort(struct open_sizes *sizes);
