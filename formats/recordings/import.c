/*
 * A recording's batch has one series. A later import of the same workload and machine copies it,
 * adds what is new, and takes its place in one step, so that all their trials can be compared.
 */
#include "formats/recordings/import.h"

#include <inttypes.h>

#include "store/bulk/batch_removal.h"
#include "store/bulk/batch_writer.h"
#include "store/records/recorded_tasks.h"
#include "store/records/series.h"
#include "store/records/series_view.h"
#include "store/store.h"
#include "task/load/load.h"
#include "task/target/parse.h"

#define METHOD "recorded"
#define BATCH_NAME "recording"
#define NO_JOB 0
#define ANOTHER_NAME "import it under another --name"

static const enum table copied_tables[] = { TABLE_TRIALS, TABLE_RANKS };

/* What a commit changes. It works on a copy, since it may be run again. */
struct progress {
	struct batch_writer writer;
	struct series_info series;
	size_t table;	 /* among the copied ones */
	struct key from; /* in it */
	size_t added;
};

struct importer {
	struct recording recording;
	uint32_t owner;
	struct target *target;
	struct task *stored; /* under that name, or NULL */
	struct task *task;   /* the recording's own, with the stored one's dimensions */
	struct workload *workload;
	struct text shape;
	struct setup setup;
	struct series_info earlier; /* its batch is NO_BATCH if there is none */
	json_t *fresh;		    /* the trials that it lacks */
	size_t usable, unusable;
	struct progress done, next;
};

static void importer_free(struct importer *im)
{
	json_decref(im->fresh);
	text_free(&im->shape);
	workload_free(im->workload);
	task_free(im->task);
	task_free(im->stored);
	target_free(im->target);
	recording_free(&im->recording);
}

static int check_same_keys(const struct importer *im, const char *field, const char *what,
			   struct error *err)
{
	json_t *objects[] = { json_object_get(im->stored->definition, field),
			      json_object_get(im->recording.task, field) };
	autotext stored = { 0 };
	autotext own = { 0 };
	const char *key;
	json_t *value;

	if (!objects[1] || have_same_keys(objects[0], objects[1]))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(objects); i++)
		json_object_foreach(objects[i], key, value)
			text_add_item(i == 0 ? &stored : &own, key);
	return fail_input(err, "its %s are %s, but the stored task %s has %s; " ANOTHER_NAME, what,
			  text_string(&own), im->stored->name, stored.data ? stored.data : "none");
}

/* A file that tells no shape is taken to be of the stored task's. */
static int adopt_stored_shape(struct importer *im, struct error *err)
{
	json_t *definition = im->recording.task,
	       *sizes = json_object_get(im->stored->definition, "sizes");
	struct shape shape;

	if (!have_same_objective(definition, im->stored->definition))
		return fail_input(err, "the stored task %s is not tuned for %s; " ANOTHER_NAME,
				  im->stored->name,
				  im->recording.objective ? im->recording.objective : "time");
	shape_init(&shape, im->stored);
	if (check_same_keys(im, "params", "parameters", err) < 0 ||
	    check_same_keys(im, "shape", "dimensions", err) < 0 ||
	    shape_read_json(&shape, json_object_get(definition, "shape"), err) < 0)
		return failure(err);
	json_object_set_new(definition, "shape", shape_to_json(&shape));
	json_object_set_new(definition, "sizes", sizes ? json_incref(sizes) : json_array());
	return 0;
}

static int count_usable(struct importer *im, struct error *err)
{
	autoworkload *users = NULL;
	struct shape shape = im->workload->shape;
	struct config config;
	json_t *trial;
	size_t i;

	shape.task = im->stored;
	if (im->stored && !task_is_recorded(im->stored) &&
	    workload_new(&shape, im->target, &users, err) < 0)
		return failure(err);
	json_array_foreach(im->recording.trials, i, trial) {
		if (!streq(json_get_string(trial, "status"), trial_status_name(TRIAL_OK)))
			continue;
		if (users &&
		    workload_read_config(users, json_object_get(trial, "config"), &config, err) < 0)
			im->unusable++;
		else
			im->usable++;
	}
	return 0;
}

