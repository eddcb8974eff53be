#include "daemon/service/loop.h"

#include <signal.h>
#include <sys/eventfd.h>
#include <systemd/sd-event.h>

#include "base/log.h"
#include "daemon/jobs/scheduler.h"
#include "daemon/query/misses.h"
#include "daemon/service/watchdog.h"
#include "store/records/jobs.h"

#define TICK_MICROSECONDS 250000
#define TICKS_PER_SAVE 40
#define TICKS_PER_SWEEP 240

struct loop {
	struct engine *engine;
	struct http *http;
	struct configuration *configuration;
	struct manager *manager;
	struct watchdog watchdog;
	sd_event *event;
	bool is_reloading, was_reload_refused;
	unsigned ticks;
};

void loop_block_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	signal(SIGPIPE, SIG_IGN);
	/* A file size limit should fail the write, not kill us. */
	signal(SIGXFSZ, SIG_IGN);
	/* If our parent ignored it, we could not learn how workers end. */
	signal(SIGCHLD, SIG_DFL);
}

static void report_status(struct loop *loop)
{
	autotxn txn = { 0 };
	struct error err;
	size_t jobs = 0;

	if (loop->manager->fd < 0 || store_read(loop->engine->store, &txn, &err) < 0)
		return;
	for (uint64_t id = 0; jobs_next_queued(&txn, &id) > 0;)
		jobs++;
	txn_end(&txn);
	manager_set_status(loop->manager, "Answering queries, with %zu job%s queued or running%s",
			   jobs, jobs == 1 ? "" : "s",
			   loop->was_reload_refused ? "; the last reload was refused" : "");
}

static void poll_engine(struct loop *loop)
{
	struct engine *engine = loop->engine;
	struct error err;

	if ((!engine->is_private && scheduler_adopt(engine->scheduler, 0, &err) < 0) ||
	    scheduler_stop_cancelled(engine->scheduler, &err) < 0)
		log_error("%s", err.message);
	if (engine->is_private && http_has_lost_client(loop->http) &&
	    scheduler_wind_down(engine->scheduler))
		sd_event_exit(loop->event, 0);
	report_status(loop);
	if (loop->is_reloading && configuration_has_settled(loop->configuration)) {
		loop->is_reloading = false;
		manager_say_ready(loop->manager);
	}
}

static int on_hangup(sd_event_source *source, const struct signalfd_siginfo *signal, void *context)
{
	struct loop *loop = context;
	struct error err;

	(void)source, (void)signal;
	manager_say_reloading(loop->manager);
	loop->is_reloading = true;
	loop->was_reload_refused = configuration_reload(loop->configuration, &err) < 0;
	if (loop->was_reload_refused)
		log_error("the settings stay as they were: %s", err.message);
	poll_engine(loop);
	return 0;
}

static int on_wake(sd_event_source *source, int fd, uint32_t events, void *context)
{
	eventfd_t count;

	(void)source, (void)events;
	eventfd_read(fd, &count);
	poll_engine(context);
	return 0;
}

static int on_tick(sd_event_source *source, uint64_t now, void *context)
{
	struct loop *loop = context;
	struct error err;

	(void)now;
	configuration_watch_compiler(loop->configuration);
	poll_engine(loop);
	watchdog_tick(&loop->watchdog, loop->manager);
	if (++loop->ticks % TICKS_PER_SAVE == 0 && misses_save(loop->engine, &err) < 0)
		log_error("%s", err.message);
	if (loop->ticks % TICKS_PER_SWEEP == 0)
		store_sweep_readers(loop->engine->store);
	sd_event_source_set_time_relative(source, TICK_MICROSECONDS);
	return sd_event_source_set_enabled(source, SD_EVENT_ONESHOT);
}

/* A signal with no handler of ours ends the loop. */
static int add_sources(struct loop *loop)
{
	int code = sd_event_add_signal(loop->event, NULL, SIGTERM, NULL, NULL);

	if (code >= 0)
		code = sd_event_add_signal(loop->event, NULL, SIGINT, NULL, NULL);
	if (code >= 0)
		code = sd_event_add_signal(loop->event, NULL, SIGHUP, on_hangup, loop);
	if (code >= 0)
		code = sd_event_add_io(loop->event, NULL, loop->engine->wake_fd, EPOLLIN, on_wake,
				       loop);
	if (code >= 0)
		code = sd_event_add_time_relative(loop->event, NULL, CLOCK_MONOTONIC,
						  TICK_MICROSECONDS, 50000, on_tick, loop);
	return code;
}

int loop_run(struct engine *engine, struct http *http, struct configuration *configuration,
	     struct manager *manager, struct error *err)
{
	struct loop loop = { .engine = engine,
			     .http = http,
			     .configuration = configuration,
			     .manager = manager,
			     .watchdog = { http, engine->settings->socket, .probe = -1 } };
	int code = sd_event_new(&loop.event);

	if (code >= 0)
		code = add_sources(&loop);
	if (code >= 0) {
		poll_engine(&loop);
		manager_say_ready(manager);
		code = sd_event_loop(loop.event);
	}
	manager_say_stopping(manager);
	watchdog_free(&loop.watchdog);
	sd_event_unref(loop.event);
	errno = -code;
	return code < 0 ? fail_errno(err, "the event loop failed") : 0;
}
