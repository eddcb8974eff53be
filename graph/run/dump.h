/* Tensors as npy files in a directory, named after themselves. */
#pragma once

#include "base/json.h"
#include "graph/ir/array.h"

/* Set the directory, and leave the rest zero. */
struct dump {
	const char *dir;
	json_t *taken;
};

void dump_free(struct dump *dump);
#define autodump CLEANUP(dump_free) struct dump

/* A new string. Odd characters become underscores, and a name that is taken gets a number. */
int dump_next_path(struct dump *dump, const char *name, char **out, struct error *err);
/* Does nothing if there is no directory. */
int dump_array(struct dump *dump, const char *name, const struct array *array, struct error *err);
