#include "daemon/service/loop.h"

#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <systemd/sd-event.h>

#include "base/log.h"
#include "daemon/jobs/scheduler.h"
#include "daemon/query/misses.h"
#include "store/records/jobs.h"

#define TICK_MICROSECONDS 250000
#define TICKS_PER_SAVE 40
#define TICKS_PER_SWEEP 240
#define PROBES_PER_PERIOD 4

struct loop {
	struct engine *engine;
	struct http *http;
	struct configuration *configuration;
	struct manager *manager;
	sd_event *event;
	bool is_reloading, was_reload_refused;
	unsigned ticks;
	int probe; /* for the watchdog: a connection that awaits its reply, or -1 */
	double next_probe;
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
		manager_notify(loop->manager, "READY=1");
	}
}

/* As a client would, if we can. A restart would not cure a deleted socket or a full backlog. */
static int connect_to_self(const struct loop *loop)
{
	const int type = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK;
	autoclose int fd = socket(AF_UNIX, type, 0);
	struct sockaddr_un address;
	struct error ignored;
	int ends[2];

	if (fd >= 0 && unix_address(loop->engine->settings->socket, &address, &ignored) == 0 &&
	    connect(fd, (const struct sockaddr *)&address, sizeof(address)) == 0)
		return steal_descriptor(&fd);
	if (socketpair(AF_UNIX, type, 0, ends) < 0)
		return -1;
	http_add_client(loop->http, ends[1]);
	return ends[0];
}

/*
 * Feeds the service manager's watchdog only while the daemon answers a request of its own, and
 * never waits. Each tick first reads the store and locks the scheduler, so a hang in either starves
 * it too.
 */
static void feed_watchdog(struct loop *loop)
{
	static const char request[] =
		"GET /v1/health HTTP/1.1\r\nHost: autotuned\r\nConnection: close\r\n\r\n";

	/* A refusal counts, or any user could have us killed by using up the connections. */
	if (loop->probe >= 0 && poll(&(struct pollfd){ loop->probe, POLLIN, 0 }, 1, 0) > 0) {
		close_descriptor(&loop->probe);
		manager_notify(loop->manager, "WATCHDOG=1");
	}
	if (loop->probe >= 0 || clock_now() < loop->next_probe)
		return;
	loop->probe = connect_to_self(loop);
	if (loop->probe >= 0)
		send(loop->probe, request, strlen(request), MSG_NOSIGNAL);
	loop->next_probe = clock_now() + loop->manager->watchdog_seconds / PROBES_PER_PERIOD;
}

static int on_hangup(sd_event_source *source, const struct signalfd_siginfo *signal, void *context)
{
	autofree char *message =
		format_string("RELOADING=1\nMONOTONIC_USEC=%.0f", clock_now() * 1e6);
	struct loop *loop = context;
	struct error err;

	(void)source, (void)signal;
	manager_notify(loop->manager, message);
	loop->is_reloading = true;
	loop->was_reload_refused = configuration_load(loop->configuration, &err) < 0;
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
	if (loop->manager->watchdog_seconds > 0)
		feed_watchdog(loop);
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
	struct loop loop = { engine, http, configuration, manager, .probe = -1 };
	int code = sd_event_new(&loop.event);

	if (code >= 0)
		code = add_sources(&loop);
	if (code >= 0) {
		poll_engine(&loop);
		manager_notify(manager, "READY=1");
		code = sd_event_loop(loop.event);
	}
	manager_notify(manager, "STOPPING=1\nSTATUS=Unfinished jobs go on at the next start");
	close_descriptor(&loop.probe);
	sd_event_unref(loop.event);
	errno = -code;
	return code < 0 ? fail_errno(err, "the event loop failed") : 0;
}
