/* The routes under /v1/jobs. */
#pragma once

#include "daemon/http/request.h"
#include "daemon/jobs/submission.h"

int api_submit_job(struct request *request, struct error *err);
int api_list_jobs(struct request *request, struct error *err);
int api_get_job(struct request *request, struct error *err);
int api_cancel_job(struct request *request, struct error *err);

/* Queues a job that has been checked, and replies with its status. */
int api_queue_job(struct request *request, struct submission *submission, struct error *err);
