#include "daemon/workers/config.h"

#include "base/cores.h"
#include "daemon/workers/confinement.h"
#include "task/toolchain/build_environment.h"

int worker_config_encode(const struct worker_config *config, enum worker_role role, json_t **out,
			 struct error *err)
{
	const struct settings *settings = config->settings;
	const char *compiler = config->compiler ? config->compiler : settings->compiler;
	autojson *shape = shape_to_json(&config->workload->shape);
	autojson *hidden = confinement_hidden_paths(settings, config->store, config->scratch);
	autojson *own_environment = NULL;
	autojson *environment = NULL;
	autotext reserved = { 0 };
	struct worker_request request = { .action = WORKER_DO_OPEN };

	if (build_environment_read(NULL, &own_environment, err) < 0 ||
	    build_environment_read(config->environment, &environment, err) < 0)
		return failure(err);
	text_add_cores(&reserved, &settings->reserved_cores);
	request.open = (struct open_request){
		.role = role,
		.task = config->workload->task->bundle,
		.shape = shape,
		.device = config->device->json,
		.cache = config->cache,
		.seed = config->seed,
		.reserved_cores = text_string(&reserved),
		.is_confined = settings->confine.mode != CONFINE_OFF,
		.confinement = confinement_rules_of(settings, hidden),
		.trusted = { settings->compiler, own_environment },
		.toolchain = { compiler, environment },
	};
	if (config->trusts_caller)
		request.open.trusted = request.open.toolchain;
	*out = worker_request_to_json(&request);
	return 0;
}
