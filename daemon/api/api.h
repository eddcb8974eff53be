/* The routes. docs/openapi.json describes them. */
#pragma once

#include "daemon/http/http.h"
#include "formats/recordings/recording.h"
#include "store/db/store.h"

extern const struct route api_routes[];

/* A URL parameter that is true or false, and false if it is absent. */
int api_read_flag(const struct request *request, const char *name, bool *out, struct error *err);
/* What the URL says of an uploaded recording. */
struct recording_hints api_read_hints(const struct request *request);

/* api_best.c */
int api_get_best(struct request *request, struct error *err);
int api_post_best(struct request *request, struct error *err);
int api_explain(struct request *request, struct error *err);

/* api_records.c */
int api_import(struct request *request, struct error *err);
int api_list_packages(struct request *request, struct error *err);
int api_install_package(struct request *request, struct error *err);
int api_remove_package(struct request *request, struct error *err);

/* api_doctor.c */
int api_doctor(struct request *request, struct error *err);

/* api_export.c */
typedef int file_writer(struct store *store, const char *dir, int fd, void *context,
			struct error *err);
/*
 * The reply is written whole before it is sent, so that a slow client holds nothing of the store's.
 * If the store's disk is full, @write runs again for a file in another directory.
 */
int api_reply_with_file(struct request *request, file_writer *write, void *context,
			struct error *err);
int api_export(struct request *request, struct error *err);

/* api_upkeep.c */
int api_backup(struct request *request, struct error *err);
int api_check(struct request *request, struct error *err);
int api_prune(struct request *request, struct error *err);

/* api_metrics.c */
int api_metrics(struct request *request, struct error *err);

/* api_report.c */
int api_report(struct request *request, struct error *err);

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
