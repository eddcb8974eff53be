/* The route that analyses trials. */
#include "daemon/api/handlers.h"
#include "daemon/query/catalog.h"
#include "report/analysis/analysis.h"
#include "report/codec.h"
#include "task/target/parse.h"

/* NULL if the task is not here, no longer allows this shape, or has no default. */
static json_t *default_config(const struct series_summary *series, const struct target *target,
			      void *catalog)
{
	autoshared *shared = NULL;
	autoworkload *workload = NULL;
	struct error ignored;
	struct config config;
	struct shape shape;

	if (catalog_by_name(catalog, series->task, series->backend, &shared, &ignored) < 0)
		return NULL;
	shape_init(&shape, shared->task);
	if (shape_read_json(&shape, series->shape, &ignored) < 0 ||
	    workload_new(&shape, target, &workload, &ignored) < 0 ||
	    workload_default(workload, &config, &ignored) < 0)
		return NULL;
	return config_to_json(workload, &config);
}

int api_report(struct request *request, struct error *err)
{
	const char *target_text = request_parameter(request, "target");
	const struct cancel_token cancel = request_cancel_token(request);
	const struct report_source source = { request->engine->store, &cancel, default_config,
					      request->engine->catalog };
	autotarget *target = NULL;
	autoreport report = { 0 };

	if (request_take_turn(request, QUOTA_ANALYSIS, err) < 0 ||
	    (target_text && target_parse(target_text, &target, err) < 0) ||
	    report_analyse(&source,
			   &(struct series_filter){ request_parameter(request, "task"),
						    request_parameter(request, "shape"), target,
						    caller_as_viewer(&request->caller) },
			   &report, err) < 0)
		return failure(err);
	return request_reply(request, report_to_json(&report), err);
}
