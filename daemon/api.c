/* The table of routes, and those that only describe the daemon. */
#include "daemon/api.h"

#include "daemon/catalog.h"
#include "daemon/devices.h"

static int get_health(struct request *request, struct error *err)
{
	autotxn txn = { 0 };

	if (store_read(request->engine->store, &txn, err) < 0)
		return failure(err);
	return request_reply(request,
			     json_pack("{s:s, s:s, s:i}", "status", "ok", "version",
				       PACKAGE_VERSION, "store_format", STORE_FORMAT),
			     err);
}

static int get_devices(struct request *request, struct error *err)
{
	json_t *devices;

	if (devices_to_json(request->engine->devices, &devices, err) < 0)
		return failure(err);
	return request_reply(request, devices, err);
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

	if (backend && name_index(backend_names, BACKEND_COUNT, backend) < 0)
		return fail_input(err, "backend: '%s' is none of cpu, opencl and cuda", backend);
	if (catalog_by_name(request->engine->catalog, request->rest, backend, &shared, err) < 0) {
		err->kind = err->kind == ERR_INPUT ? ERR_NOT_FOUND : err->kind;
		return failure(err);
	}
	return request_reply(request, json_incref(shared->task->bundle), err);
}

const struct route api_routes[] = {
	{ "GET", "/v1/best", " task shape target device cache require ", api_get_best },
	{ "POST", "/v1/best", " ", api_post_best },
	{ "POST", "/v1/jobs", " ", api_submit_job },
	{ "GET", "/v1/jobs", " limit ", api_list_jobs },
	{ "GET", "/v1/jobs/", " after wait ", api_get_job },
	{ "DELETE", "/v1/jobs/", " ", api_cancel_job },
	{ "GET", "/v1/tasks", " ", list_tasks },
	{ "GET", "/v1/tasks/", " backend ", get_task },
	{ "GET", "/v1/devices", " ", get_devices },
	{ "GET", "/v1/health", " ", get_health },
	{ 0 },
};
