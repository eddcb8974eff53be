/* Watches a file of records as it arrives, so that an endless one is refused before it is stored.
 */
#pragma once

#include "base/error.h"

#define MAX_RECORDING_MEBIBYTES 512

struct upload_check;

/* Start from NULL. ERR_TOO_LARGE once no import could take a file that starts so. */
int upload_check_piece(struct upload_check **check, const void *piece, size_t size,
		       struct error *err);
void upload_check_free(struct upload_check *check);

/* ERR_TOO_LARGE if @compressed bytes gave more than any real file does. */
int check_expansion(uint64_t bytes, uint64_t compressed, struct error *err);
