/* What a job's builds depend on outside its task. Confined workers look, so the daemon need not. */
#pragma once

#include "measure/runner/session.h"

/* Gives the request's list as the files are now, and with those that its build read. */
int build_inputs_update(const struct session *session, const struct dependencies_request *request,
			json_t **out, struct error *err);
