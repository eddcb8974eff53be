#include "store/records/privacy.h"

#include "store/records/index.h"
#include "store/records/jobs.h"

#define WITHHELD "only its owner and admins may see why"

/* A list of what is open, so that a new field is private until someone has thought about it. */
static const char *const open_fields[] = {
	"id",
	"kind",
	"state",
	"owner",
	TASK_OWNER_FIELD,
	"created",
	"elapsed",
	"priority",
	"task",
	"backend",
	"shape",
	"device",
	"method",
	"goal",
	"strategy",
	"seed",
	"cache",
	"limits",
	"workspace_limit",
	"reproducible",
	"operations",
	"space_size",
	"setup",
	"tried",
	"failed",
	"reused",
	"trials",
	"leader",
	"best",
	"result",
	"error",
	"cancel_requested",
	"unconfined",
	"fleet",
	"host",
	"lost_hosts",
};

static bool sees_logs(const json_t *status, uint32_t viewer)
{
	const char *field = json_object_get(status, TASK_OWNER_FIELD) ? TASK_OWNER_FIELD : "owner";

	return viewer == ADMIN_VIEWER || json_get_integer(status, field) == viewer;
}

static int withhold(json_t *object, const char *field, struct error *err)
{
	return *json_get_string(object, field) ? json_put(object, field, json_string(WITHHELD), err)
					       : 0;
}

int privacy_filter_job(json_t *status, uint32_t viewer, struct error *err)
{
	const char *name;
	json_t *json;
	void *next;
	size_t i;

	if (sees_logs(status, viewer))
		return 0;
	json_object_foreach_safe(status, next, name, json)
		if (name_index(open_fields, ARRAY_SIZE(open_fields), name) < 0)
			json_object_del(status, name);
	json_array_foreach(json_object_get(status, "trials"), i, json)
		if (withhold(json, "reason", err) < 0)
			return failure(err);
	return withhold(json_object_get(status, "error"), "message", err);
}

/* 1 or 0. Those of a job that was pruned, or is another host's, are for admins. */
static int sees_logs_of(struct txn *txn, uint64_t job, uint32_t viewer)
{
	autojson *status = NULL;
	int found = jobs_get(txn, job, &status);

	return found < 0 && found != ERR_NOT_FOUND ? found : sees_logs(status, viewer);
}

int privacy_filter_outcome(struct txn *txn, uint64_t job, struct outcome *outcome, uint32_t viewer)
{
	int is_seen = *outcome->reason ? sees_logs_of(txn, job, viewer) : 1;

	if (is_seen == 0)
		stpcpy(outcome->reason, WITHHELD);
	return MIN(is_seen, 0);
}

int privacy_filter_trial(struct txn *txn, const struct digest *series, json_t *trial,
			 uint32_t viewer)
{
	struct series_info info;
	int is_seen;

	if (viewer == ADMIN_VIEWER || !*json_get_string(trial, "reason"))
		return 0;
	if (series_get(txn, series, &info) < 0)
		return failure(txn->err);
	/* An import was published by whoever made it. */
	is_seen = info.batch != NO_BATCH
			  ? 1
			  : sees_logs_of(txn, (uint64_t)json_get_integer(trial, "job"), viewer);
	return is_seen != 0 ? MIN(is_seen, 0) : withhold(trial, "reason", txn->err);
}
