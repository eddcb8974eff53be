/* The routes under /v1/jobs. */
#pragma once

#include "daemon/http/http.h"

struct job_plan;

int api_submit_job(struct request *request, struct error *err);
int api_list_jobs(struct request *request, struct error *err);
int api_get_job(struct request *request, struct error *err);
int api_cancel_job(struct request *request, struct error *err);

/* Takes over @details, the job's first status. */
int api_submit_plan(struct request *request, const struct job_plan *plan, json_t *details,
		    struct error *err);
