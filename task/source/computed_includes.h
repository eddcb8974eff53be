/*
 * Finds the headers that an #include through a macro may name. A preprocessor would answer for one
 * config and one compiler's own macros. This answers for all at once, with no compiler: such a name
 * can only be put together from the words in the macros that the #include leads to, so it lists
 * the files whose names can be. That may be too many, and is never too few.
 */
#pragma once

#include "base/json.h"

struct computed_includes {
	json_t *bodies; /* from a macro's name to the texts of all its definitions */
	json_t *words;	/* that a header's name may be made of */
	bool pastes;	/* so that macros' names may be made of them too */
	bool has_any_number, has_any_stem;
	bool may_be_absolute;
	size_t climbs; /* the most "../" in a row */
};

void computed_includes_free(struct computed_includes *includes);
#define autocomputed CLEANUP(computed_includes_free) struct computed_includes

/* Takes in the macros of a task's parameters, dimensions and options. Start from a zeroed one. */
int computed_includes_init(struct computed_includes *includes, json_t *definition,
			   struct error *err);
/* Takes in each #define of @text, and each #include that has no plain name. 1 if there is one. */
int computed_includes_read(struct computed_includes *includes, const char *text, struct error *err);
/* Puts each file that may be meant in @found, from its name to its path, unless the name is there.
 */
int computed_includes_find(struct computed_includes *includes, const char *dir, json_t *found,
			   struct error *err);