static int make_workload(struct importer *im, struct error *err)
{
	autojson *json = NULL;
	struct shape shape;

	if ((im->stored && adopt_stored_shape(im, err) < 0) ||
	    task_parse(im->recording.task, &im->task, err) < 0)
		return failure(err);
	shape_init(&shape, im->task);
	json = shape_to_json(&shape);
	text_add_json(&im->shape, json, JSON_COMPACT);
	im->setup = (struct setup){
		im->target->text, "",	      "",
		METHOD,		  CACHE_WARM, (im->stored ? im->stored : im->task)->source_hash
	};
	im->done.series = (struct series_info){ .task = im->task->name,
						.backend = EXTERNAL_BACKEND,
						.shape = im->shape.data };
	im->done.series.shape_key = shape_key_of(&shape);
	return workload_new(&shape, im->target, &im->workload, err);
}

struct earlier_search {
	struct txn *txn;
	struct importer *im;
};

static int note_if_earlier(const struct series_view *series, void *context)
{
	const struct earlier_search *search = context;
	struct importer *im = search->im;
	struct series_info info;
	struct batch batch;

	if (!series->is_imported || series->package || !streq(series->shape, im->shape.data) ||
	    !streq(series->setup->target, im->setup.target) ||
	    !digest_equal(&series->setup->source, &im->setup.source))
		return 0;
	if (series_get(search->txn, &series->id, &info) < 0 ||
	    batch_get(search->txn, info.batch, &batch) < 0)
		return failure(search->txn->err);
	if (streq(batch.name, BATCH_NAME) &&
	    digest_equal(&info.shape_key.family, &im->done.series.shape_key.family))
		im->earlier = (struct series_info){ .id = info.id, .batch = info.batch };
	return 0;
}

static int plan(struct store *store, struct importer *im, struct error *err)
{
	autotxn txn = { 0 };

	if (store_read(store, &txn, err) < 0 ||
	    recorded_task_find(&txn, im->recording.task, im->target, &im->stored) < 0 ||
	    make_workload(im, err) < 0)
		return failure(err);
	return series_view_each(&txn, im->task->name, note_if_earlier,
				&(struct earlier_search){ &txn, im });
}

static int read_trial(const struct importer *im, json_t *json, struct trial *out, struct error *err)
{
	autojson *reported = json_copy(json);

	*out = (struct trial){ 0 };
	json_object_set_new(reported, "reported", json_true());
	if (outcome_from_json(reported, &out->outcome, err) < 0)
		return failure(err);
	out->score = outcome_absolute_score(&out->outcome, im->task->goal);
	return workload_read_config(im->workload, json_object_get(json, "config"), &out->config,
				    err);
}

static int find_fresh(struct store *store, struct importer *im, struct error *err)
{
	const struct series earlier = { .workload = im->workload, .id = im->earlier.id };
	autotxn txn = { 0 };
	struct trial trial;
	json_t *json;
	size_t i;

	if (im->earlier.batch == NO_BATCH) {
		json_array_extend(im->fresh, im->recording.trials);
		return 0;
	}
	json_array_foreach(im->recording.trials, i, json) {
		int is_known;

		if (i % RECORDS_PER_COMMIT == 0 &&
		    (txn_end(&txn), store_read(store, &txn, err) < 0))
			return failure(err);
		if (read_trial(im, json, &trial, err) < 0 ||
		    (is_known = series_has_trial(&txn, &earlier, &trial)) < 0)
			return failure(err);
		if (!is_known)
			json_array_append(im->fresh, json);
	}
	return 0;
}

/* The value lies in the map, which the write changes. */
static int copy_entry(const struct scan *entry, enum table table, const struct digest *series)
{
	struct key key = key_copy(&entry->key);
	autotext value = { 0 };

	memcpy(key.bytes, series, sizeof(*series));
	text_add_bytes(&value, entry->value.mv_data, entry->value.mv_size);
	return table_put_text(entry->txn, table, &key, &value);
}

static int copy_some(struct txn *txn, const struct digest *earlier, struct progress *progress)
{
	const struct key prefix = key_of_digest(earlier);
	enum table table = copied_tables[progress->table];
	autoscan scan = scan_of(txn, table, &prefix);
	int more;

	more = scan_seek(&scan, progress->from.length > 0 ? &progress->from : &prefix);
	for (size_t i = 0; i < RECORDS_PER_COMMIT && more > 0; i++)
		more = copy_entry(&scan, table, &progress->series.id) < 0 ? failure(txn->err)
									  : scan_next(&scan);
	progress->from = more > 0 ? key_copy(&scan.key) : key_of("", 0);
	progress->table += more == 0;
	return MIN(more, 0);
}

