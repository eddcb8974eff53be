#include "tests/fuzz/served.h"

#include <sodium.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/log.h"
#include "daemon/api/routes.h"
#include "daemon/engine/job_changes.h"
#include "daemon/jobs/scheduler.h"
#include "daemon/jobs/tuning/ask_tell.h"
#include "daemon/query/answer_cache.h"
#include "daemon/query/catalog.h"
#include "daemon/query/misses.h"
#include "daemon/workers/devices.h"
#include "task/load/builtin.h"
#include "tests/fuzz/fuzz.h"

#define STORE "served-store"
#define CALL_SECONDS 100

/* The linker calls these in place of the product's own. */
__typeof__(builtin_load_all) __wrap_builtin_load_all;
__typeof__(log_line) __wrap_log_line;

/* Loading the built-in tasks would take most of each input's time. */
int __wrap_builtin_load_all(struct task ***tasks, size_t *count, struct error *err)
{
	(void)tasks, (void)err;
	*count = 0;
	return 0;
}

/* A line for each job would bury a finding. */
void __wrap_log_line(int level, const char *format, ...)
{
	(void)level, (void)format;
}

static void connect_client(struct served *served)
{
	int ends[2];

	must(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
	http_add_client(served->http, ends[1]);
	served->connection = (struct connection){ "unused.sock", .is_open = true, .fd = ends[0] };
}

void served_start(struct served *served)
{
	struct engine *engine = &served->engine;

	served->settings = (struct settings){
		.devices = "none",
		.compiler = "cc",
		.limits = { .connections = 100,
			    .connections_per_user = 100,
			    .jobs = 4,
			    .jobs_per_user = 4 },
	};
	*engine = (struct engine){ .settings = &served->settings,
				   .is_private = true,
				   .wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
				   .job_changes = job_changes_new(),
				   .ask_tell = ask_tell_registry_new(),
				   .answers = answer_cache_new(),
				   .misses = misses_new() };
	directory_remove(STORE);
	must(sodium_init() >= 0 && store_open(STORE, &engine->store, &fuzz_error) == 0);
	must(catalog_new(engine->store, &engine->catalog, &fuzz_error) == 0);
	engine->devices = devices_new(&engine->settings);
	engine->scheduler = scheduler_new(engine);
	must(http_start(engine, api_routes, -1, &served->http, &fuzz_error) == 0);
}

void served_stop(struct served *served)
{
	struct engine *engine = &served->engine;

	connection_close(&served->connection);
	engine->stop = STOP_NOW;
	scheduler_stop(engine->scheduler);
	http_stop(served->http);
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

int served_call(struct served *served, const char *method, const char *path, const char *body,
		json_t **reply)
{
	autoclose int download = open_as_file(&(struct text){ 0 });
	autoclose int upload = open_as_file(&(struct text){ 0 });
	const struct http_call call = { method, path, .timeout = CALL_SECONDS, .upload = &upload,
					.download = &download };
	autojson *unused = NULL;
	autotext text = { 0 };
	int status;

	must(write_all(upload, body, strlen(body)) == 0 && lseek(upload, 0, SEEK_SET) == 0);
	if (!served->connection.is_open)
		connect_client(served);
	status = connection_call(&served->connection, &call, &unused, &fuzz_error);
	/* The daemon hangs up after some refusals. */
	if (status < 0)
		connection_close(&served->connection);
	if (status == 0 && reply) {
		must(file_read_from_start(download, &text, &fuzz_error) == 0);
		*reply = json_parse_leniently(text_string(&text), text.length);
	}
	return status;
}
