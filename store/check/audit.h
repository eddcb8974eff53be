/* What must hold for each entry of each table. */
#pragma once

#include "store/db/table.h"

struct audit {
	struct txn *txn;
	bool compares;		  /* an entry with the other tables, besides decoding it */
	const char *disagreement; /* what that found */
	struct json_scanner scanner;
};

void audit_free(struct audit *audit);
/* An entry that does not decode fails as it does for any reader, by fail_damaged(). */
int audit_entry(struct audit *audit, enum table table, const struct scan *entry);