static int add_some(struct txn *txn, const struct importer *im, struct progress *progress)
{
	size_t end = MIN(progress->added + RECORDS_PER_COMMIT, json_array_size(im->fresh));
	const struct series series = { .workload = im->workload, .id = progress->series.id };
	struct trial trial;

	for (; progress->added < end; progress->added++)
		if (read_trial(im, json_array_get(im->fresh, progress->added), &trial, txn->err) <
			    0 ||
		    series_add_trial(txn, &series, &trial, NO_JOB, NOT_LISTED) < 0)
			return failure(txn->err);
	return 0;
}

static int write_some(struct txn *txn, void *context)
{
	struct importer *im = context;
	struct progress *next = &im->next;

	*next = im->done;
	if (next->series.batch == NO_BATCH &&
	    (setup_put(txn, &im->setup, &next->series.setup) < 0 ||
	     batch_open_series(txn, &next->writer, im->target, &next->series) < 0))
		return failure(txn->err);
	if (im->earlier.batch != NO_BATCH && next->table < ARRAY_SIZE(copied_tables))
		return copy_some(txn, &im->earlier.id, next);
	return add_some(txn, im, next);
}

static int set_live(struct txn *txn, uint64_t id, bool is_live)
{
	return id == NO_BATCH
		       ? 0
		       : batch_put(txn, &(struct batch){ id, is_live, false, BATCH_NAME, "", "" });
}

static int publish(struct txn *txn, void *context)
{
	const struct importer *im = context;
	bool has_news = im->done.added > 0;

	if (recorded_task_store(txn, im->recording.task, im->owner) < 0 ||
	    set_live(txn, im->earlier.batch, !has_news) < 0)
		return failure(txn->err);
	return set_live(txn, im->done.writer.id, true);
}

static int write_all_trials(struct store *store, struct importer *im,
			    const struct cancel_token *cancel, struct error *err)
{
	while (im->done.added < json_array_size(im->fresh)) {
		if (cancel_check(cancel, err) < 0 || store_write(store, write_some, im, err) < 0)
			return failure(err);
		im->done = im->next;
		store_yield();
	}
	return store_write(store, publish, im, err);
}

static int check_no_problem(const struct recording *recording, struct error *err)
{
	const json_t *first = json_array_get(recording->problems, 0);

	return first ? fail_input(err, "record %" PRId64 ": %s", json_get_integer(first, "record"),
				  json_get_string(first, "message"))
		     : 0;
}

static json_t *report_of(const struct importer *im)
{
	json_t *problems = im->recording.problems;
	size_t bad = json_array_size(problems);

	while (json_array_size(problems) > MAX_PROBLEMS)
		json_array_remove(problems, json_array_size(problems) - 1);
	return json_pack("{s:I, s:I, s:I, s:O, s:s, s:o, s:s, s:I, s:I, s:s, s:s}", "imported",
			 (json_int_t)im->done.added, "duplicates",
			 (json_int_t)(json_array_size(im->recording.trials) - im->done.added),
			 "bad", (json_int_t)bad, "problems", problems, "task", im->task->name,
			 "shape", shape_to_json(&im->workload->shape), "target", im->target->text,
			 "usable", (json_int_t)im->usable, "unusable", (json_int_t)im->unusable,
			 "objective", im->recording.objective ? im->recording.objective : "time",
			 "goal", goal_name(im->task->goal));
}

int import_recording(struct store *store, const struct import *import, recording_reader *read,
		     const struct recording_hints *hints, uint32_t owner, json_t **report,
		     struct error *err)
{
	CLEANUP(importer_free) struct importer im = { .owner = owner, .fresh = json_array() };
	autoclose int lock = -1;
	struct error ignored;
	int status;

	/* It is read under the lock, so that only one is in memory at a time. */
	if (batches_lock(store, import->cancel, &lock, err) < 0 ||
	    recording_build(read, import->fd, hints, &im.recording, err) < 0 ||
	    (import->strict && check_no_problem(&im.recording, err) < 0) ||
	    target_parse(im.recording.target, &im.target, err) < 0 ||
	    batches_sweep(store, import->cancel, err) < 0 || plan(store, &im, err) < 0 ||
	    count_usable(&im, err) < 0 || find_fresh(store, &im, err) < 0)
		return failure(err);
	status = write_all_trials(store, &im, import->cancel, err);
	batches_sweep(store, import->cancel, &ignored);
	if (status == 0)
		*report = report_of(&im);
	return status;
}
