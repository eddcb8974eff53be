/* What the store, the daemon and `autotune pack` agree on about packages. */
#pragma once

#include "base/json.h"

#define INDEX_FILE "index.json"
#define INDEX_SIGNATURE_FILE INDEX_FILE ".minisig"
#define INDEX_FORMAT 1
/* The "repository" of a package that was installed by hand. */
#define FROM_A_FILE "file"

/* Both become parts of file names and URLs. */
int package_check_name(const char *name, const char *version, struct error *err);
/* By their numbers, part by part: 0.9 is before 0.10. */
int version_compare(const char *a, const char *b);
/*
 * Of two packages of one name, each with "version", "sha256" and "repository": 1 if @offered
 * should replace @installed, 0 if it is the same, or ERR_INPUT if it must not.
 */
int package_compare(const json_t *installed, const json_t *offered, struct error *err);
