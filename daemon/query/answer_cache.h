/*
 * Recent answers as they were sent, since builds ask the same again and again. Unlike a hash_table
 * it has a fixed size, of 13 MB, and evicts; a hit allocates nothing.
 */
#pragma once

#include "protocol/answer.h"

struct answer_cache;

struct answer_cache *answer_cache_new(void);
void answer_cache_free(struct answer_cache *cache);

/* @version must change whenever any answer might. Read it before working the answer out. */
bool answer_cache_get(struct answer_cache *cache, const struct text *key, uint64_t version,
		      struct text *answer, enum match *match);
void answer_cache_put(struct answer_cache *cache, const struct text *key, uint64_t version,
		      const struct text *answer, enum match match);
