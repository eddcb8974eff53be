/*
 * Catches damage that comes after a store was checked. If a thread crashes while it reads one, the
 * seal is broken and the process exits with a message.
 */
#pragma once

#include <lmdb.h>

#include "store/db/seal.h"

void guard_install(MDB_env *env);
/* The seal of the store that this thread is reading from now on, or NULL. */
void guard_watch(struct seal *seal);
