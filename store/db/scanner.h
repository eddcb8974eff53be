/* Reads JSON records with pyjson, where there are so many that jansson would be too slow. */
#pragma once

#include "base/pyjson.h"
#include "store/db/store.h"

/* A zeroed one is ready, and it can be used again and again. */
struct json_scanner {
	struct pyjson json;
	struct text copy; /* of the record, since pyjson needs a terminator */
};

void json_scanner_free(struct json_scanner *scanner);
/* The root is then scanner->json.nodes. @what names the record, if it is damaged. */
int json_scanner_read(struct json_scanner *scanner, struct txn *txn, const MDB_val *record,
		      const char *what);
