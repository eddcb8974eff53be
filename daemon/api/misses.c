/* The routes that list and clear the queries which got no exact answer. */
#include "daemon/query/misses.h"
#include "daemon/api/handlers.h"
#include "daemon/fleet/fleet.h"
#include "daemon/workers/devices.h"
#include "task/target/parse.h"

/* Where a job could tune a miss. */
struct remedy {
	const struct device *device; /* of this host, or NULL */
	bool is_in_fleet;	     /* on another host */
};

static bool is_external_task(struct engine *engine, const char *name, const char *backend)
{
	autoshared *shared = NULL;
	struct error ignored;

	return name && catalog_by_name(engine->catalog, name, backend, &shared, &ignored) == 0 &&
	       shared->task->is_external;
}

/* Only the model that was asked about can make an answer exact. */
static struct remedy remedy_for(struct engine *engine, const struct query_request *query)
{
	struct remedy remedy = { 0 };
	autotarget *target = NULL;
	struct error ignored;

	if (query->words.device)
		devices_find(engine->devices, query->words.device, &remedy.device, &ignored);
	else if (query->words.target_text &&
		 target_parse(query->words.target_text, &target, &ignored) == 0)
		remedy.device = devices_find_model(engine->devices, target);
	if (remedy.device)
		remedy.is_in_fleet = fleet_count_peers(engine->fleet, remedy.device) > 0;
	else if (engine->fleet && target && !streq(target->model, UNKNOWN_MODEL))
		remedy.is_in_fleet = fleet_count_for_target(engine->fleet, target) > 0;
	if ((remedy.device || remedy.is_in_fleet) &&
	    is_external_task(engine, query->words.task_name,
			     remedy.device ? remedy.device->backend : target_backend(target)))
		return (struct remedy){ 0 };
	if (remedy.device && !devices_offers(engine->devices, remedy.device))
		remedy.device = NULL;
	return remedy;
}

/* The commonest come first. */
static void list_miss(struct engine *engine, const struct query_request *query, int64_t count,
		      void *list)
{
	const struct remedy remedy = remedy_for(engine, query);
	json_t *json = json_pack("{s:s?, s:s?, s:s?, s:s?, s:s?}", "task", query->words.task_name,
				 "shape", query->words.shape_pairs, "device", query->words.device,
				 "target", query->words.target_text, "cache", query->cache);
	size_t at = json_array_size(list);
	struct error ignored;

	filter_to_json(&query->filter, json, &ignored);
	json_object_set_new(json, "count", json_integer(count));
	json_object_set_new(json, "tunable_on",
			    json_text_or_null(remedy.device ? remedy.device->id : NULL));
	if (engine->fleet)
		json_object_set_new(json, "in_fleet", json_boolean(remedy.is_in_fleet));
	while (at > 0 && json_get_integer(json_array_get(list, at - 1), "count") < count)
		at--;
	json_array_insert_new(list, at, json);
}

int api_list_misses(struct request *request, struct error *err)
{
	autojson *list = json_array();

	if (request_take_turn(request, QUOTA_ANALYSIS, err) < 0 ||
	    misses_each(request->engine, list_miss, list, err) < 0)
		return failure(err);
	return request_reply(request, json_pack("{s:O}", "misses", list), err);
}

int api_clear_misses(struct request *request, struct error *err)
{
	return misses_clear(request->engine, err) < 0 ? failure(err)
						      : api_list_misses(request, err);
}
