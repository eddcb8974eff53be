/*
 * Tells when a header need not be put into a source again, since its guard is surely defined by
 * then. Without this, a project's headers would repeat each other many thousands of times.
 */
#pragma once

#include "base/digest.h"
#include "base/json.h"

/* Start from a zeroed one. */
struct guards {
	json_t *included; /* from a header's digest to the branch that it went into */
	json_t *headers;  /* from a guard's name to that digest */
	json_t *branches; /* the numbers of those #if branches that are open, outermost first */
	json_int_t branch_count;
};

void guards_free(struct guards *guards);

/* A new string: the macro under whose #ifndef all of @text is, or "" for #pragma once; or NULL. */
char *guard_of(const char *text);
bool guards_have_included(const struct guards *guards, const struct digest *header);
int guards_note_header(struct guards *guards, const struct digest *header, const char *guard,
		       struct error *err);
/* For every line that is in no comment, but for the #ifndef and #endif of a guard. */
int guards_note_line(struct guards *guards, const char *line, struct error *err);
