#include "daemon/memo.h"

#include <pthread.h>

#include "core/digest.h"

#define SLOTS 16384
#define LARGEST_NOTE 1000

struct note {
	uint64_t version;
	uint16_t question_length, answer_length;
	enum match match;
	char bytes[];
};

struct memo {
	pthread_mutex_t mutex;
	struct note *slots[SLOTS];
};

struct memo *memo_new(void)
{
	struct memo *memo = calloc(1, sizeof(*memo));

	if (memo)
		pthread_mutex_init(&memo->mutex, NULL);
	return memo;
}

void memo_free(struct memo *memo)
{
	for (size_t i = 0; memo && i < SLOTS; i++)
		free(memo->slots[i]);
	free(memo);
}

static struct note **slot_of(struct memo *memo, const struct text *question)
{
	return &memo->slots[(quick_hash(QUICK_HASH_START, question->data, question->length) >> 32) %
			    SLOTS];
}

bool memo_recall(struct memo *memo, const struct text *question, uint64_t version,
		 struct text *answer, enum match *match)
{
	struct note **slot = slot_of(memo, question), *note;
	bool found;

	pthread_mutex_lock(&memo->mutex);
	note = *slot;
	found = note && note->version == version && note->question_length == question->length &&
		!question->failed && memcmp(note->bytes, question->data, question->length) == 0;
	if (found) {
		text_add_bytes(answer, note->bytes + note->question_length, note->answer_length);
		*match = note->match;
	}
	pthread_mutex_unlock(&memo->mutex);
	return found;
}

void memo_note(struct memo *memo, const struct text *question, uint64_t version,
	       const struct text *answer, enum match match)
{
	size_t size = sizeof(struct note) + question->length + answer->length;
	struct note *note = size <= LARGEST_NOTE && !question->failed ? malloc(size) : NULL;
	struct note **slot = slot_of(memo, question), *old;

	if (!note)
		return;
	*note = (struct note){ version, (uint16_t)question->length, (uint16_t)answer->length,
			       match };
	memcpy(mempcpy(note->bytes, question->data, question->length), answer->data,
	       answer->length);
	pthread_mutex_lock(&memo->mutex);
	old = *slot;
	*slot = note;
	pthread_mutex_unlock(&memo->mutex);
	free(old);
}
