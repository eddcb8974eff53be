/* The route that checks whether this engine could run jobs, and says what to do if not. */
#include <glob.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/directory.h"
#include "daemon/api/handlers.h"
#include "daemon/fleet/fleet.h"
#include "daemon/http/access.h"
#include "daemon/workers/confinement.h"
#include "daemon/workers/device_lock.h"
#include "daemon/workers/devices.h"
#include "daemon/workers/measurer.h"
#include "daemon/workers/scratch.h"
#include "protocol/finding.h"
#include "store/store.h"
#include "task/load/load.h"

#define LOW_SPACE_MEBIBYTES 512
#define PROBE_SECONDS 300
#define TRIAL_SECONDS 120
#define LOCK_SECONDS 3

struct examination {
	struct engine *engine;
	const struct settings *settings;
	struct cancel_token cancel;
	json_t *checks;
	const struct device *cpu; /* if it ran a kernel */
};

PRINTF_LIKE(5, 6)
static void note(struct examination *e, const char *name, const char *status, const char *advice,
		 const char *format, ...)
{
	char finding[sizeof(((struct error *)NULL)->message)];
	va_list args;

	va_start(args, format);
	vsnprintf(finding, sizeof(finding), format, args);
	va_end(args);
	json_array_append_new(e->checks, finding_to_json(name, status, finding, advice));
}

static int change_nothing(struct txn *txn, void *context)
{
	(void)txn, (void)context;
	return 0;
}

static void check_store(struct examination *e)
{
	const char *dir = store_dir(e->engine->store);
	unsigned long long mebibytes;
	struct statfs disk;
	struct stat status;
	struct error err;

	if (store_write(e->engine->store, change_nothing, NULL, &err) < 0) {
		if (store_is_read_only(e->engine->store))
			note(e, "store", "warning",
			     "It answers queries. To tune, name another store.", "%s", err.message);
		else
			note(e, "store", "failed", "`autotune check` names the faults.", "%s",
			     err.message);
		return;
	}
	if (stat(dir, &status) < 0 || statfs(dir, &disk) < 0) {
		note(e, "store", "failed", "Put it back, and restart the daemon.", "%s: %m", dir);
		return;
	}
	mebibytes = (unsigned long long)disk.f_bavail * (unsigned long long)disk.f_bsize >> 20;
	if (disk.f_type == NFS_SUPER_MAGIC)
		note(e, "store", "failed", "Move it to a local file system.",
		     "%s is on NFS, where its locks do not work", dir);
	else if (status.st_mode & S_IWOTH)
		note(e, "store", "warning", "Run chmod o-w on it.",
		     "any user can replace what is in %s", dir);
	else if (mebibytes < LOW_SPACE_MEBIBYTES)
		note(e, "store", "warning",
		     "Make room on that disk. `autotune prune` lets the store reuse its own.",
		     "%s has only %llu MiB free", dir, mebibytes);
	else
		note(e, "store", "ok", NULL, "%s, with %llu MiB free", dir, mebibytes);
}

static void check_group(struct examination *e)
{
	gid_t group;

	if (!e->engine->is_private && !access_find_group(&group))
		note(e, "group", "warning", "Run: groupadd --system " TUNING_GROUP,
		     "there is no group " TUNING_GROUP
		     ", so only root and the daemon's user may tune");
}

static void check_locks(struct examination *e)
{
	struct error err;

	if (!e->settings->device_lock)
		note(e, "locks", "ok", NULL,
		     "turned off, so other engines may time beside this one");
	else if (device_lock_check(e->settings, CPU_DEVICE, &err) < 0)
		note(e, "locks", "warning",
		     "Set lock_dir to a directory that all engines on this host can write.", "%s",
		     err.message);
	else
		note(e, "locks", "ok", NULL, "engines take turns through %s",
		     e->settings->lock_dir);
}

