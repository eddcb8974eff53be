#include "daemon/memo.h"

#include <pthread.h>

#include "core/digest.h"

#define SLOTS 16384
#define NOTE_BYTES 1008

struct note {
	uint64_t version;
	uint16_t question_length, answer_length;
	enum match match;
	char bytes[NOTE_BYTES];
};

/* One block, since notes that came and went would pin pages all over the heap. */
struct memo {
	pthread_mutex_t mutex;
	struct note slots[SLOTS];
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
	free(memo);
}

static struct note *slot_of(struct memo *memo, const struct text *question)
{
	return &memo->slots[(quick_hash(QUICK_HASH_START, question->data, question->length) >> 32) %
			    SLOTS];
}

bool memo_recall(struct memo *memo, const struct text *question, uint64_t version,
		 struct text *answer, enum match *match)
{
	const struct note *note = slot_of(memo, question);
	bool found;

	pthread_mutex_lock(&memo->mutex);
	found = note->version == version && note->question_length == question->length &&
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
	struct note *note = slot_of(memo, question);

	if (question->failed || question->length + answer->length > NOTE_BYTES)
		return;
	pthread_mutex_lock(&memo->mutex);
	note->version = version;
	note->question_length = (uint16_t)question->length;
	note->answer_length = (uint16_t)answer->length;
	note->match = match;
	memcpy(mempcpy(note->bytes, question->data, question->length), answer->data,
	       answer->length);
	pthread_mutex_unlock(&memo->mutex);
}
