/* The table of routes, and those that only describe the daemon. */
#include "daemon/api/api.h"

#include "daemon/fleet/fleet.h"
#include "daemon/fleet/placement.h"
#include "daemon/query/catalog.h"
#include "daemon/query/misses.h"
#include "daemon/workers/devices.h"
#include "task/outline.h"

int api_read_flag(const struct request *request, const char *name, bool *out, struct error *err)
{
	const char *word = request_parameter(request, name);

	if (word && !streq(word, "true") && !streq(word, "false"))
		return fail_input(err, "%s must be true or false, not '%s'", name, word);
	*out = word && streq(word, "true");
	return 0;
}

struct recording_hints api_read_hints(const struct request *request)
{
	return (struct recording_hints){ .name = request_parameter(request, "name"),
					 .target = request_parameter(request, "target"),
					 .file = request_parameter(request, "file"),
					 .goal = request_parameter(request, "goal") };
}

static int get_health(struct request *request, struct error *err)
{
	if (store_check_health(request->engine->store, err) < 0)
		return failure(err);
	return request_reply(request,
			     json_pack("{s:s, s:s, s:i}", "status", "ok", "version",
				       PACKAGE_VERSION, "store_format", STORE_FORMAT),
			     err);
}

static int add_fleet(struct engine *engine, json_t *reply, struct error *err)
{
	const struct device *device;
	json_t *json;
	size_t i;

	if (fleet_describe(engine->fleet, &json, err) < 0 ||
	    json_put(reply, "fleet", json, err) < 0)
		return failure(err);
	json_array_foreach(json_object_get(reply, "devices"), i, json)
		if (devices_find(engine->devices, json_get_string(json, "id"), &device, err) < 0 ||
		    json_put(json, "peers",
			     json_integer((json_int_t)placement_count_peers(engine, device)),
			     err) < 0)
			return failure(err);
	return 0;
}

static int get_devices(struct request *request, struct error *err)
{
	struct engine *engine = request->engine;
	autojson *reply = NULL;

	if (devices_to_json(engine->devices, &reply, err) < 0 ||
	    (engine->fleet && add_fleet(engine, reply, err) < 0))
		return failure(err);
	return request_reply(request, STEAL(reply), err);
}

static int list_tasks(struct request *request, struct error *err)
{
	autojson *tasks = json_array();

	if (catalog_list(request->engine->catalog, tasks, err) < 0)
		return failure(err);
	return request_reply(request, json_pack("{s:O}", "tasks", tasks), err);
}

static int get_task(struct request *request, struct error *err)
{
	const char *backend = request_parameter(request, "backend");
	autoshared *shared = NULL;
	json_t *outline;
	uint32_t owner;
	int is_private;

	if (backend && name_index(backend_names, BACKEND_COUNT + 1, backend) < 0)
		return fail_input(err, "backend: '%s' is none of cpu, opencl, cuda and external",
				  backend);
	if (catalog_by_name(request->engine->catalog, request->rest, backend, &shared, err) < 0) {
		err->kind = err->kind == ERR_INPUT ? ERR_NOT_FOUND : err->kind;
		return failure(err);
	}
	is_private = catalog_is_private(request->engine->catalog, shared,
					caller_as_viewer(&request->caller), &owner, err);
	if (is_private == 0)
		return request_reply(request, json_incref(shared->task->bundle), err);
	if (is_private < 0 || task_to_outline(shared->task, &outline, err) < 0)
		return failure(err);
	return request_reply(request, outline, err);
}

static int list_misses(struct request *request, struct error *err)
{
	autojson *misses = json_array();

	if (request_take_turn(request, TOLL_ANALYSIS, err) < 0 ||
	    misses_list(request->engine, misses, err) < 0)
		return failure(err);
	return request_reply(request, json_pack("{s:O}", "misses", misses), err);
}

static int clear_misses(struct request *request, struct error *err)
{
	return misses_clear(request->engine, err) < 0 ? failure(err) : list_misses(request, err);
}

const struct route api_routes[] = {
	{ "GET", "/v1/best",
	  " task shape workload target device cache require workspace_limit reproducible "
	  "compiler_version ",
	  FOR_ANYONE, api_get_best },
	{ "POST", "/v1/best", " ", FOR_ANYONE, api_post_best },
	{ "POST", "/v1/explain", " ", FOR_ANYONE, api_explain },
	{ "GET", "/v1/misses", " ", FOR_ANYONE, list_misses },
	{ "DELETE", "/v1/misses", " ", FOR_TUNERS, clear_misses },
	{ "POST", "/v1/jobs", " ", FOR_TUNERS, api_submit_job },
	{ "GET", "/v1/jobs", " limit ", FOR_ANYONE, api_list_jobs },
	{ "GET", "/v1/jobs/", " after wait ", FOR_ANYONE, api_get_job },
	{ "DELETE", "/v1/jobs/", " ", FOR_TUNERS, api_cancel_job },
	{ "POST", "/v1/leases", " ", FOR_TUNERS, api_ask },
	{ "POST", "/v1/leases/", " ", FOR_TUNERS, api_tell },
	{ "POST", "/v1/replays", " trials seed strategy name target file goal ", FOR_TUNERS_FILES,
	  api_replay },
	{ "POST", "/v1/import", " strict name target file goal ", FOR_TUNERS_FILES, api_import },
	{ "GET", "/v1/export", " format target name version task shape ", FOR_TUNERS, api_export },
	{ "GET", "/v1/report", " task shape target ", FOR_ANYONE, api_report },
	{ "GET", "/v1/packages", " ", FOR_ANYONE, api_list_packages },
	{ "POST", "/v1/packages", " file ", FOR_TUNERS_FILES, api_install_package },
	{ "DELETE", "/v1/packages/", " ", FOR_TUNERS, api_remove_package },
	{ "GET", "/v1/backup", " ", FOR_TUNERS, api_backup },
	{ "GET", "/v1/check", " ", FOR_TUNERS, api_check },
	{ "POST", "/v1/prune", " older_than keep dry_run ", FOR_TUNERS, api_prune },
	{ "GET", "/v1/tasks", " ", FOR_ANYONE, list_tasks },
	{ "GET", "/v1/tasks/", " backend ", FOR_ANYONE, get_task },
	{ "GET", "/v1/devices", " ", FOR_ANYONE, get_devices },
	{ "POST", "/v1/doctor", " ", FOR_TUNERS, api_doctor },
	{ "GET", "/v1/health", " ", FOR_ANYONE, get_health },
	{ "GET", "/metrics", " ", FOR_ANYONE, api_metrics },
	{ 0 },
};
