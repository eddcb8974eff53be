/* The handlers that have no header of their own yet. */
#pragma once

#include "daemon/api/records.h"
#include "daemon/http/http.h"
#include "store/store.h"

extern const struct route api_routes[];

#define api_read_flag request_flag

/* api_leases.c */
int api_ask(struct request *request, struct error *err);
int api_tell(struct request *request, struct error *err);

/* api_replays.c */
int api_replay(struct request *request, struct error *err);

/* api_jobs.c */
struct job_spec;
/* Takes over @details, the job's first status, which may be NULL from a failed allocation. */
int api_submit_spec(struct request *request, const struct job_spec *order, json_t *details,
		    struct error *err);
int api_submit_job(struct request *request, struct error *err);
int api_list_jobs(struct request *request, struct error *err);
int api_get_job(struct request *request, struct error *err);
int api_cancel_job(struct request *request, struct error *err);
