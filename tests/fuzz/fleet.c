/* What the members of a fleet send each other: announcements, jobs and the log's messages. */
#include "base/directory.h"
#include "base/file.h"
#include "daemon/fleet/message.h"
#include "store/check/audit.h"
#include "store/store.h"
#include "tests/fuzz/fuzz.h"

static void audit_table(struct txn *txn, enum table table)
{
	CLEANUP(audit_free) struct audit audit = { .txn = txn, .compares = true };
	autoscan scan = scan_of(txn, table, NULL);

	while (scan_next(&scan) > 0) {
		must(audit_entry(&audit, table, &scan) >= 0);
		if (audit.disagreement)
			fuzz_fail(__FILE__, __LINE__, audit.disagreement);
	}
}

/* A member could never read past a message that it had accepted and could not apply. */
static int apply_twice(struct txn *txn, void *entries)
{
	uint64_t first = 0, second = 0;

	must(entries_apply(txn, entries, &first) == 0);
	must(entries_apply(txn, entries, &second) == 0 && second == 0);
	for (enum table table = 0; table < TABLE_COUNT; table++)
		audit_table(txn, table);
	return fail(txn->err, ERR_STOPPED, "the store stays empty for the next input");
}

static bool try_log_message(const struct text *input)
{
	CLEANUP(log_message_free) struct log_message message = { 0 };
	static struct store *store;

	if (!accepted(log_message_read(text_string(input), input->length, &message, &fuzz_error)))
		return false;
	if (!store) {
		directory_remove("fuzzed-member");
		must(accepted(store_open("fuzzed-member", &store, &fuzz_error)));
	}
	must(store_write(store, apply_twice, message.entries, &fuzz_error) == ERR_STOPPED);
	return true;
}

bool fuzz_fleet(const struct text *input)
{
	CLEANUP(announcement_free) struct announcement announcement = { 0 };
	CLEANUP(offer_free) struct offer offer = { 0 };

	if (accepted(announcement_read(text_string(input), input->length, &announcement,
				       &fuzz_error))) {
		must(is_plain_word(announcement.member) &&
		     !has_control_character(announcement.host));
		return true;
	}
	/* Its id becomes a part of a subject. */
	if (accepted(offer_read(text_string(input), input->length, &offer, &fuzz_error))) {
		must(strlen(offer.job_id) == strspn(offer.job_id, "0123456789abcdef"));
		return true;
	}
	return try_log_message(input);
}
