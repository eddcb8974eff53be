#include "daemon/api/probe.h"

#include <stdio.h>

#include "base/directory.h"
#include "base/file.h"
#include "daemon/workers/measurer.h"
#include "daemon/workers/scratch.h"
#include "store/db/store.h"
#include "task/load/load.h"

#define TIMEOUT_SECONDS 120
#define LOCK_SECONDS 3

static const char escape_attempts[] =
	"#include <fcntl.h>\n"
	"#include <signal.h>\n"
	"#include <stdio.h>\n"
	"#include <sys/socket.h>\n"
	"#include <unistd.h>\n"
	"#define TRY(call, what) if (call >= 0) fputs(what, stderr), _exit(1)\n"
	"void probe(int *y)\n"
	"{\n"
	"	TRY(open(STORE \"/data.mdb\", O_RDONLY), \"it opened the store\");\n"
	"	TRY(socket(AF_UNIX, SOCK_STREAM, 0), \"it made a socket\");\n"
	"	TRY(kill(DAEMON, 0), \"it could signal the daemon\");\n"
	"	*y = 1;\n"
	"}\n";

static json_t *bundle_for(const struct device *device, const char *source)
{
	return json_pack(
		"{s:s, s:s, s:s, s:s, s:{}, s:o*, s:{s:s}, s:[{s:s, s:s, s:i, s:s, s:{s:i}}]}",
		"name", "probe", "backend", device->backend, "source", "probe.c", "entry", "probe",
		"params", "global", device->kind->is_host ? NULL : json_pack("[i]", 1), "files",
		"probe.c", source, "args", "name", "y", "type", "int32", "size", 1, "access",
		"write", "expect", "fill", 1);
}

static int race_alone(const struct worker_config *config, const struct cancel_token *cancel,
		      struct error *err)
{
	CLEANUP(worker_measurer_free) struct worker_measurer workers = { 0 };
	const struct race race = { .kind = RACE_CHECK, .count = 1 };
	struct race_result result;

	if (worker_measurer_init(&workers, config, err) < 0 ||
	    workers.measurer.race(&workers.measurer, &race, cancel, &result, err) < 0)
		return failure(err);
	return result.failed < 0 ? 0
				 : fail(err, ERR_CANDIDATE, "a test kernel failed as %s: %s",
					trial_status_name(result.outcomes[0].status),
					result.outcomes[0].reason);
}

static int probe(struct engine *engine, const struct device *device, const char *source,
		 const struct cancel_token *cancel, struct error *err)
{
	autojson *bundle = bundle_for(device, source);
	struct workload *workload = NULL;
	autofree char *scratch = NULL;
	autotask *task = NULL;
	struct locking locking = { engine->settings, LOCK_SECONDS, false };
	struct shape shape;
	char name[32];
	int status;

	if (task_parse(bundle, &task, err) < 0)
		return failure(err);
	shape_init(&shape, task);
	snprintf(name, sizeof(name), SCRATCH_OF_THREAD "%d", gettid());
	status = workload_new(&shape, device->target, &workload, err);
	if (status == 0)
		status = scratch_make(engine, name, &scratch, err);
	if (status == 0) {
		status = race_alone(&(struct worker_config){ .settings = engine->settings,
							     .workload = workload,
							     .device = device,
							     .store = store_dir(engine->store),
							     .scratch = scratch,
							     .cache = CACHE_WARM,
							     .timeout = TIMEOUT_SECONDS,
							     .locking = &locking },
				    cancel, err);
		directory_remove(scratch);
	}
	workload_free(workload);
	return status;
}

int probe_device(struct engine *engine, const struct device *device,
		 const struct cancel_token *cancel, struct error *err)
{
	return probe(engine, device, device->kind->probe_source, cancel, err);
}

int probe_confinement(struct engine *engine, const struct device *cpu,
		      const struct cancel_token *cancel, struct error *err)
{
	autotext source = { 0 };

	text_printf(&source, "#define DAEMON %d\n#define STORE \"", getpid());
	for (const char *at = store_dir(engine->store); *at; at++)
		text_printf(&source, "\\%03o", (unsigned char)*at);
	text_printf(&source, "\"\n%s", escape_attempts);
	return probe(engine, cpu, source.data, cancel, err);
}
