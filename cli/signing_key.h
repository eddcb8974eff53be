/* The secret key of `autotune pack`, in minisign's format. It never reaches the daemon. */
#pragma once

#include "protocol/minisign.h"

/* Writes a new key to @path, which must not exist, and its public half to @path.pub. */
int signing_key_create(const char *path, struct error *err);
/* Takes a password from AUTOTUNE_KEY_PASSWORD, or else from the terminal. */
int signing_key_load(const char *path, struct secret_key *out, struct error *err);
