/*
 * The file of a compiled model's weights: blocks that kernels read where they lie, each only once.
 * It starts with a mark that has the hash of them all. The library knows that, and a checksum.
 */
#pragma once

#include "base/digest.h"
#include "base/hash_table.h"
#include "base/replacement.h"
#include "graph/ir/graph.h"

#define WEIGHTS_MARK_BYTES 64

/* Start from { .file.fd = -1 }. */
struct weights {
	struct replacement file;
	struct hash_table blocks; /* by the hash of their bytes, and by keys */
	struct text hashes;
	size_t bytes;
	char mark[WEIGHTS_MARK_BYTES];
	uint64_t checksum;
};

int weights_open(struct weights *weights, const char *path, struct error *err);
void weights_free(struct weights *weights);

/* Stands for a constant's elements in any graph, without reading those that lie in a file. */
struct digest constant_key(const struct graph *graph, const struct tensor *constant);
/* Where the block of that key is, or 0. */
size_t weights_find(const struct weights *weights, const struct digest *key);
int weights_add(struct weights *weights, const struct digest *key, const void *bytes, size_t count,
		size_t *address, struct error *err);
int weights_add_constant(struct weights *weights, const struct graph *graph,
			 const struct tensor *constant, size_t *address, struct error *err);
/* Writes the mark. The file is then ready to be committed. */
int weights_finish(struct weights *weights, struct error *err);
