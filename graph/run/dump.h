/* Tensors as npy files in a directory, named after themselves. */
#pragma once

#include "base/hash_table.h"
#include "graph/ir/array.h"

struct dump {
	const char *dir;
	struct hash_table taken;
};

struct dump dump_in(const char *dir);
void dump_free(struct dump *dump);
#define autodump CLEANUP(dump_free) struct dump

/* A new string. Odd characters become underscores, and a name that is taken gets a number. */
char *dump_next_path(struct dump *dump, const char *name);
/* Does nothing if there is no directory. */
int dump_array(struct dump *dump, const char *name, const struct array *array, struct error *err);
