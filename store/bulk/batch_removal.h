/* Deletes batches, in many short commits. */
#pragma once

#include "base/cancel.h"
#include "store/db/store.h"

/* ERR_NOT_FOUND if there is none. Nothing but that package's records goes. */
int package_remove(struct store *store, const char *name, const struct cancel_token *cancel,
		   struct error *err);

/* One import or removal runs at a time, across processes. Closing the descriptor unlocks. */
int batches_lock(struct store *store, const struct cancel_token *cancel, int *fd,
		 struct error *err);
/* Under that lock only: deletes the batches that are not live, such as those of killed imports. */
int batches_sweep(struct store *store, const struct cancel_token *cancel, struct error *err);
