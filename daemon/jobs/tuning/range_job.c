#include "daemon/jobs/tuning/range_job.h"

#include <time.h>

#include "base/memory.h"
#include "daemon/jobs/tuning/current_answer.h"
#include "daemon/jobs/tuning/priors.h"
#include "daemon/jobs/tuning/range_parts.h"
#include "daemon/jobs/tuning/search.h"
#include "store/records/ranges.h"
#include "store/store.h"
#include "tuner/range/range_tuner.h"

/* The job as if it were of one size. Its parts point at each other. */
struct size_job {
	struct range_job *whole;
	struct workload *workload;
	json_t *shape;
	struct job_plan plan; /* a shallow copy */
	struct strategy strategy;
	struct recorder recorder;
	struct trial_sink sink;
	struct measurer measurer; /* for the whole job's workers */
	struct client_measurer client;
};

struct range_job {
	struct range_host host;
	struct recorder *recorder;
	struct race_client *client;
	struct ranged_shape shapes;
	struct client_measurer checker; /* if there is a client */
	struct size_job *sizes[MAX_SITES];
	size_t size_count;
	struct range_point known[MAX_SITES];
	size_t known_count;
	int64_t reused;
	struct range_parts parts;
	struct regions regions;
};

static void range_job_free(struct range_job *job)
{
	for (size_t i = 0; i < job->size_count; i++) {
		struct size_job *size = job->sizes[i];

		client_measurer_free(&size->client);
		recorder_free(&size->recorder);
		json_decref(size->shape);
		workload_free(size->workload);
		free(size);
	}
	client_measurer_free(&job->checker);
	range_parts_free(&job->parts);
	regions_free(&job->regions);
}

static struct measurer *workers_of(const struct size_job *size)
{
	return size->whole->recorder->tuning.measurer;
}

static int prepare_at_size(struct measurer *measurer, const struct config *config,
			   struct error *err)
{
	const struct size_job *size = CONTAINER_OF(measurer, struct size_job, measurer);

	return workers_of(size)->prepare_nearby(workers_of(size), size->workload, config, err);
}

static int race_at_size(struct measurer *measurer, const struct race *race,
			const struct cancel_token *cancel, struct race_result *out,
			struct error *err)
{
	const struct size_job *size = CONTAINER_OF(measurer, struct size_job, measurer);
	struct race there = *race;

	there.nearby = size->workload;
	there.timeout = size->recorder.tuning.timeout;
	return workers_of(size)->race(workers_of(size), &there, cancel, out, err);
}

static struct measurer *make_measurer(struct size_job *size)
{
	if (size->whole->client) {
		client_measurer_init(&size->client, &size->recorder.tuning, size->whole->client);
		size->client.shape = size->shape = shape_to_json(&size->workload->shape);
		return &size->client.measurer;
	}
	size->measurer = (struct measurer){
		.batch = workers_of(size)->batch,
		.builds_while_timing = workers_of(size)->builds_while_timing,
		.prepare = prepare_at_size,
		.race = race_at_size,
	};
	return &size->measurer;
}

static void copy_counts(struct recorder *to, const struct recorder *from)
{
	to->tried = from->tried;
	to->failed = from->failed;
	to->has_stored_task = from->has_stored_task;
}

/* The job has one list of trials, whatever their sizes. */
static int keep_trial(struct trial_sink *sink, const struct trial *trial, bool budgeted,
		      struct error *err)
{
	struct size_job *size = CONTAINER_OF(sink, struct size_job, sink);
	struct recorder *own = &size->recorder, *whole = size->whole->recorder;
	int status;

	copy_counts(own, whole);
	status = own->sink.trial(&own->sink, trial, budgeted, err);
	copy_counts(whole, own);
	return status;
}

static int open_size(struct range_host *host, struct range_point point, const struct tuning **out,
		     struct error *err)
{
	struct range_job *job = CONTAINER_OF(host, struct range_job, host);
	struct size_job *size = job->sizes[job->size_count++] = xcalloc(1, sizeof(*size));
	struct recorder *whole = job->recorder, *own = &size->recorder;

	size->whole = job;
	if (range_workload_new(job->shapes, point, &size->workload, err) < 0)
		return failure(err);
	size->plan = *whole->plan;
	size->plan.workload = size->workload;
	size->plan.resolved.shape = size->workload->shape;
	/* Few sizes are searched, and most of those learn from the others. */
	size->strategy = *whole->plan->strategy;
	size->strategy.uses_priors = false;
	size->plan.strategy = &size->strategy;
	recorder_init(own, whole->engine, whole->job, &size->plan);
	copy_counts(own, whole);
	own->settings = whole->settings;
	own->started = whole->started;
	/* The job's own trials are taken off that count, and these were not in any history. */
	own->reused_at_other_sizes = job->reused + whole->tried - whole->job->tried;
	recorder_set_tuning(own, whole->tuning.cancel);
	if (job_search_open(own, err) < 0)
		return failure(err);
	job->reused += (int64_t)own->reused_count;
	size->sink.trial = keep_trial;
	own->tuning.sink = &size->sink;
	own->tuning.strategy = whole->plan->strategy;
	own->tuning.measurer = make_measurer(size);
	*out = &own->tuning;
	return 0;
}

static int load_priors(struct range_host *host, const struct tuning *tuning, struct error *err)
{
	struct recorder *recorder = CONTAINER_OF(tuning, struct recorder, tuning);

	(void)host;
	if (recorder->priors.count > 0)
		return 0;
	return priors_load(recorder->engine->store, &recorder->series, &recorder->priors, err);
}

