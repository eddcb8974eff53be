#include "store/records/privacy.h"

#include "store/records/jobs.h"

#define WITHHELD "only its owner and admins may see why"

/* A list of what is open, so that a new field is private until someone has thought about it. */
static const char *const open_fields[] = {
	"id",
	"kind",
	"state",
	"owner",
	"task_owner",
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
	"default",
	"leader",
	"best",
	"range",
	"regions",
	"regret",
	"result",
	"error",
	"cancel_requested",
	"unconfined",
	"fleet",
	"host",
	"lost_hosts",
};

static bool sees_logs(const struct job *job, uint32_t viewer)
{
	return viewer == ADMIN_VIEWER ||
	       viewer == (job->has_task_owner ? job->task_owner : job->owner);
}

static void withhold(json_t *object, const char *field)
{
	if (*json_get_string(object, field))
		json_object_set_new(object, field, json_string(WITHHELD));
}

json_t *privacy_job_to_json(const struct job *job, uint32_t viewer)
{
	json_t *status = job_to_json(job), *json;
	const char *name;
	void *next;
	size_t i;

	if (sees_logs(job, viewer))
		return status;
	json_object_foreach_safe(status, next, name, json)
		if (name_index(open_fields, ARRAY_SIZE(open_fields), name) < 0)
			json_object_del(status, name);
	json_array_foreach(job->trials, i, json)
		withhold(json, "reason");
	withhold(json_object_get(status, "error"), "message");
	return status;
}

/* 1 or 0. Those of a job that was pruned, or is another host's, are for admins. */
static int sees_logs_of(struct txn *txn, uint64_t id, uint32_t viewer)
{
	autojob job = { 0 };
	int status = jobs_load(txn, id, &job);

	if (status == ERR_NOT_FOUND)
		return viewer == ADMIN_VIEWER;
	return status < 0 ? status : sees_logs(&job, viewer);
}

int privacy_filter_outcome(struct txn *txn, uint64_t job, struct outcome *outcome, uint32_t viewer)
{
	int is_seen = *outcome->reason ? sees_logs_of(txn, job, viewer) : 1;

	if (is_seen == 0)
		stpcpy(outcome->reason, WITHHELD);
	return MIN(is_seen, 0);
}
