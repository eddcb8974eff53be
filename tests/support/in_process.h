/* A worker's session inside the test's own process, so that a test can watch its back end. */
#pragma once

#include "measure/runner/session.h"
#include "protocol/race.h"
#include "tests/support/harness.h"

/* The first device of @backend, as JSON. */
json_t *first_device(const char *backend);
/* @settings may replace "role", "cache", "compiler" and "shape". */
struct session *open_session(const struct task *task, json_t *device, const char *settings);
/* Returns the build's path. */
const char *build_config(struct session *session, const struct config *config);
/* Builds the candidates and races them, with no fork. */
struct race_result *race_here(struct session *session, struct race race);
/* Serves a request as a worker would. *@devices, if wanted, gets the list from a "describe". */
int serve_here(struct session *session, const json_t *message, json_t **devices);
