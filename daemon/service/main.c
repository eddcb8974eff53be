/* autotuned: reads its options, puts the engine together, and takes it apart again. */
#include <getopt.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

#include "base/cores.h"
#include "base/directory.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/paths.h"
#include "daemon/api/routes.h"
#include "daemon/engine/heap.h"
#include "daemon/engine/job_changes.h"
#include "daemon/fleet/fleet.h"
#include "daemon/fleet/leftovers.h"
#include "daemon/http/connection_limiter.h"
#include "daemon/http/listener.h"
#include "daemon/jobs/scheduler.h"
#include "daemon/jobs/tuning/ask_tell.h"
#include "daemon/query/answer_cache.h"
#include "daemon/query/catalog.h"
#include "daemon/query/misses.h"
#include "daemon/service/loop.h"
#include "daemon/workers/confinement.h"
#include "daemon/workers/devices.h"
#include "store/check/check.h"

#define SYSTEM_STORE "/var/lib/autotuned"

static const char usage[] =
	"Usage: autotuned [--store DIR] [--socket PATH] [--config FILE] [--devices LIST]\n"
	"                 [--fleet URL]\n"
	"\n"
	"Tunes kernels, keeps every trial, and answers queries for the best config.\n"
	"\n"
	"  --store DIR      where trials and jobs are kept (for root, " SYSTEM_STORE ")\n"
	"  --socket PATH    where to listen (" SYSTEM_SOCKET ")\n"
	"  --config FILE    the settings to read; see autotuned(8)\n"
	"  --devices LIST   the devices to run jobs on, such as cpu,opencl:0, or none (all)\n"
	"  --fleet URL      share jobs and trials through the NATS server at nats://HOST:PORT\n"
	"  --check-config   report any fault in the settings, and exit\n"
	"  --help           print this\n"
	"  --version        print the version\n";

struct options {
	struct overrides given;
	bool is_private, is_throwaway, only_checks, is_done;
};

static int read_options(int argc, char **argv, struct options *out, struct error *err)
{
	static const struct option known[] = {
		{ "store", required_argument, NULL, 's' },
		{ "socket", required_argument, NULL, 'l' },
		{ "config", required_argument, NULL, 'c' },
		{ "devices", required_argument, NULL, 'd' },
		{ "fleet", required_argument, NULL, 'f' },
		{ "check-config", no_argument, NULL, 'k' },
		{ "private", no_argument, NULL, 'p' },	 /* for libautotune alone */
		{ "throwaway", no_argument, NULL, 't' }, /* likewise */
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'v' },
		{ 0 },
	};

	while (!out->is_done) {
		const char *word = argv[optind];
		int letter = getopt_long(argc, argv, "+:h", known, NULL);

		if (letter == -1)
			break;
		if (letter == '?' || letter == ':' || (optarg && !*optarg))
			return fail_input(err, "%s %s; see autotuned --help", word,
					  letter == '?' ? "is no option" : "needs a value");
		out->given.store = letter == 's' ? optarg : out->given.store;
		out->given.socket = letter == 'l' ? optarg : out->given.socket;
		out->given.config = letter == 'c' ? optarg : out->given.config;
		out->given.devices = letter == 'd' ? optarg : out->given.devices;
		out->given.fleet = letter == 'f' ? optarg : out->given.fleet;
		out->is_private |= letter == 'p';
		out->is_throwaway |= letter == 't';
		out->only_checks |= letter == 'k';
		out->is_done = letter == 'h' || letter == 'v';
		if (out->is_done)
			fputs(letter == 'h' ? usage : "autotuned " PACKAGE_VERSION "\n", stdout);
	}
	if (!out->is_done && optind < argc)
		return fail_input(err, "unexpected argument '%s'; see autotuned --help",
				  argv[optind]);
	if (out->given.fleet && settings_check_fleet_url(out->given.fleet, err) < 0)
		return fail_at(err, "--fleet");
	return out->given.devices ? settings_check_devices(out->given.devices, err) : 0;
}

/* A store has every user's sources in it, and scratch directories have those of running jobs. */
static int keep_private(const char *dir, struct error *err)
{
	autofree char *data = format_string("%s/" DATA_FILE, dir);
	struct stat file;

	/* The socket may lie in one of these directories, so they get the usual modes. */
	if (access(dir, F_OK) < 0 && directory_create_durably(dir, err) < 0)
		return failure(err);
	umask(S_IRWXG | S_IRWXO);
	/* On a read-only mount, or in another user's store, the modes are not ours to choose. */
	if (stat(data, &file) == 0 && file.st_mode & (S_IRWXG | S_IRWXO))
		chmod(data, file.st_mode & S_IRWXU);
	return 0;
}

static bool is_user_store(const char *dir)
{
	autofree char *own = NULL;
	struct error ignored;

	return path_of_user_store(&own, &ignored) == 0 && streq(own, dir);
}

