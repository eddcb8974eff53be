/* Recent answers, since builds ask the same again and again. It holds 13 MB at most. */
#pragma once

#include "core/answer.h"
#include "core/text.h"

struct memo;

/* NULL if memory ran out. */
struct memo *memo_new(void);
void memo_free(struct memo *memo);

/* @version must change whenever any answer might. Read it before working the answer out. */
bool memo_recall(struct memo *memo, const struct text *question, uint64_t version,
		 struct text *answer, enum match *match);
void memo_note(struct memo *memo, const struct text *question, uint64_t version,
	       const struct text *answer, enum match match);
