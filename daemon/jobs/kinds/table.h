/* The table of the kinds of job. */
#pragma once

#include "daemon/jobs/kinds/kind.h"

/* The first kind that a request's "kind" names. */
int job_kind_of_request(const json_t *request, const struct job_kind **out, struct error *err);
/* NULL if no kind of that name has a job with that method. */
const struct job_kind *job_kind_find(const char *name, enum method method);
