/* A backup is a store's data.mdb as one commit left it, without the free pages. */
#pragma once

#include "store/db/store.h"

/* Writes one to the regular file @fd. Queries and writers go on meanwhile. */
int backup_write(struct store *store, int fd, struct error *err);
