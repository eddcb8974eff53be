/* The routes that show the built-in and the stored tasks. */
#include "daemon/api/handlers.h"
#include "daemon/query/catalog.h"
#include "task/source/redact.h"

int api_list_tasks(struct request *request, struct error *err)
{
	autojson *tasks = json_array();

	if (catalog_list(request->engine->catalog, tasks, err) < 0)
		return failure(err);
	return request_reply(request, json_pack("{s:O}", "tasks", tasks), err);
}

int api_get_task(struct request *request, struct error *err)
{
	const char *backend = request_parameter(request, "backend");
	const struct backend_kind *kind;
	autoshared *shared = NULL;
	uint32_t owner;
	int is_private;

	if (backend && backend_kind_parse(backend, &kind, err) < 0)
		return failure(err);
	if (catalog_by_name(request->engine->catalog, request->rest, backend, &shared, err) < 0) {
		err->kind = err->kind == ERR_INPUT ? ERR_NOT_FOUND : err->kind;
		return failure(err);
	}
	is_private = catalog_is_private(request->engine->catalog, shared,
					caller_as_viewer(&request->caller), &owner, err);
	if (is_private < 0)
		return failure(err);
	return request_reply(request,
			     is_private ? task_redact(shared->task)
					: json_incref(shared->task->definition),
			     err);
}
