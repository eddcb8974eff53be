/* The stages of one request, as the server calls them: admit, take the body, handle, free. */
#pragma once

#include "daemon/http/request.h"

#define MAX_HEADER_BYTES ((size_t)16 << 10)

/* All that can be decided before the body, so that a refused one is never kept. */
int request_admit(struct request *request, const struct route *routes, const char *method,
		  const char *path, struct error *err);
int request_take_piece(struct request *request, const char *piece, size_t size, struct error *err);
/* Leaves a reply in @request, if only an error. */
void request_handle(struct request *request);
void request_free(struct request *request);
