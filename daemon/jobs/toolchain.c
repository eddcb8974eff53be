#include "daemon/jobs/toolchain.h"

#include "task/toolchain/build_environment.h"
#include "task/toolchain/compiler.h"
#include "task/toolchain/dependencies.h"

#define VERSION_SECONDS 30

static int add_version(struct text *version, struct worker *worker,
		       const struct cancel_token *cancel, struct error *err)
{
	const struct call_limits limits = { cancel, VERSION_SECONDS, VERSION_SECONDS };
	autojson *request = json_pack("{s:s}", "do", "compiler");
	autojson *reply = NULL;
	struct casualty casualty;

	if (worker_call(worker, request, &limits, &reply, &casualty, err) < 0)
		return failure(err);
	text_add(version, json_get_string(reply, "version"));
	return text_check(version, err);
}

static int settle_device(struct job_plan *spec, const struct worker_config *shop,
			 struct worker *worker, const struct cancel_token *cancel,
			 struct error *err)
{
	const struct device *device = spec->resolved.device;
	const char *compiler = device->compiler;
	autotext version = { 0 };
	autotext driver = { 0 };

	if ((shop->compiler && add_version(&version, worker, cancel, err) < 0) ||
	    text_add_runtime(&driver, device->driver, spec->workload->task, shop->environment,
			     err) < 0)
		return failure(err);
	if (shop->compiler && !compiler_versions_match(text_string(&version), compiler))
		compiler = text_string(&version);
	if (!*compiler && shop->compiler)
		return fail(err, ERR_FAILED,
			    "the C compiler '%s', from --compiler or CC, does not run; if it is "
			    "installed, name its directory under [confine] readable",
			    shop->compiler);
	if (!*compiler)
		return fail(
			err, ERR_FAILED,
			"the C compiler '%s' does not run; install one, or name it in CC or the "
			"config file",
			shop->settings->compiler);
	return resolved_workload_set_toolchain(&spec->resolved, compiler, text_string(&driver),
					       err);
}

int job_toolchain_settle(struct job_plan *spec, const struct worker_config *shop,
			 struct store *store, const struct cancel_token *cancel, struct error *err)
{
	/* In this role it loads no driver, and it starts only if it is asked something. */
	autojson *opening = worker_config_opening(shop, "reference");
	autoworker worker = { .scratch = shop->scratch, .opening = opening };

	if (!opening)
		return fail_memory(err);
	if (settle_device(spec, shop, &worker, cancel, err) < 0)
		return failure(err);
	if (!shop->tracker)
		return 0;
	if (tracker_start(shop->tracker, store, spec->resolved.shared->task, &worker, cancel, err) <
	    0)
		return failure(err);
	return resolved_workload_set_source_hash(
		&spec->resolved, dependencies_source_hash(shop->tracker->dependencies), err);
}