static int offer(struct range_host *host, struct range_point point, size_t trials, double seconds,
		 struct error *err)
{
	return range_parts_send(&CONTAINER_OF(host, struct range_job, host)->parts, point, trials,
				seconds, err);
}

static int collect(struct range_host *host, struct range_point point,
		   const struct cancel_token *cancel, struct error *err)
{
	return range_parts_collect(&CONTAINER_OF(host, struct range_job, host)->parts, point,
				   cancel, err);
}

static struct query query_of(const struct range_job *job)
{
	struct query query = job_plan_query(job->recorder->plan);

	query.range = job->shapes.range;
	return query;
}

static int rules_out(struct range_host *host, json_t *config, struct error *err)
{
	const struct range_job *job = CONTAINER_OF(host, struct range_job, host);
	const struct query query = query_of(job);
	autotxn txn = { 0 };
	int status = store_read(job->recorder->engine->store, &txn, err);

	if (status == 0)
		status = lookup_check_for_range(&txn, &query, config);
	return status == ERR_NO_ANSWER ? 1 : status;
}

static void note_if_in_range(struct range_job *job, json_t *json)
{
	const struct ranged_shape shapes = job->shapes;
	struct shape shape, expected;
	struct error ignored;
	struct range_point point;

	shape_init(&shape, shapes.shape->task);
	if (shape_read_json(&shape, json, &ignored) < 0)
		return;
	point = range_point_of(shapes.range, &shape);
	expected = range_shape_at(shapes.range, shapes.shape, point);
	for (size_t i = 0; i < shape.task->dim_count; i++)
		if (!value_equal(shape.values[i], expected.values[i]))
			return;
	if (range_holds(shapes.range, point) && shape_check(&shape, shapes.target, &ignored) == 0)
		job->known[job->known_count++] = point;
}

/* From before a restart, from another host of the fleet, or from an earlier job. */
static int find_known_sizes(struct range_job *job, struct error *err)
{
	char method[MAX_METHOD_BYTES];
	const struct setup setup = recorder_setup(job->recorder, method);
	autojson *shapes = json_array();
	autotxn txn = { 0 };

	if (job->recorder->plan->spec.retune && job->recorder->tried == 0)
		return 0;
	if (store_read(job->recorder->engine->store, &txn, err) < 0 ||
	    ranges_list_shapes(&txn, job->shapes.shape->task, &setup, shapes) < 0)
		return failure(err);
	for (size_t i = 0; i < json_array_size(shapes) && job->known_count < MAX_SITES; i++)
		note_if_in_range(job, json_array_get(shapes, i));
	return 0;
}

static int write_range(struct txn *txn, void *context)
{
	const struct range_job *job = context;
	const struct range_box whole = range_bounds(job->shapes.range);
	const struct task *task = job->shapes.shape->task;
	autojson *shape = range_to_json(job->shapes.range, job->shapes.shape);
	char method[MAX_METHOD_BYTES];
	const struct tuned_range range = {
		.task = task->name,
		.backend = task->backend,
		.shape = shape,
		.from = shape_key_at(job->shapes, whole.from),
		.to = shape_key_at(job->shapes, whole.to),
		.setup = recorder_setup(job->recorder, method),
		.filter = job->recorder->plan->spec.filter,
		.time = time(NULL),
		.regions = job->regions,
	};

	return ranges_add(txn, &range);
}

static int sum_up(const struct range_job *job, struct error *err)
{
	const struct query query = query_of(job);
	autoanswer answer = { 0 };
	autotxn txn = { 0 };

	if (store_read(job->recorder->engine->store, &txn, err) < 0 ||
	    lookup_best(&txn, &query, MATCH_KIND, &answer) < 0)
		return failure(err);
	return job_set_best(job->recorder->job, &answer, err);
}

static int search_part(struct recorder *recorder, struct error *err)
{
	int status = job_search_open(recorder, err);

	if (status == 0)
		status = tune_trials(&recorder->tuning, err);
	return status == ERR_STOPPED && !tuning_must_stop(&recorder->tuning) ? 0 : status;
}

int range_job_run(struct recorder *recorder, struct race_client *client, struct error *err)
{
	const struct job_plan *plan = recorder->plan;
	CLEANUP(range_job_free)
	struct range_job job = {
		.host = { open_size, load_priors, rules_out, offer, collect },
		.parts.recorder = recorder,
		.recorder = recorder,
		.client = client,
		.shapes = job_plan_shapes(plan),
	};
	struct tuning base = recorder->tuning;

	if (plan->spec.is_part && !client)
		return search_part(recorder, err);
	if (client) {
		client_measurer_init(&job.checker, &base, client);
		base.measurer = &job.checker.measurer;
	}
	if (find_known_sizes(&job, err) < 0 ||
	    tune_range(
		    &(struct range_tuning){
			    .shapes = job.shapes,
			    .variants = plan->spec.variants > 0 ? (size_t)plan->spec.variants
								: DEFAULT_VARIANTS,
			    .trials = plan->limits.trials > 0 ? (size_t)plan->limits.trials
							      : SIZE_MAX,
			    .trials_done =
				    (size_t)(recorder->tried + recorder->job->fleet.inherited),
			    .started = recorder->started,
			    .known = job.known,
			    .known_count = job.known_count,
			    .base = &base,
			    .host = &job.host },
		    &job.regions, err) < 0 ||
	    store_write(recorder->engine->store, write_range, &job, err) < 0)
		return failure(err);
	return sum_up(&job, err);
}
