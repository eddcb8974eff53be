/*
 * An errand is a job that one member of a fleet has sent out for another to run. Every member keeps
 * a note of each, as JSON, so that any can take it over. The store counts its trials there, as
 * "tried" and "failed", and lists them in the job whose number is under "job", if that is here.
 */
#pragma once

#include "base/json.h"
#include "store/db/store.h"

struct key;

/* ERR_INPUT unless @name is 32 hexadecimal digits. */
int errand_check_name(const char *name, struct error *err);
/* An errand that is unknown has an empty note. */
int errand_get(struct txn *txn, const char *name, json_t **note);
/* Takes over @changes, which may be NULL from a failed allocation. "is_over" ends the count. */
int errand_update(struct txn *txn, const char *name, json_t *changes);

/* These are private to store/. */
int errand_key(const char *name, struct key *out, struct error *err);
/* 1 if it has a trial whose key starts as @config does, or else 0. */
int errand_has_counted(struct txn *txn, const char *name, const struct key *config);
/* Counts the trial with that key, unless the errand has one of its config already. */
int errand_count_trial(struct txn *txn, const char *name, const struct key *trial, bool has_failed);