static int open_store(struct engine *engine, struct error *err)
{
	const char *dir = engine->settings->store;
	autofree char *own = NULL;

	if (!dir && geteuid() != 0 && path_of_user_store(&own, err) < 0)
		return failure(err);
	if (!dir)
		dir = own ? own : SYSTEM_STORE;
	/* A store that a command names is a file of its user's, with the modes that they choose. */
	if ((!engine->is_private || is_user_store(dir)) && keep_private(dir, err) < 0)
		return failure(err);
	/* A private engine starts for every command, and cannot afford to read the whole store. */
	return engine->is_private ? store_open(dir, &engine->store, err)
				  : store_open_checked(dir, &engine->store, err);
}

static int engine_open(struct engine *engine, struct error *err)
{
	const char *gap = engine->is_private ? NULL : confinement_gap(engine->settings);

	if (gap)
		log_warning("%s", gap);
	cores_leave(&engine->settings->reserved_cores);
	engine->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	engine->job_changes = job_changes_new();
	engine->ask_tell = ask_tell_registry_new();
	engine->answers = answer_cache_new();
	engine->misses = misses_new();
	if (engine->wake_fd < 0 || sodium_init() < 0)
		return fail_errno(err, "cannot start");
	if (open_store(engine, err) < 0 || catalog_new(engine->store, &engine->catalog, err) < 0)
		return failure(err);
	engine->devices = devices_new(&engine->settings);
	engine->scheduler = scheduler_new(engine);
	/* A service looks now, so that no query waits for it. A private engine looks as needed. */
	return engine->is_private ? 0 : configuration_probe_devices(engine, err);
}

static void engine_close(struct engine *engine)
{
	fleet_free(engine->fleet);
	scheduler_free(engine->scheduler);
	ask_tell_registry_free(engine->ask_tell);
	job_changes_free(engine->job_changes);
	answer_cache_free(engine->answers);
	misses_free(engine->misses);
	devices_free(engine->devices);
	catalog_free(engine->catalog);
	store_close(engine->store);
	close_descriptor(&engine->wake_fd);
}

/* What a private engine does without. */
static int start_service(struct engine *engine, struct listener *listener, struct error *err)
{
	if ((!listener->is_inherited &&
	     listener_open(listener, engine->settings->socket, err) < 0) ||
	    leftovers_clear(engine, err) < 0)
		return failure(err);
	return engine->settings->fleet.url ? fleet_start(engine, err) : 0;
}

static int serve(struct engine *engine, struct listener *listener,
		 struct configuration *configuration, struct manager *manager, struct error *err)
{
	struct http *http = NULL;
	int status = engine->is_private ? 0 : start_service(engine, listener, err);

	if (status == 0)
		status = http_start(engine, api_routes, listener->fd, &http, err);
	if (status == 0) {
		if (engine->is_private)
			http_add_client(http, PRIVATE_ENGINE_FD);
		else
			log_info("listening on %s, with the store %s", engine->settings->socket,
				 store_dir(engine->store));
		status = loop_run(engine, http, configuration, manager, err);
	}
	listener_withdraw(listener);
	engine->stop = STOP_NOW;
	scheduler_stop(engine->scheduler);
	http_stop(http);
	fleet_leave(engine->fleet);
	configuration_await_probe(configuration);
	return status < 0 ? status : misses_save(engine, err);
}

static int run(const struct options *options, struct error *err)
{
	struct engine engine = { .is_private = options->is_private, .wake_fd = -1 };
	struct configuration configuration = { .engine = &engine, .given = options->given };
	struct listener listener = { .fd = -1 };
	struct manager manager;
	int status;

	heap_configure();
	loop_block_signals();
	status = manager_init(&manager, !engine.is_private, err);
	if (status == 0 && !engine.is_private)
		status = listener_inherit(&listener, err);
	if (listener.is_inherited)
		configuration.given.socket = listener.address.sun_path;
	if (status == 0)
		status = configuration_load(&configuration, err);
	if (status == 0)
		status = engine_open(&engine, err);
	if (status == 0 && options->is_throwaway)
		store_allow_deletion(engine.store);
	/* A private engine has no standard error, so this is the reply to its first request. */
	if (status < 0 && engine.is_private)
		connection_send_error(PRIVATE_ENGINE_FD, err);
	if (status == 0)
		status = serve(&engine, &listener, &configuration, &manager, err);
	if (status < 0)
		manager_set_status(&manager, "%s", err->message);
	engine_close(&engine);
	configuration_free(&configuration);
	close_descriptor(&listener.fd);
	close_descriptor(&manager.fd);
	return status;
}

static int check_config(const char *path, struct error *err)
{
	CLEANUP(settings_free) struct settings settings = { 0 };

	if (settings_load(&settings, path, err) < 0)
		return failure(err);
	if (settings.file)
		printf("%s is in order\n", settings.file);
	else
		puts("there is no config file, so the defaults apply");
	return 0;
}

int main(int argc, char **argv)
{
	struct options options = { 0 };
	struct error err;
	int status;

	memory_exit_on_failure();
	status = read_options(argc, argv, &options, &err);
	if (status == 0 && !options.is_done)
		status = options.only_checks ? check_config(options.given.config, &err)
					     : run(&options, &err);
	if (status == 0)
		return 0;
	log_error("%s", err.message);
	return error_info(err.kind)->exit_status;
}