static void check_device_files(struct examination *e)
{
	glob_t found = { 0 };

	glob("/dev/{dri/renderD*,kfd,nvidiactl,nvidia-uvm,nvidia[0-9]*}", GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (access(found.gl_pathv[i], R_OK | W_OK) < 0)
			note(e, "gpu", "warning",
			     "Add the daemon's user to that file's group, and restart the daemon.",
			     "%s: %m", found.gl_pathv[i]);
	globfree(&found);
}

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

static json_t *definition_for(const struct device *device, const char *source)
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

/* A tiny kernel goes the whole way of a trial, to show that a job could. Nothing is stored. */
static int probe(const struct examination *e, const struct device *device, const char *source,
		 struct error *err)
{
	struct engine *engine = e->engine;
	autojson *definition = definition_for(device, source);
	autofree char *name = format_string(SCRATCH_OF_THREAD "%d", gettid());
	autofree char *scratch = NULL;
	autotask *task = NULL;
	autoworkload *workload = NULL;
	struct locking locking = { engine->settings, LOCK_SECONDS, false };
	struct shape shape;
	int status;

	if (task_parse(definition, &task, err) < 0)
		return failure(err);
	shape_init(&shape, task);
	if (workload_new(&shape, device->target, &workload, err) < 0 ||
	    scratch_make(engine, name, &scratch, err) < 0)
		return failure(err);
	status = race_alone(&(struct worker_config){ .settings = engine->settings,
						     .workload = workload,
						     .device = device,
						     .store = store_dir(engine->store),
						     .scratch = scratch,
						     .cache = CACHE_WARM,
						     .timeout = TRIAL_SECONDS,
						     .locking = &locking },
			    &e->cancel, err);
	directory_remove(scratch);
	return status;
}

/* Fails if a kernel on the CPU can open the store, make a socket or signal this process. */
static int probe_confinement(const struct examination *e, struct error *err)
{
	autotext source = { 0 };

	text_printf(&source, "#define DAEMON %d\n#define STORE \"", getpid());
	for (const char *at = store_dir(e->engine->store); *at; at++)
		text_printf(&source, "\\%03o", (unsigned char)*at);
	text_printf(&source, "\"\n%s", escape_attempts);
	return probe(e, e->cpu, source.data, err);
}

static bool check_compiler(struct examination *e, const struct device *cpu)
{
	if (*cpu->compiler)
		note(e, "compiler", "ok", NULL, "%s", cpu->compiler);
	else
		note(e, "compiler", "failed",
		     "Install gcc and libc6-dev, or set [measure] compiler in the config file.",
		     "'%s' does not run", e->settings->compiler);
	return *cpu->compiler;
}

static const char *advice_on(const struct error *err, bool is_cpu)
{
	if (err->kind == ERR_NO_SPACE)
		return "Make room there, or set [measure] scratch.";
	if (!is_cpu)
		return "Name any paths that the driver needs under [confine], or leave the device "
		       "out of [daemon] devices.";
	if (err->kind == ERR_CANDIDATE)
		return "The compiler needs the C library's headers. Name any other paths that it "
		       "needs under [confine].";
	return "Mend that, on the host or in the config file.";
}

static void check_device(struct examination *e, const struct device *device)
{
	bool is_cpu = device->kind->is_host;
	struct error err;

	if (!devices_offers(e->engine->devices, device)) {
		note(e, device->alias, "ok", NULL, "%s, which is set to take no jobs",
		     device->name);
	} else if (is_cpu && !check_compiler(e, device)) {
		return;
	} else if (probe(e, device, device->kind->probe_source, &err) < 0) {
		note(e, device->alias, "failed", advice_on(&err, is_cpu), "%s: %s", device->name,
		     err.message);
	} else {
		note(e, device->alias, "ok", NULL, "%s built and ran a test kernel", device->name);
		e->cpu = is_cpu ? device : e->cpu;
	}
}

static int check_devices(struct examination *e, struct error *err)
{
	struct devices *devices = e->engine->devices;
	const struct device *device;
	autojson *all = NULL;
	const char *backend;
	json_t *json;
	size_t i;

	for (i = 0; i < BACKEND_COUNT; i++)
		if (devices_probe(devices, backend_kinds[i].name, err) < 0)
			return failure(err);
	if (devices_to_json(devices, &all, err) < 0)
		return failure(err);
	json_array_foreach(json_object_get(all, "devices"), i, json) {
		if (devices_find(devices, json_get_string(json, "id"), &device, err) < 0)
			return failure(err);
		check_device(e, device);
	}
	json_object_foreach(json_object_get(all, "unavailable"), backend, json) {
		const char *wanted = e->settings->devices;
		bool is_missed = wanted && strstr(wanted, backend);

		note(e, backend, is_missed ? "failed" : "ok",
		     is_missed ? "Install its driver, or leave it out of [daemon] devices." : NULL,
		     "none: %s", json_string_value(json));
	}
	return 0;
}

static void check_confinement(struct examination *e)
{
	enum confine_mode mode = e->settings->confine.mode;
	const char *gap = confinement_gap(e->settings);
	struct error err;

	if (gap)
		note(e, "confinement", mode == CONFINE_REQUIRED ? "failed" : "warning",
		     mode == CONFINE_OFF
			     ? "Set [confine] mode to auto."
			     : "Use a kernel, and a container profile, that allow both.",
		     "%s", gap);
	else if (!e->cpu)
		note(e, "confinement", "ok", NULL, "the kernel offers Landlock and seccomp");
	else if (probe_confinement(e, &err) < 0)
		note(e, "confinement", "failed", "Keep the store out of the paths under [confine].",
		     "%s", err.message);
	else
		note(e, "confinement", "ok", NULL,
		     "a test kernel could not open the store, make a socket or signal the daemon");
}

static void check_fleet(struct examination *e)
{
	autojson *fleet = NULL;
	struct error err;

	if (!e->engine->fleet)
		return;
	if (fleet_check_link(e->engine->fleet, &err) < 0 ||
	    fleet_describe(e->engine->fleet, &fleet, &err) < 0)
		note(e, "fleet", "failed", "See to the broker, or to the settings under [fleet].",
		     "%s", err.message);
	else
		note(e, "fleet", "ok", NULL, "%s, where this host is %s; other hosts: %zu",
		     json_get_string(fleet, "url"), json_get_string(fleet, "name"),
		     json_array_size(json_object_get(fleet, "hosts")));
}

int api_doctor(struct request *request, struct error *err)
{
	autojson *checks = json_array();
	struct examination e = { .engine = request->engine,
				 .settings = request->engine->settings,
				 .cancel = request_cancel_token(request),
				 .checks = checks };

	e.cancel.deadline = clock_now() + PROBE_SECONDS;
	check_group(&e);
	check_store(&e);
	check_locks(&e);
	check_device_files(&e);
	if (check_devices(&e, err) < 0)
		return failure(err);
	check_confinement(&e);
	check_fleet(&e);
	return request_reply(request, json_pack("{s:O}", "checks", checks), err);
}
