#include "daemon/query/answer_cache.h"

#include <pthread.h>

#include "base/digest.h"

#define SETS 1536
#define WAYS 8
#define MAX_CREDIT 3
#define NOTE_BYTES 1008

struct note {
	uint64_t version;
	uint16_t question_length, answer_length;
	enum match match;
	char bytes[NOTE_BYTES];
};

/* Each recall earns a note credit, so questions that come once do not push out those that recur. */
struct set {
	uint32_t tags[WAYS];
	uint8_t credits[WAYS];
	uint8_t hand;
};

/* One block, since notes that came and went would pin pages all over the heap. */
struct answer_cache {
	pthread_mutex_t mutex;
	struct set sets[SETS];
	struct note notes[SETS][WAYS];
};

struct answer_cache *answer_cache_new(void)
{
	struct answer_cache *answers = calloc(1, sizeof(*answers));

	if (answers)
		pthread_mutex_init(&answers->mutex, NULL);
	return answers;
}

void answer_cache_free(struct answer_cache *answers)
{
	free(answers);
}

struct address {
	struct set *set;
	struct note *notes;
	uint32_t tag;
};

static struct address address_of(struct answer_cache *answers, const struct text *question)
{
	uint64_t hash = quick_hash(QUICK_HASH_START, question->data, question->length);
	size_t set = (hash >> 32) % SETS;

	return (struct address){ &answers->sets[set], answers->notes[set], (uint32_t)hash };
}

static int find_way(struct address at, const struct text *question)
{
	for (int way = 0; way < WAYS; way++)
		if (at.set->tags[way] == at.tag &&
		    at.notes[way].question_length == question->length &&
		    memcmp(at.notes[way].bytes, question->data, question->length) == 0)
			return way;
	return -1;
}

/* The hand takes credit from each note that it passes, and stops at one that has none. */
static int vacate_way(struct set *set)
{
	for (;;) {
		int way = set->hand++ % WAYS;

		if (set->credits[way] == 0)
			return way;
		set->credits[way]--;
	}
}

bool answer_cache_recall(struct answer_cache *answers, const struct text *question,
			 uint64_t version, struct text *answer, enum match *match)
{
	struct address at = address_of(answers, question);
	bool found;
	int way;

	if (question->failed)
		return false;
	pthread_mutex_lock(&answers->mutex);
	way = find_way(at, question);
	found = way >= 0 && at.notes[way].version == version;
	if (found) {
		const struct note *note = &at.notes[way];

		text_add_bytes(answer, note->bytes + note->question_length, note->answer_length);
		*match = note->match;
		at.set->credits[way] += at.set->credits[way] < MAX_CREDIT;
	}
	pthread_mutex_unlock(&answers->mutex);
	return found;
}

void answer_cache_note(struct answer_cache *answers, const struct text *question, uint64_t version,
		       const struct text *answer, enum match match)
{
	struct address at = address_of(answers, question);
	struct note *note;
	int way;

	if (question->failed || question->length + answer->length > NOTE_BYTES)
		return;
	pthread_mutex_lock(&answers->mutex);
	way = find_way(at, question);
	if (way < 0)
		way = vacate_way(at.set);
	at.set->tags[way] = at.tag;
	note = &at.notes[way];
	note->version = version;
	note->question_length = (uint16_t)question->length;
	note->answer_length = (uint16_t)answer->length;
	note->match = match;
	memcpy(mempcpy(note->bytes, question->data, question->length), answer->data,
	       answer->length);
	pthread_mutex_unlock(&answers->mutex);
}
