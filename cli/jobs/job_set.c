#include "cli/jobs/job_set.h"

#include "base/clock.h"
#include "base/memory.h"

#define PAUSE_SECONDS 0.05

static int cancel_all(struct job_set *set, struct error *err)
{
	for (size_t i = 0; i < set->count; i++)
		if (!set->members[i].job.cancel_requested &&
		    job_cancel(set->invocation, set->members[i].job.id, err) < 0)
			return failure(err);
	return 0;
}

void job_set_free(struct job_set *set)
{
	struct error ignored;

	if (set->width > 1)
		cancel_all(set, &ignored);
	for (size_t i = 0; i < set->count; i++)
		job_free(&set->members[i].job);
	free(set->members);
}

int job_set_fit_to_fleet(struct job_set *set, const char *device, struct error *err)
{
	autojson *reply = NULL;
	size_t count = 0, i;
	json_t *hosts, *json;

	set->width = 1;
	/* A private engine is in no fleet, and would load every driver to say so. */
	if (!set->invocation->connection.socket_path)
		return 0;
	if (invocation_call(set->invocation, "GET", "/v1/devices", NULL, &reply, err) < 0)
		return failure(err);
	hosts = json_object_get(json_object_get(reply, "fleet"), "hosts");
	json_array_foreach(json_object_get(reply, "devices"), i, json) {
		if (!device || streq(json_get_string(json, "id"), device))
			count += json_get_bool(json, "offered");
		if (device && streq(json_get_string(json, "id"), device))
			count += (size_t)json_get_integer(json, "peers");
	}
	for (i = 0; !device && i < json_array_size(hosts); i++)
		count += json_array_size(json_object_get(json_array_get(hosts, i), "devices"));
	if (json_array_size(hosts) > 0)
		set->width = MAX(count, 1);
	return 0;
}

int job_set_add(struct job_set *set, json_t *request, void *tag, struct error *err)
{
	struct set_member member = { .tag = tag };
	int status;

	if (set->count >= set->width)
		return 0;
	if (!job_was_interrupted())
		job_catch_all_interrupts();
	if (set->width > 1)
		json_object_set_new(request, "spread", json_true());
	status = job_call(set->invocation, "POST", "/v1/jobs", request, &member.job, err);
	if (status < 0)
		return status == ERR_BUSY && set->count > 0 ? 0 : status;
	array_grow(&set->members, &set->capacity, set->count, sizeof(member));
	set->members[set->count++] = member;
	return 1;
}

/* The position of a job that has ended. */
static int await_any(struct job_set *set, size_t *position, struct error *err)
{
	for (;; clock_sleep(PAUSE_SECONDS)) {
		if (job_was_interrupted() && cancel_all(set, err) < 0)
			return failure(err);
		for (*position = 0; *position < set->count; ++*position) {
			struct job *job = &set->members[*position].job;

			if (job_refresh(set->invocation, job, false, err) < 0)
				return failure(err);
			if (job_is_finished(job))
				return 0;
		}
	}
}

int job_set_wait(struct job_set *set, bool shows_progress, struct job *job, void **tag,
		 struct error *err)
{
	size_t position = 0;

	if ((set->count == 1
		     ? job_wait(set->invocation, &set->members->job, true, shows_progress, err)
		     : await_any(set, &position, err)) < 0)
		return failure(err);
	*job = set->members[position].job;
	*tag = set->members[position].tag;
	set->members[position] = set->members[--set->count];
	return 0;
}
