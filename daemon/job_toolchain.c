#include "daemon/job_toolchain.h"

#include "core/build_environment.h"
#include "core/compiler.h"
#include "core/dependencies.h"

#define VERSION_SECONDS 30

static int add_version(struct text *version, struct worker *worker, const struct patience *patience,
		       struct error *err)
{
	const struct call_limits limits = { patience, VERSION_SECONDS, VERSION_SECONDS };
	autojson *request = json_pack("{s:s}", "do", "compiler");
	autojson *reply = NULL;
	struct casualty casualty;

	if (worker_call(worker, request, &limits, &reply, &casualty, err) < 0)
		return failure(err);
	text_add(version, json_get_string(reply, "version"));
	return text_check(version, err);
}

static int settle_device(struct order *order, const struct workshop *shop, struct worker *worker,
			 const struct patience *patience, struct error *err)
{
	const struct device *device = order->subject.device;
	const char *compiler = device->compiler;
	autotext version = { 0 };
	autotext driver = { 0 };

	if ((shop->compiler && add_version(&version, worker, patience, err) < 0) ||
	    text_add_runtime(&driver, device->driver, order->workload->task, shop->environment,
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
	return subject_set_toolchain(&order->subject, compiler, text_string(&driver), err);
}

int job_toolchain_settle(struct order *order, const struct workshop *shop, struct store *store,
			 const struct patience *patience, struct error *err)
{
	/* In this role it loads no driver, and it starts only if it is asked something. */
	autojson *opening = workshop_opening(shop, "reference");
	autoworker worker = { .scratch = shop->scratch, .opening = opening };

	if (!opening)
		return fail_memory(err);
	if (settle_device(order, shop, &worker, patience, err) < 0)
		return failure(err);
	if (!shop->tracker)
		return 0;
	if (tracker_start(shop->tracker, store, order->subject.shared->task, &worker, patience,
			  err) < 0)
		return failure(err);
	return subject_set_source_hash(&order->subject,
				       dependencies_source_hash(shop->tracker->dependencies), err);
}
