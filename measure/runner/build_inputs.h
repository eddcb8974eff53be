/* What a job's builds depend on outside its task. Confined workers look, so the daemon need not. */
#pragma once

#include "measure/runner/session.h"

/* Replies with the "version" of the job's compiler. */
int serve_compiler(struct session *session, json_t *request, json_t **reply, struct error *err);
/* Replies with the request's "dependencies" as they are now, and with what its "build" read. */
int serve_dependencies(struct session *session, json_t *request, json_t **reply, struct error *err);
