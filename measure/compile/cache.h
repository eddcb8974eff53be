/*
 * What compilers have made for this job, in its scratch directory. An entry is a directory that is
 * named after all that went into it, so the job's builders share it.
 */
#pragma once

#include "base/digest.h"

struct cache_entry {
	char dir[48];
	int lock;
	bool is_done; /* or else the caller is the one to fill it */
};

#define CACHE_ENTRY_INIT   \
	{                  \
		.lock = -1 \
	}

/* Waits while another builder fills the entry. */
int cache_open(const struct text *key, struct cache_entry *entry, struct error *err);
int cache_mark_done(struct cache_entry *entry, struct error *err);
/* Lets other builders in. The files stay. */
void cache_close(struct cache_entry *entry);
#define autoentry CLEANUP(cache_close) struct cache_entry

int cache_write(const struct cache_entry *entry, const char *name, const struct text *content,
		struct error *err);
/* Appends the file's bytes, if there is one. */
void cache_read(const char *dir, const char *name, struct text *out);
