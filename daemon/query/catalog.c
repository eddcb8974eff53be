#include "daemon/query/catalog.h"

#include <pthread.h>

#include "base/memory.h"
#include "store/records/privacy.h"
#include "store/records/tasks.h"
#include "task/load/builtin.h"
#include "task/load/load.h"

#define CACHED_TASKS 32

struct catalog {
	struct store *store;
	struct shared_task *built_in;
	size_t built_in_count;
	pthread_mutex_t mutex;
	struct shared_task *cache[CACHED_TASKS]; /* the most recently used first */
};

int catalog_new(struct store *store, struct catalog **out, struct error *err)
{
	struct catalog *catalog = *out = xmalloc(sizeof(*catalog));
	autofree struct task **tasks = NULL;
	size_t count = 0;
	int status = builtin_load_all(&tasks, &count, err);

	*catalog = (struct catalog){ store, xcalloc(count, sizeof(*catalog->built_in)), count,
				     .mutex = PTHREAD_MUTEX_INITIALIZER };
	for (size_t i = 0; i < count; i++)
		catalog->built_in[i] = (struct shared_task){ .task = tasks[i], .built_in = true };
	return status;
}

void catalog_free(struct catalog *catalog)
{
	if (!catalog)
		return;
	for (size_t i = 0; i < catalog->built_in_count; i++)
		task_free(catalog->built_in[i].task);
	for (size_t i = 0; i < CACHED_TASKS; i++)
		shared_task_release(catalog->cache[i]);
	free(catalog->built_in);
	free(catalog);
}

void shared_task_release(struct shared_task *shared)
{
	if (!shared || shared->built_in || --shared->holders > 0)
		return;
	task_free(shared->task);
	free(shared);
}

static struct shared_task *find_built_in(struct catalog *catalog, const char *name,
					 const char *backend)
{
	for (size_t i = 0; i < catalog->built_in_count; i++) {
		const struct task *task = catalog->built_in[i].task;

		if (streq(task->name, name) && (!backend || streq(task->backend, backend)))
			return &catalog->built_in[i];
	}
	return NULL;
}

/* Moves @shared to the front, from position @from. With the mutex held. */
static void put_first(struct catalog *catalog, size_t from, struct shared_task *shared)
{
	memmove(catalog->cache + 1, catalog->cache, from * sizeof(void *));
	catalog->cache[0] = shared;
}

static struct shared_task *find_cached(struct catalog *catalog, const struct digest *definition)
{
	struct shared_task *found = NULL;

	pthread_mutex_lock(&catalog->mutex);
	for (size_t i = 0; i < CACHED_TASKS && catalog->cache[i] && !found; i++) {
		if (digest_equal(&catalog->cache[i]->task->definition_hash, definition)) {
			found = catalog->cache[i];
			found->holders++;
			put_first(catalog, i, found);
		}
	}
	pthread_mutex_unlock(&catalog->mutex);
	return found;
}

static int share(json_t *definition, struct shared_task **out, struct error *err)
{
	autofree struct shared_task *shared = xcalloc(1, sizeof(*shared));

	if (task_parse(definition, &shared->task, err) < 0)
		return fail_at(err, "task");
	shared->holders = 1;
	*out = STEAL(shared);
	return 0;
}

static int load_stored(struct catalog *catalog, const struct stored_task *stored,
		       struct shared_task **out, struct error *err)
{
	autojson *definition = NULL;
	struct shared_task *evicted;

	*out = find_cached(catalog, &stored->definition_hash);
	if (*out)
		return 0;
	if (json_parse(stored->definition, strlen(stored->definition), &definition, err) < 0 ||
	    share(definition, out, err) < 0)
		return failure(err);
	(*out)->holders++;
	pthread_mutex_lock(&catalog->mutex);
	evicted = catalog->cache[CACHED_TASKS - 1];
	put_first(catalog, CACHED_TASKS - 1, *out);
	pthread_mutex_unlock(&catalog->mutex);
	shared_task_release(evicted);
	return 0;
}

