/* POST /v1/replays: from an uploaded recording to a job that replays it. */
#include "daemon/api/handlers.h"
#include "daemon/jobs/submission.h"
#include "formats/formats.h"
#include "store/records/recorded_tasks.h"
#include "store/records/tasks.h"
#include "task/target/parse.h"

struct adoption {
	json_t *task;
	bool is_done;
	struct error *err;
};

/* Without the other's dimensions, no query by that name would find the replay's trials. */
static void adopt(json_t *task, json_t *other)
{
	bool has_shape = json_object_size(json_object_get(task, "shape")) > 0;
	json_t *shape = has_shape ? NULL : json_object_get(other, "shape");
	json_t *sizes = has_shape ? NULL : json_object_get(other, "sizes");

	json_object_update_new(task, json_pack("{s:O, s:O*, s:O*}", "name",
					       json_object_get(other, "name"), "shape", shape,
					       "sizes", sizes));
}

/* Only trials under one name teach each other, and the same parameters mean the same kernel. */
static int adopt_if_alike(const struct stored_task *stored, void *context)
{
	struct adoption *adoption = context;
	autojson *other = NULL;

	if (adoption->is_done)
		return 0;
	if (json_parse(stored->definition, strlen(stored->definition), &other, adoption->err) < 0)
		return failure(adoption->err);
	if (!backend_is_external(json_get_string(other, "backend")) ||
	    !have_same_objective(other, adoption->task) ||
	    !have_same_keys(json_object_get(other, "params"),
			    json_object_get(adoption->task, "params")))
		return 0;
	adoption->is_done = true;
	adopt(adoption->task, other);
	return 0;
}

/* As an import would. Sets *@is_served unless queries by that name would pass its trials over. */
static int settle_name(struct store *store, json_t *task, bool has_name,
		       const struct target *target, bool *is_served, struct error *err)
{
	struct adoption adoption = { task, false, err };
	autotask *stored = NULL;
	autotxn txn = { 0 };

	if (store_read(store, &txn, err) < 0 ||
	    (!has_name && tasks_each(&txn, adopt_if_alike, &adoption) < 0) ||
	    recorded_task_find(&txn, task, target, &stored) < 0)
		return failure(err);
	*is_served = !stored || have_same_names(task, stored->definition);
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
	json_object_set_new(body, name, json_integer(integer));
	return 0;
}

static int read_options(const struct request *request, json_t *body, struct error *err)
{
	const char *strategy = request_parameter(request, "strategy");

	if (strategy)
		json_object_set_new(body, "strategy", json_text(strategy));
	if (put_integer(body, request, "trials", err) < 0)
		return failure(err);
	return put_integer(body, request, "seed", err);
}

/* Two recordings are two machines, even if they name the same device, or none. */
static void put_recording(json_t *body, const struct recording *recording,
			  const struct target *target)
{
	json_t *json = target_to_json(target);

	json_object_set_new(json, "recording", json_string(digest_hex(&recording->digest).string));
	json_object_set_new(body, "target", json);
	json_object_set(body, "task", recording->task);
	/* That makes it a replay, whose kind fills in the rows. */
	json_object_set_new(body, RECORDING_FIELD, json_array());
}

static void add_warning(struct job *job, const json_t *problems, bool is_served)
{
	const json_t *first = json_array_get(problems, 0);
	autotext warning = { 0 };

	if (first)
		text_printf(&warning,
			    "%zu bad records were left out; the first is number %.0f: %s%s",
			    json_array_size(problems), json_get_number(first, "record"),
			    json_get_string(first, "message"), is_served ? "" : "; ");
	if (!is_served)
		text_printf(&warning,
			    "the stored task %s has other parameters or dimensions, or another "
			    "objective, so `get` will not serve these trials; --name gives them a "
			    "task of their own",
			    job->task);
	job->warning = job_hold_string(job, warning.data);
}

int api_replay(struct request *request, struct error *err)
{
	const struct recording_hints hints = api_read_hints(request);
	autorecording recording = { 0 };
	autotarget *target = NULL;
	autojson *body = json_object();
	autosubmission submission = { .engine = request->engine,
				      .caller = request->caller,
				      .request = body,
				      .must_stay = true };
	bool is_served = true;

	if (read_options(request, body, err) < 0 ||
	    formats_read_recording(request->upload, &hints, &recording, err) < 0 ||
	    target_parse(recording.target, &target, err) < 0 ||
	    settle_name(request->engine->store, recording.task, recording.has_name || hints.name,
			target, &is_served, err) < 0)
		return failure(err);
	put_recording(body, &recording, target);
	submission.recording = recording.trials;
	if (submission_check(&submission, err) < 0)
		return failure(err);
	add_warning(&submission.job, recording.problems, is_served);
	return api_queue_job(request, &submission, err);
}
