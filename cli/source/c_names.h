/*
 * New names for what C and C++ sources declare: a prefix for those that the linker sees, and others
 * for those that would clash in one file. Each table here is an object from name to name.
 */
#pragma once

#include "base/json.h"
#include "cli/source/outline.h"

/* One source of a variant. */
struct c_unit {
	struct outline outline;
	bool is_cxx;
	size_t number;		  /* of its own in the file */
	json_t *renames;	  /* owned, as are the next two */
	json_t *symbols;	  /* for those of the new names that the linker must not see */
	json_t *displaced;	  /* the old names that are also new ones */
	json_t *repeated_headers; /* owned; may be NULL */
};

/* The sources of one variant, and what was printed before them. */
struct c_naming {
	struct c_unit *units;
	size_t count;
	const char *prefix;
	bool links_libraries;
	json_t *exports; /* in all of the variant's languages */
	json_t *taken;	 /* the names that the file has declared so far, each with a hash */
};

void c_unit_free(struct c_unit *unit);

void c_naming_add_exports(const struct c_naming *naming);
/* Fills in each unit's tables. With @share_file, its names are then taken. */
int c_naming_rename(const struct c_naming *naming, bool share_file, struct error *err);

/* Adds @code with the new names in force. */
void text_add_renamed(struct text *text, const struct c_unit *unit, const char *code);
/* Undoes the unit's macros. C++ units share their headers, so theirs go only @with_headers. */
void text_add_unit_end(struct text *text, const struct c_unit *unit, bool with_headers);

/* Of the statement's tokens, with each name in @originals changed back. That may be NULL. */
uint64_t statement_hash(const struct outline *outline, const struct declaration *item,
			const json_t *originals);
