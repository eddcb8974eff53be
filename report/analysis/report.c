#include "report/analysis/report.h"

#include "daemon/query/catalog.h"
#include "report/analysis/analysis.h"
#include "report/codec.h"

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

int report_make(struct engine *engine, const struct selection *selection,
		const struct cancel_token *cancel, json_t **out, struct error *err)
{
	const struct report_source source = { engine->store, cancel, default_config,
					      engine->catalog };
	autoreport report = { 0 };

	if (report_analyse(&source, selection, &report, err) < 0)
		return failure(err);
	*out = report_to_json(&report);
	return 0;
}
