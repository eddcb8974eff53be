/* Recent answers, since builds ask the same again and again. It holds 13 MB at most. */
#pragma once

#include "base/text.h"
#include "protocol/answer.h"

struct answer_cache;

/* NULL if memory ran out. */
struct answer_cache *answer_cache_new(void);
void answer_cache_free(struct answer_cache *answers);

/* @version must change whenever any answer might. Read it before working the answer out. */
bool answer_cache_recall(struct answer_cache *answers, const struct text *question,
			 uint64_t version, struct text *answer, enum match *match);
void answer_cache_note(struct answer_cache *answers, const struct text *question, uint64_t version,
		       const struct text *answer, enum match match);
