/* Watches a file as it arrives, so that an endless one is refused before it fills the disk. */
#pragma once

#include "base/error.h"

struct upload_check;

/* Start from NULL. ERR_TOO_LARGE once no import could take a file that starts so. */
int upload_check_piece(struct upload_check **check, const void *piece, size_t size,
		       struct error *err);
void upload_check_free(struct upload_check *check);
