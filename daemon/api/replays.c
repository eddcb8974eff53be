#include "daemon/api/replays.h"

#include "daemon/api/api.h"
#include "daemon/api/jobs.h"
#include "daemon/jobs/replay.h"
#include "formats/recordings/recording.h"
#include "formats/recordings/task.h"
#include "store/records/tasks.h"

struct adoption {
	json_t *task;
	bool is_done;
	struct error *err;
};

/* Without the other's dimensions, no query by that name would find the replay's trials. */
static int adopt(json_t *task, json_t *other, struct error *err)
{
	bool has_shape = json_object_size(json_object_get(task, "shape")) > 0;
	json_t *shape = has_shape ? NULL : json_object_get(other, "shape");
	json_t *sizes = has_shape ? NULL : json_object_get(other, "sizes");

	if (json_object_update_new(task, json_pack("{s:O, s:O*, s:O*}", "name",
						   json_object_get(other, "name"), "shape", shape,
						   "sizes", sizes)) < 0)
		return fail_memory(err);
	return 0;
}

static int adopt_if_alike(const struct stored_task *stored, void *context)
{
	struct adoption *adoption = context;
	autojson *other = NULL;

	if (adoption->is_done)
		return 0;
	if (json_parse(stored->bundle, strlen(stored->bundle), &other, adoption->err) < 0)
		return failure(adoption->err);
	if (!streq(json_get_string(other, "backend"), EXTERNAL_BACKEND) ||
	    !have_same_objective(other, adoption->task) ||
	    !have_same_keys(json_object_get(other, "params"),
			    json_object_get(adoption->task, "params")))
		return 0;
	adoption->is_done = true;
	return adopt(adoption->task, other, adoption->err);
}

/* Only trials under one name teach each other, and the same parameters mean the same kernel. */
static int adopt_name(struct store *store, json_t *task, struct error *err)
{
	autotxn txn = { 0 };

	if (store_read(store, &txn, err) < 0)
		return failure(err);
	return tasks_each(&txn, adopt_if_alike, &(struct adoption){ task, false, err });
}

/* As an import would. Sets *@is_served unless queries by that name would pass its trials over. */
static int settle_name(struct store *store, const struct recording *recording, bool *is_served,
		       struct error *err)
{
	autotarget *target = NULL;
	autotask *stored = NULL;
	autotxn txn = { 0 };

	if (target_parse(recording->target, &target, err) < 0 || store_read(store, &txn, err) < 0 ||
	    recorded_task_find(&txn, recording->task, target, &stored) < 0)
		return failure(err);
	*is_served = !stored || have_same_names(recording->task, stored->bundle);
	return 0;
}

static int put_integer(json_t *body, const struct request *request, const char *name,
		       struct error *err)
{
	const char *text = request_parameter(request, name);
	int64_t integer;

	if (!text)
		return 0;
	if (!parse_integer(text, &integer))
		return fail_input(err, "%s must be a whole number below 2**63, not '%s'", name,
				  text);
	return json_put(body, name, json_integer(integer), err);
}

static int read_options(const struct request *request, json_t *body, struct error *err)
{
	const char *strategy = request_parameter(request, "strategy");

	if (put_integer(body, request, "trials", err) < 0 ||
	    put_integer(body, request, "seed", err) < 0)
		return failure(err);
	return strategy ? json_put(body, "strategy", json_text(strategy), err) : 0;
}

/* Two recordings are two machines, even if they name the same device, or none. */
static int put_subject(json_t *body, const struct recording *recording, struct error *err)
{
	autotarget *target = NULL;

	if (target_parse(recording->target, &target, err) < 0 ||
	    json_put(body, "target", target_to_json(target), err) < 0 ||
	    json_put(json_object_get(body, "target"), "recording",
		     json_string(digest_hex(&recording->digest).string), err) < 0)
		return failure(err);
	return json_put(body, "task", json_incref(recording->task), err);
}

static json_t *status_of(const struct job_plan *spec, const json_t *problems, bool is_served)
{
	const json_t *first = json_array_get(problems, 0);
	autojson *status = job_plan_to_status(spec);
	autotext warning = { 0 };

	if (first)
		text_printf(&warning,
			    "%zu bad records were left out; the first is number %.0f: %s%s",
			    json_array_size(problems), json_get_number(first, "record"),
			    json_get_string(first, "message"), is_served ? "" : "; ");
	if (!is_served)
		text_printf(&warning,
			    "the stored task %s has other parameters or dimensions, or another "
			    "objective, so `get` will "
			    "not serve these trials; --name gives them a task of their own",
			    spec->workload->task->name);
	if (warning.failed ||
	    (warning.data && json_object_set_new(status, "warning", json_text(warning.data)) < 0))
		return NULL;
	return STEAL(status);
}

int api_replay(struct request *request, struct error *err)
{
	const struct recording_hints hints = api_read_hints(request);
	autorecording recording = { 0 };
	autojson *body = json_object();
	autoplan spec = { 0 };
	bool is_served = true;

	if (read_options(request, body, err) < 0 ||
	    recording_read(request->upload, &hints, &recording, err) < 0 ||
	    (!recording.has_name && !hints.name &&
	     adopt_name(request->engine->store, recording.task, err) < 0) ||
	    settle_name(request->engine->store, &recording, &is_served, err) < 0 ||
	    put_subject(body, &recording, err) < 0 ||
	    job_plan_read(request->engine, body, &spec, err) < 0 ||
	    replay_attach(&spec, recording.trials, err) < 0)
		return failure(err);
	return api_submit_plan(request, &spec, status_of(&spec, recording.problems, is_served),
			       err);
}
