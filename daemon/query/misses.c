#include "daemon/query/misses.h"

#include <pthread.h>

#include "base/log.h"
#include "daemon/fleet/fleet.h"
#include "daemon/fleet/placement.h"
#include "daemon/query/request.h"
#include "daemon/workers/devices.h"
#include "store/records/notes.h"

#define MAX_MISSES 1000
#define MAX_NAME_BYTES 2048

/* A miss's name is these, with tabs between, and then any filter as JSON. None can hold a tab. */
static const char *const parts[] = { "task", "shape", "device", "target", "cache" };

struct misses {
	pthread_mutex_t mutex;
	json_t *counts;		 /* by name, since the last save; NULL if there are none */
	atomic_bool lacked_room; /* at the last save */
};

struct misses *misses_new(void)
{
	struct misses *misses = calloc(1, sizeof(*misses));

	if (misses)
		pthread_mutex_init(&misses->mutex, NULL);
	return misses;
}

void misses_free(struct misses *misses)
{
	if (misses)
		json_decref(misses->counts);
	free(misses);
}

static void add_name(struct text *name, const struct resolved_workload *resolved, const char *cache)
{
	const struct task *task = resolved->shared->task;

	text_add(name, task->name);
	for (size_t i = 0; i < task->dim_count; i++) {
		text_add(name, i > 0 ? "," : "\t");
		text_add(name, task->dims[i].name);
		text_add(name, "=");
		text_add_value(name, resolved->shape.values[i]);
	}
	text_add(name, task->dim_count > 0 ? "\t" : "\t\t");
	text_add(name, resolved->device ? resolved->device->id : "");
	text_add(name, "\t");
	text_add(name, resolved->device ? "" : resolved->target->text);
	text_add(name, "\t");
	text_add(name, cache ? cache : "");
}

static void add_filter(struct text *name, const struct filter *filter)
{
	autojson *fields = json_object();
	struct error ignored;

	name->failed |= filter_to_json(filter, fields, &ignored) < 0;
	text_add(name, "\t");
	text_add_json(name, fields, JSON_COMPACT);
}

void misses_count(struct misses *misses, const struct resolved_workload *resolved,
		  const char *cache, const struct filter *filter)
{
	autotext name = { 0 };
	json_t *count;

	add_name(&name, resolved, cache);
	if (filter_is_set(filter))
		add_filter(&name, filter);
	if (name.failed || name.length > MAX_NAME_BYTES)
		return;
	pthread_mutex_lock(&misses->mutex);
	if (!misses->counts)
		misses->counts = json_object();
	count = json_object_get(misses->counts, name.data);
	if (count)
		json_integer_set(count, json_integer_value(count) + 1);
	else if (json_object_size(misses->counts) < MAX_MISSES)
		json_object_set_new(misses->counts, name.data, json_integer(1));
	pthread_mutex_unlock(&misses->mutex);
}

/* A null removes the miss. */
static int add_counts(struct txn *txn, void *counts)
{
	const char *name;
	json_t *count;

	json_object_foreach((json_t *)counts, name, count) {
		autojson *present = NULL;
		autojson *sum = NULL;
		size_t stored;

		if (notes_get(txn, SHELF_MISSES, name, &present) < 0 ||
		    notes_count(txn, SHELF_MISSES, &stored) < 0)
			return failure(txn->err);
		if (!json_is_null(count))
			sum = json_pack("{s:I}", "count",
					(json_int_t)json_get_integer(present, "count") +
						json_integer_value(count));
		if ((present || stored < MAX_MISSES) && notes_put(txn, SHELF_MISSES, name, sum) < 0)
			return failure(txn->err);
	}
	return 0;
}

static int write_counts(struct engine *engine, json_t *counts, struct error *err)
{
	return json_object_size(counts) > 0 ? store_write(engine->store, add_counts, counts, err)
					    : 0;
}

/* Counts are only hints, and worth neither a failure nor a line in the log at every save. */
static int write_counts_if_room(struct engine *engine, json_t *counts, struct error *err)
{
	int status;

	if (json_object_size(counts) == 0 || store_is_read_only(engine->store))
		return 0;
	status = write_counts(engine, counts, err);
	if (!atomic_exchange(&engine->misses->lacked_room, status == ERR_NO_SPACE) &&
	    status == ERR_NO_SPACE)
		log_warning("misses are not counted for now: %s", err->message);
	return status == ERR_NO_SPACE ? 0 : status;
}

int misses_save(struct engine *engine, struct error *err)
{
	autojson *counts = NULL;

	pthread_mutex_lock(&engine->misses->mutex);
	counts = STEAL(engine->misses->counts);
	pthread_mutex_unlock(&engine->misses->mutex);
	return write_counts_if_room(engine, counts, err);
}

