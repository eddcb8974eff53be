#include "store/db/scanner.h"

void json_scanner_free(struct json_scanner *scanner)
{
	pyjson_free(&scanner->json);
	text_free(&scanner->copy);
}

int json_scanner_read(struct json_scanner *scanner, struct txn *txn, const MDB_val *record,
		      const char *what)
{
	const char *text;
	int status;

	scanner->copy.length = 0;
	text_add_bytes(&scanner->copy, record->mv_data, record->mv_size);
	text = text_string(&scanner->copy);
	status = strlen(text) == record->mv_size ? pyjson_parse(&scanner->json, text, txn->err)
						 : ERR_INPUT;
	return status == ERR_INPUT ? fail_damaged(txn, what) : status;
}
