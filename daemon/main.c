/* autotuned: reads its options, puts the engine together, and takes it apart again. */
#include <getopt.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/eventfd.h>

#include "core/clock.h"
#include "core/log.h"
#include "core/paths.h"
#include "core/unix_socket.h"
#include "daemon/api.h"
#include "daemon/catalog.h"
#include "daemon/desk.h"
#include "daemon/devices.h"
#include "daemon/loop.h"
#include "daemon/memo.h"
#include "daemon/misses.h"
#include "daemon/scheduler.h"

#define SYSTEM_STORE "/var/lib/autotuned"

static const char usage[] =
	"Usage: autotuned [--store DIR] [--socket PATH] [--config FILE] [--devices LIST]\n"
	"\n"
	"Tunes kernels, keeps every trial, and answers queries for the best config.\n"
	"\n"
	"  --store DIR      where trials and jobs are kept (for root, " SYSTEM_STORE ")\n"
	"  --socket PATH    where to listen (" SYSTEM_SOCKET ")\n"
	"  --config FILE    the settings to read; see autotuned(8)\n"
	"  --devices LIST   the devices to run jobs on, such as cpu,opencl:0, or none (all)\n"
	"  --help           print this\n"
	"  --version        print the version\n";

struct options {
	const char *store, *socket, *config, *devices;
	bool is_private, is_done;
};

static int read_options(int argc, char **argv, struct options *out, struct error *err)
{
	static const struct option known[] = {
		{ "store", required_argument, NULL, 's' },
		{ "socket", required_argument, NULL, 'l' },
		{ "config", required_argument, NULL, 'c' },
		{ "devices", required_argument, NULL, 'd' },
		{ "private", no_argument, NULL, 'p' }, /* for libautotune alone */
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'v' },
		{ 0 },
	};
	int letter;

	while (!out->is_done && (letter = getopt_long(argc, argv, ":h", known, NULL)) != -1) {
		if (letter == '?' || letter == ':' || (optarg && !*optarg))
			return fail_input(err, "%s %s; see autotuned --help", argv[optind - 1],
					  letter == '?' ? "is no option" : "needs a value");
		out->store = letter == 's' ? optarg : out->store;
		out->socket = letter == 'l' ? optarg : out->socket;
		out->config = letter == 'c' ? optarg : out->config;
		out->devices = letter == 'd' ? optarg : out->devices;
		out->is_private |= letter == 'p';
		out->is_done = letter == 'h' || letter == 'v';
		if (out->is_done)
			fputs(letter == 'h' ? usage : "autotuned " PACKAGE_VERSION "\n", stdout);
	}
	if (!out->is_done && optind < argc)
		return fail_input(err, "unexpected argument '%s'; see autotuned --help",
				  argv[optind]);
	return out->devices ? settings_check_devices(out->devices, err) : 0;
}

static int open_store(struct engine *engine, struct error *err)
{
	const char *dir = engine->settings->store;
	autofree char *own = NULL;

	if (!dir && geteuid() != 0 && path_of_user_store(&own, err) < 0)
		return failure(err);
	return store_open(dir ? dir : own ? own : SYSTEM_STORE, &engine->store, err);
}

static int assemble(struct engine *engine, struct settings *settings, const struct options *options,
		    struct error *err)
{
	engine->settings = settings;
	if (settings_load(settings, options->config, err) < 0)
		return failure(err);
	settings->store = options->store ? options->store : settings->store;
	settings->devices = options->devices ? options->devices : settings->devices;
	settings->socket = options->socket    ? options->socket
			   : settings->socket ? settings->socket
					      : SYSTEM_SOCKET;
	engine->is_private = options->is_private;
	engine->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	engine->desks = desks_new();
	engine->memo = memo_new();
	engine->misses = misses_new();
	if (engine->wake_fd < 0 || !engine->desks || !engine->memo || !engine->misses ||
	    sodium_init() < 0)
		return fail_errno(err, "cannot start");
	if (open_store(engine, err) < 0 || catalog_new(engine->store, &engine->catalog, err) < 0 ||
	    devices_new(&engine->settings, &engine->devices, err) < 0)
		return failure(err);
	/* A service looks now, so that no query waits for it. A private engine looks as needed. */
	for (size_t i = 0; i < BACKEND_COUNT && !engine->is_private; i++)
		if (devices_probe(engine->devices, backend_names[i], err) < 0)
			return failure(err);
	return scheduler_new(engine, &engine->scheduler, err);
}

static void dismantle(struct engine *engine)
{
	scheduler_free(engine->scheduler);
	desks_free(engine->desks);
	memo_free(engine->memo);
	misses_free(engine->misses);
	devices_free(engine->devices);
	catalog_free(engine->catalog);
	store_close(engine->store);
	close_descriptor(&engine->wake_fd);
}

static int serve(struct engine *engine, struct error *err)
{
	autoclose int listener = -1;
	struct http *http = NULL;
	int status = engine->is_private ? 0 : loop_listen(engine->settings->socket, &listener, err);

	if (status == 0)
		status = http_start(engine, api_routes, listener, &http, err);
	if (status == 0) {
		if (engine->is_private)
			http_add_client(http, PRIVATE_ENGINE_FD);
		else
			log_info("listening on %s, with the store %s", engine->settings->socket,
				 store_dir(engine->store));
		status = loop_run(engine, http, err);
	}
	if (listener >= 0)
		unlink(engine->settings->socket);
	engine->stop = STOP_NOW;
	scheduler_stop(engine->scheduler);
	http_stop(http);
	return status < 0 ? status : misses_save(engine, err);
}

/* A private engine has no standard error, so its client hears this in reply to its first request.
 */
static void tell_client(const struct error *err)
{
	autojson *json = error_to_json(err);
	autotext body = { 0 };

	text_add_json(&body, json, JSON_COMPACT);
	dprintf(PRIVATE_ENGINE_FD,
		"HTTP/1.1 %u Error\r\nConnection: close\r\nContent-Length: %zu\r\n\r\n%s",
		error_face(err->kind)->http_status, body.length, text_string(&body));
}

int main(int argc, char **argv)
{
	struct engine engine = { .wake_fd = -1 };
	struct settings settings = { 0 };
	struct options options = { 0 };
	struct error err;
	int status = read_options(argc, argv, &options, &err);

	if (status == 0 && !options.is_done) {
		loop_block_signals();
		status = assemble(&engine, &settings, &options, &err);
		if (status < 0 && options.is_private)
			tell_client(&err);
		if (status == 0)
			status = serve(&engine, &err);
		dismantle(&engine);
		settings_free(&settings);
	}
	if (status == 0)
		return 0;
	log_error("%s", err.message);
	return error_face(err.kind)->exit_status;
}
