#include "daemon/query/misses.h"

#include <pthread.h>

#include "base/log.h"
#include "base/memory.h"
#include "store/records/documents.h"
#include "store/records/tasks.h"
#include "store/store.h"

#define MAX_MISSES 1000
#define MAX_NAME_BYTES 2048

struct misses {
	pthread_mutex_t mutex;
	json_t *counts;		 /* by name, since the last save; NULL if there are none */
	atomic_bool lacked_room; /* at the last save */
};

struct misses *misses_new(void)
{
	struct misses *misses = xcalloc(1, sizeof(*misses));

	pthread_mutex_init(&misses->mutex, NULL);
	return misses;
}

void misses_free(struct misses *misses)
{
	if (misses)
		json_decref(misses->counts);
	free(misses);
}

/*
 * A miss's name is its task, shape, device, target and cache, and then any filter as JSON. Tabs
 * separate them, and none can hold a tab.
 */
static void add_name(struct text *name, const struct resolved_workload *resolved, const char *cache)
{
	const struct task *task = resolved->shared->task;

	text_add(name, task->name);
	for (size_t i = 0; i < task->dim_count; i++) {
		if (task_hides_dim(task, i, resolved->shape.values[i]))
			continue;
		text_add(name, i > 0 ? "," : "\t");
		text_add_dim(name, &resolved->range, &resolved->shape, i);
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

	filter_to_json(filter, fields, &ignored);
	text_add(name, "\t");
	text_add_json(name, fields, JSON_COMPACT);
}

static const char *next_word(char **rest)
{
	const char *word = strsep(rest, "\t");

	return word && *word ? word : NULL;
}

/* The result borrows from @name, which it cuts up. */
static struct query_request request_of_name(char *name)
{
	struct query_request request = { 0 };
	autojson *filter = NULL;
	struct error ignored;

	request.words.task_name = next_word(&name);
	request.words.shape_pairs = next_word(&name);
	request.words.device = next_word(&name);
	request.words.target_text = next_word(&name);
	request.cache = next_word(&name);
	filter = name ? json_loads(name, 0, NULL) : NULL;
	filter_from_json(filter, &request.filter, &ignored);
	return request;
}

/* A miss is of use only if a job could be started from its task's name. */
static bool has_known_task(struct resolved_query *resolved)
{
	const struct shared_task *shared = resolved->workload.shared;
	struct stored_task stored;

	return resolved->request->words.task_name || shared->built_in ||
	       (tasks_get(&resolved->txn, shared->task->name, shared->task->backend, &stored) > 0 &&
		digest_equal(&stored.definition_hash, &shared->task->definition_hash));
}

void misses_count(struct misses *misses, struct resolved_query *resolved)
{
	const struct query_request *request = resolved->request;
	autotext name = { 0 };
	json_t *count;

	if (resolved->query.tvm || !has_known_task(resolved))
		return;
	add_name(&name, &resolved->workload, request->cache);
	if (filter_is_set(&request->filter))
		add_filter(&name, &request->filter);
	if (name.length > MAX_NAME_BYTES)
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

		if (documents_get(txn, DOCUMENT_MISS, name, &present) < 0 ||
		    documents_count(txn, DOCUMENT_MISS, &stored) < 0)
			return failure(txn->err);
		if (!json_is_null(count))
			sum = json_pack("{s:I}", "count",
					(json_int_t)json_get_integer(present, "count") +
						json_integer_value(count));
		if ((present || stored < MAX_MISSES) &&
		    documents_put(txn, DOCUMENT_MISS, name, sum) < 0)
			return failure(txn->err);
	}
	return 0;
}

/* Counts are only hints, and worth neither a failure nor a line in the log at every save. */
static int write_counts_if_room(struct engine *engine, json_t *counts, struct error *err)
{
	int status;

	if (json_object_size(counts) == 0 || store_is_read_only(engine->store))
		return 0;
	status = store_write(engine->store, add_counts, counts, err);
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
	return documents_all(&txn, DOCUMENT_MISS, all);
}

/* A query that has become bad input, as when its task has changed, is no longer a miss. */
static bool still_misses(struct engine *engine, const struct query_request *request)
{
	autoresolvedquery resolved = { 0 };
	autoanswer answer = { 0 };
	struct error err;

	if (query_resolve(engine, request, &resolved, &err) < 0 ||
	    query_find_best(&resolved, &answer) < 0)
		return err.kind != ERR_INPUT;
	return !answer_is_exact(&answer);
}

int misses_each(struct engine *engine, miss_visitor *visit, void *context, struct error *err)
{
	autojson *all = json_object();
	autojson *settled = json_object();
	const char *name;
	json_t *document;

	if (read_all(engine, all, err) < 0)
		return failure(err);
	json_object_foreach(all, name, document) {
		autofree char *words = xstrdup(name);
		const struct query_request request = request_of_name(words);

		if (still_misses(engine, &request))
			visit(engine, &request, json_get_integer(document, "count"), context);
		else
			json_object_set(settled, name, json_null());
	}
	return write_counts_if_room(engine, settled, err);
}

int misses_clear(struct engine *engine, struct error *err)
{
	autojson *all = json_object();
	const char *name;
	json_t *document;

	if (read_all(engine, all, err) < 0)
		return failure(err);
	json_object_foreach(all, name, document)
		json_object_set(all, name, json_null());
	return json_object_size(all) > 0 ? store_write(engine->store, add_counts, all, err) : 0;
}
