/*
 * Reads an LMDB file without LMDB, which trusts its pages and crashes on a bad one. A file that
 * passes here is safe to hand to it.
 *
 * Faults go to the findings. An error means that the file could not be examined.
 */
#pragma once

#include <lmdb.h>

#include "store/db/findings.h"

/* As version 1 of LMDB's format describes a B+ tree. */
struct tree {
	uint32_t page_size; /* in the free list's only */
	uint16_t flags, depth;
	size_t branch_pages, leaf_pages, overflow_pages, entries, root;
};

struct pages {
	int fd;
	size_t size;	      /* of one */
	size_t count;	      /* of those in use or free */
	size_t count_in_file; /* which may end before the last free ones */
	struct tree free_list;
	struct tree catalog; /* from each table's name to its tree */
	bool *is_claimed;
	struct findings *findings;
	struct error *err;
};

typedef void entry_visitor(const MDB_val *key, const MDB_val *value, void *context);

/* Reads the meta pages, so no commit may be under way. 1 if they are sound, else 0. */
int pages_open(struct pages *pages, int fd, struct findings *findings, struct error *err);
void pages_close(struct pages *pages);
/* Goes through a tree, once at most. @visit may be NULL. */
int pages_walk(struct pages *pages, const struct tree *tree, const char *name, entry_visitor *visit,
	       void *context);
/* After every tree: each page that none of them has must be on the free list, and no other. */
int pages_account(struct pages *pages);