int catalog_by_name(struct catalog *catalog, const char *name, const char *backend,
		    struct shared_task **out, struct error *err)
{
	autotxn txn = { 0 };

	*out = find_built_in(catalog, name, backend);
	if (*out)
		return 0;
	if (store_read(catalog->store, &txn, err) < 0)
		return failure(err);
	for (size_t i = 0; backend_to_try(backend, i); i++) {
		struct stored_task stored;
		int found = tasks_get(&txn, name, backend_to_try(backend, i), &stored);

		if (found != 0)
			return found < 0 ? found : load_stored(catalog, &stored, out, err);
	}
	*out = find_built_in(catalog, name, NULL);
	if (*out && backend && backend_is_external(backend))
		return task_check_backend((*out)->task, backend, err);
	*out = NULL;
	return fail_input(
		err, "there is no task '%s'%s%s: it is neither a file, nor built in, nor stored",
		name, backend ? " for " : "", backend ? backend : "");
}

int catalog_by_definition(struct catalog *catalog, json_t *definition, struct shared_task **out,
			  struct error *err)
{
	autoshared *sent = NULL;
	struct shared_task *built_in;

	if (share(definition, &sent, err) < 0)
		return failure(err);
	if (!find_built_in(catalog, sent->task->name, NULL)) {
		*out = STEAL(sent);
		return 0;
	}
	built_in = find_built_in(catalog, sent->task->name, sent->task->backend);
	if (!built_in ||
	    !digest_equal(&built_in->task->definition_hash, &sent->task->definition_hash))
		return fail_input(err, "name: '%s' is reserved for a built-in task; choose another",
				  sent->task->name);
	*out = built_in;
	return 0;
}

int catalog_is_private(struct catalog *catalog, const struct shared_task *shared, uint32_t viewer,
		       uint32_t *owner, struct error *err)
{
	const struct task *task = shared->task;
	struct stored_task stored;
	autotxn txn = { 0 };
	int found;

	if (viewer == ADMIN_VIEWER || shared->built_in || task->is_external)
		return 0;
	if (store_read(catalog->store, &txn, err) < 0 ||
	    (found = tasks_get(&txn, task->name, task->backend, &stored)) < 0)
		return failure(err);
	/* It may have been replaced since it was found. */
	*owner = found && digest_equal(&stored.definition_hash, &task->definition_hash)
			 ? stored.owner
			 : NO_OWNER;
	return *owner != viewer;
}

struct listing {
	json_t *list;
	struct error *err;
};

/* Takes over @owner, which is null for a built-in task. */
static json_t *summary_of(json_t *definition, json_t *owner)
{
	const char *backend = json_get_string(definition, "backend");

	return json_pack("{s:s, s:s, s:b, s:o, s:s, s:O*}", "name",
			 json_get_string(definition, "name"), "backend",
			 *backend ? backend : HOST_KIND->name, "built_in", json_is_null(owner),
			 "owner", owner, "description", json_get_string(definition, "description"),
			 "shape", json_object_get(definition, "shape"));
}

static int summarise_stored(const struct stored_task *stored, void *context)
{
	struct listing *listing = context;
	autojson *definition = NULL;

	if (json_parse(stored->definition, strlen(stored->definition), &definition, listing->err) <
	    0)
		return failure(listing->err);
	json_array_append_new(listing->list, summary_of(definition, json_integer(stored->owner)));
	return 0;
}

int catalog_list(struct catalog *catalog, json_t *list, struct error *err)
{
	autotxn txn = { 0 };

	for (size_t i = 0; i < catalog->built_in_count; i++)
		json_array_append_new(
			list, summary_of(catalog->built_in[i].task->definition, json_null()));
	if (store_read(catalog->store, &txn, err) < 0)
		return failure(err);
	return tasks_each(&txn, summarise_stored, &(struct listing){ list, err });
}
