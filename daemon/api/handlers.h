/* The handler of each row in routes.c. Private to daemon/api/. */
#pragma once

#include "daemon/http/request.h"

int api_get_best(struct request *request, struct error *err);
int api_post_best(struct request *request, struct error *err);
int api_explain(struct request *request, struct error *err);
int api_list_misses(struct request *request, struct error *err);
int api_clear_misses(struct request *request, struct error *err);
int api_submit_job(struct request *request, struct error *err);
int api_list_jobs(struct request *request, struct error *err);
int api_get_job(struct request *request, struct error *err);
int api_cancel_job(struct request *request, struct error *err);
int api_ask(struct request *request, struct error *err);
int api_tell(struct request *request, struct error *err);
int api_replay(struct request *request, struct error *err);
int api_import(struct request *request, struct error *err);
int api_export(struct request *request, struct error *err);
int api_report(struct request *request, struct error *err);
int api_list_packages(struct request *request, struct error *err);
int api_install_package(struct request *request, struct error *err);
int api_remove_package(struct request *request, struct error *err);
int api_backup(struct request *request, struct error *err);
int api_check(struct request *request, struct error *err);
int api_prune(struct request *request, struct error *err);
int api_list_tasks(struct request *request, struct error *err);
int api_get_task(struct request *request, struct error *err);
int api_get_devices(struct request *request, struct error *err);
int api_doctor(struct request *request, struct error *err);
int api_get_health(struct request *request, struct error *err);
int api_metrics(struct request *request, struct error *err);

struct recording_hints;
struct submission;

/* What the URL says of an uploaded recording. */
struct recording_hints api_read_hints(const struct request *request);
/* Queues a job that has been checked, and replies with its status. */
int api_queue_job(struct request *request, struct submission *submission, struct error *err);
