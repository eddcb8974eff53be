/* The kernels that a model needs, and the compiling of those that the cache lacks. */
#pragma once

#include "base/digest.h"
#include "graph/exec/runtime.h"

struct binary {
	struct build build; /* its source is kept only if it has yet to be built */
	const char *user;   /* the first node that needs it, for messages */
	struct digest key;  /* of all that goes into it, but for the compiler */
	char *path;	    /* NULL until it is built */
};

/* A zeroed list is empty. */
struct binaries {
	struct binary *items;
	size_t count, capacity;
};

void binaries_free(struct binaries *binaries);
/* Gives its index in the list, where it may be already. Its calls and options must outlive that. */
size_t binaries_add(struct binaries *binaries, const struct runtime *runtime,
		    const struct build *build, const char *user);
/* Builds those that the cache lacks. */
int binaries_build(struct binaries *binaries, struct runtime *runtime, struct context *context,
		   struct error *err);
