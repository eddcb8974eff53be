/* Replying with a file. */
#pragma once

#include "daemon/http/request.h"

typedef int file_writer(struct store *store, const char *dir, int fd, void *context,
			struct error *err);
/*
 * The reply is written whole before it is sent, so that a slow client holds nothing of the store's.
 * If the store's disk is full, @write runs again for a file in another directory.
 */
int reply_with_file(struct request *request, file_writer *write, void *context, struct error *err);