static int read_all(struct engine *engine, json_t *all, struct error *err)
{
	autotxn txn = { 0 };

	if (misses_save(engine, err) < 0 || store_read(engine->store, &txn, err) < 0)
		return failure(err);
	return notes_all(&txn, SHELF_MISSES, all);
}

static json_t *query_of(const char *name)
{
	autojson *query = json_object();

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		size_t length = strcspn(name, "\t");

		if (json_object_set_new(query, parts[i],
					length > 0 ? json_stringn(name, length) : json_null()) < 0)
			return NULL;
		name += length + (name[length] != '\0');
	}
	if (*name && json_object_update_new(query, json_loads(name, 0, NULL)) < 0)
		return NULL;
	return STEAL(query);
}

/* A query that has become bad input, as when its task has changed, is over too. */
static bool still_misses(struct engine *engine, json_t *query)
{
	autoquestion question = { .is_uncounted = true };
	autotext answer = { 0 };
	bool is_exact = false;
	struct error err;

	if (question_from_json(query, &question, &err) < 0 ||
	    question_answer(engine, &question, &answer, &is_exact, &err) < 0)
		return err.kind != ERR_INPUT;
	return !is_exact;
}

struct remedy {
	const struct device *device; /* of this host that could tune a miss, or NULL */
	bool is_in_fleet;	     /* another host could */
};

static bool is_of_external_task(struct engine *engine, const json_t *query, const char *backend)
{
	autoshared *shared = NULL;
	struct error ignored;

	return catalog_by_name(engine->catalog, json_get_string(query, "task"), backend, &shared,
			       &ignored) == 0 &&
	       shared->task->is_external;
}

/* Only the model that was asked about can make an answer exact. */
static struct remedy remedy_for(struct engine *engine, const json_t *query)
{
	struct remedy remedy = { 0 };
	autotarget *target = NULL;
	struct error ignored;

	if (*json_get_string(query, "device"))
		devices_find(engine->devices, json_get_string(query, "device"), &remedy.device,
			     &ignored);
	else if (target_parse(json_get_string(query, "target"), &target, &ignored) == 0)
		remedy.device = devices_find_model(engine->devices, target);
	if (remedy.device)
		remedy.is_in_fleet = placement_count_peers(engine, remedy.device) > 0;
	else if (engine->fleet && target && !streq(target->model, UNKNOWN_MODEL))
		remedy.is_in_fleet =
			fleet_count(engine->fleet, &(struct selector){ .target = target }) > 0;
	if ((remedy.device || remedy.is_in_fleet) &&
	    is_of_external_task(engine, query,
				remedy.device ? remedy.device->backend : target_backend(target)))
		return (struct remedy){ 0 };
	if (remedy.device && !devices_offers(engine->devices, remedy.device))
		remedy.device = NULL;
	return remedy;
}

static int insert_miss(struct engine *engine, json_t *list, json_t *query, int64_t count,
		       struct error *err)
{
	const struct remedy remedy = remedy_for(engine, query);
	const struct device *device = remedy.device;
	size_t at = json_array_size(list);

	while (at > 0 && json_get_integer(json_array_get(list, at - 1), "count") < count)
		at--;
	if (json_put(query, "count", json_integer(count), err) < 0 ||
	    json_put(query, "tunable_on", device ? json_string(device->id) : json_null(), err) <
		    0 ||
	    (engine->fleet &&
	     json_put(query, "in_fleet", json_boolean(remedy.is_in_fleet), err) < 0))
		return failure(err);
	return json_array_insert(list, at, query) < 0 ? fail_memory(err) : 0;
}

int misses_list(struct engine *engine, json_t *list, struct error *err)
{
	autojson *all = json_object();
	autojson *over = json_object();
	const char *name;
	json_t *note;

	if (read_all(engine, all, err) < 0)
		return failure(err);
	json_object_foreach(all, name, note) {
		autojson *query = query_of(name);

		if (!query)
			return fail_memory(err);
		if ((still_misses(engine, query) ? insert_miss(engine, list, query,
							       json_get_integer(note, "count"), err)
						 : json_put(over, name, json_null(), err)) < 0)
			return failure(err);
	}
	return write_counts_if_room(engine, over, err);
}

int misses_clear(struct engine *engine, struct error *err)
{
	autojson *all = json_object();
	const char *name;
	json_t *note;

	if (read_all(engine, all, err) < 0)
		return failure(err);
	json_object_foreach(all, name, note)
		json_object_set(all, name, json_null());
	return write_counts(engine, all, err);
}
