/* The variants that serve a range or several machines, and the C code that picks one of them. */
#pragma once

#include "cli/source/instruction_set.h"
#include "cli/source/variant.h"
#include "expr/to_c.h"
#include "protocol/regions.h"

/* The answer for one machine. */
struct machine_answer {
	const char *target;	       /* NULL for this host */
	const struct regions *regions; /* NULL if @config serves all sizes */
	json_t *config;
};

/* It owns nothing. */
struct selection_request {
	const struct shape *shape;
	const struct range *range; /* may have no axis */
	const struct machine_answer *answers;
	size_t answer_count;
	const char *prefix, *compiler; /* as in struct variant */
};

struct selected_variant {
	struct variant variant;
	struct shape shape;		   /* one at which it serves */
	const struct instruction_set *set; /* NULL if there is one machine */
	struct value slots[SLOT_COUNT];
	bool always_fits;
};

/* Start from a zeroed one. */
struct selection {
	const struct selection_request *request;
	struct selected_variant **variants;
	size_t count, capacity;
	char *name; /* that the dispatcher's functions start with, prefix included */

	/* Sizes that the source takes at run time, as variables of type long long. */
	const char *unknown[SLOT_COUNT];
	/* Of a function with a variable for each axis, and of a call to it. Empty for no axis. */
	struct text parameters, operands;
	/* Defines "static int NAME_pick(parameters)", which numbers the variants from 1; 0 is none.
	 */
	struct text code;

	struct arena arena;
	json_t *held;
};

int selection_make(const struct selection_request *request, struct selection *out,
		   struct error *err);
void selection_free(struct selection *selection);
#define autoselection CLEANUP(selection_free) struct selection

static inline struct c_scope selection_scope(const struct selection *selection, size_t variant)
{
	return (struct c_scope){ selection->variants[variant]->slots, selection->unknown };
}
