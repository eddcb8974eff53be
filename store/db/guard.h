/*
 * The last defence, against damage that comes after a store was checked. If a thread crashes while
 * it reads one, the seal is broken and the process exits with a message. Private to store/.
 */
#pragma once

#include "store/db/store.h"

void guard_install(MDB_env *env);
/* The store that this thread is reading from now on, or NULL. */
void guard_watch(struct store *store);
