/* Entries from the members of a fleet: checked first, so that applying them cannot be refused. */
#pragma once

#include "base/json.h"
#include "store/db/store.h"

struct entries;

/*
 * @list has entries from sharing_next(). One may leave out its "series" if the one before has the
 * same. ERR_INPUT says what is wrong.
 */
int entries_read(json_t *list, struct entries **out, struct error *err);
void entries_free(struct entries *entries);

/* Adds to *@trials the count of those that the store did not have. */
int entries_apply(struct txn *txn, const struct entries *entries, uint64_t *trials);
