#include "store/db/walk.h"

/* Returns 1 with *@from moved on, if there is more. */
static int walk_some(struct store *store, const struct walk *walk, struct key *from,
		     struct error *err)
{
	autotxn txn = { 0 };
	autoscan scan = scan_of(&txn, walk->table, walk->prefix);
	int more, enough = 0;

	if (store_read(store, &txn, err) < 0)
		return failure(err);
	more = scan_seek(&scan, from);
	for (size_t i = 0; i < ENTRIES_PER_READ && more > 0 && !enough; i++) {
		enough = walk->visit(&scan, walk->context);
		more = enough < 0 ? failure(err) : scan_next(&scan);
	}
	if (more > 0)
		*from = key_copy(&scan.key);
	return more;
}

int walk_table(struct store *store, const struct walk *walk, const struct cancel_token *cancel,
	       struct error *err)
{
	struct key from = walk->prefix ? *walk->prefix : key_of("", 0);
	int more;

	while ((more = walk_some(store, walk, &from, err)) > 0)
		if (cancel_check(cancel, err) < 0)
			return failure(err);
	return more;
}
