#include "daemon/jobs/tuning/toolchain.h"

#include "daemon/workers/requests.h"
#include "task/toolchain/build_environment.h"
#include "task/toolchain/compiler.h"
#include "task/toolchain/dependencies.h"

static int settle_device(struct job_plan *plan, const struct worker_config *workers,
			 struct worker *worker, const struct cancel_token *cancel,
			 struct error *err)
{
	const struct device *device = plan->resolved.device;
	const char *compiler = device->compiler;
	autotext version = { 0 };
	autotext driver = { 0 };

	if ((workers->compiler && worker_compiler_version(worker, cancel, &version, err) < 0) ||
	    text_add_runtime(&driver, device->driver, plan->workload->task, workers->environment,
			     err) < 0)
		return failure(err);
	if (workers->compiler && !compiler_versions_match(text_string(&version), compiler))
		compiler = text_string(&version);
	if (!*compiler && workers->compiler)
		return fail(err, ERR_FAILED,
			    "the C compiler '%s', from --compiler or CC, does not run; if it is "
			    "installed, name its directory under [confine] readable",
			    workers->compiler);
	if (!*compiler)
		return fail(
			err, ERR_FAILED,
			"the C compiler '%s' does not run; install one, or name it in CC or the "
			"config file",
			workers->settings->compiler);
	return resolved_workload_set_toolchain(&plan->resolved, compiler, text_string(&driver),
					       err);
}

int job_toolchain_settle(struct job_plan *plan, const struct worker_config *workers,
			 struct store *store, const struct cancel_token *cancel, struct error *err)
{
	/* In this role it loads no driver, and it starts only if it is asked something. */
	autoworker worker = { .config = workers, .role = WORKER_REFERENCE };

	if (settle_device(plan, workers, &worker, cancel, err) < 0)
		return failure(err);
	if (!workers->tracker)
		return 0;
	if (tracker_start(workers->tracker, store, plan->resolved.shared->task, &worker, cancel,
			  err) < 0)
		return failure(err);
	resolved_workload_set_source(&plan->resolved,
				     dependencies_source_hash(workers->tracker->dependencies));
	return 0;
}
