#include "store/records/journal.h"

#include <sodium.h>

#include "store/records/trials.h"

/* An entry's first byte has its origin above its kind. */
#define KIND_BITS 6
#define KIND_MASK ((1 << KIND_BITS) - 1)
#define MEMBER_FLAG "tag"

/* Those that order records outside a fleet. */
static const char *const counters[] = { "trial", "playoff", "stamp" };

const char *const entry_kind_names[ENTRY_KIND_COUNT] = { "opening", "trial",	  "playoff",
							 "task",    "withdrawal", "verdict" };

int journal_is_on(struct txn *txn)
{
	uint64_t flag;

	return counter_get(txn, MEMBER_FLAG, &flag) < 0 ? failure(txn->err) : flag != 0;
}

int journal_set_on(struct txn *txn, bool is_on)
{
	return counter_set(txn, MEMBER_FLAG, is_on);
}

int journal_advance_clock(struct txn *txn, uint64_t number)
{
	uint64_t present;

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		if (counter_get(txn, counters[i], &present) < 0 ||
		    (present < number && counter_set(txn, counters[i], number) < 0))
			return failure(txn->err);
	return 0;
}

int journal_put(struct txn *txn, uint64_t number, enum entry_kind kind, enum entry_origin origin,
		const struct key *subject)
{
	const uint8_t head = (uint8_t)(origin << KIND_BITS | kind);
	struct key key = key_of_number(number), value = key_of(&head, 1);

	key_add(&value, subject->bytes, subject->length);
	return table_put(txn, TABLE_JOURNAL, &key, value.bytes, value.length);
}

int journal_add(struct txn *txn, enum entry_kind kind, const struct key *subject, uint64_t *number)
{
	uint64_t highest = 0, present;

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		if (counter_get(txn, counters[i], &present) < 0)
			return failure(txn->err);
		highest = MAX(highest, present);
	}
	*number = ((highest >> TAG_BITS) + 1) << TAG_BITS | randombytes_uniform(1 << TAG_BITS);
	return journal_advance_clock(txn, *number) < 0
		       ? failure(txn->err)
		       : journal_put(txn, *number, kind, ORIGIN_OWN, subject);
}

enum entry_origin journal_origin(const MDB_val *entry)
{
	return entry->mv_size > 0 ? *(const uint8_t *)entry->mv_data >> KIND_BITS : ORIGIN_OWN;
}

int journal_decode(const struct scan *entry, enum entry_kind *kind, struct key *subject)
{
	static const size_t lengths[ENTRY_KIND_COUNT] = {
		[ENTRY_OPENING] = sizeof(struct digest),
		[ENTRY_TRIAL] = TRIAL_NUMBER_OFFSET,
		[ENTRY_PLAYOFF] = sizeof(struct digest),
		[ENTRY_WITHDRAWAL] = sizeof(struct digest),
	};
	const uint8_t *bytes = entry->value.mv_data;
	size_t length = entry->value.mv_size - 1;

	if (entry->key.mv_size != sizeof(uint64_t) || length >= sizeof(subject->bytes) ||
	    (*bytes & KIND_MASK) >= ENTRY_KIND_COUNT ||
	    journal_origin(&entry->value) > ORIGIN_MISSING)
		return fail_damaged(entry->txn, "the journal");
	*kind = *bytes & KIND_MASK;
	if (lengths[*kind] && length != lengths[*kind])
		return fail_damaged(entry->txn, "the journal");
	*subject = key_of(bytes + 1, length);
	return 0;
}
