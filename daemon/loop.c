#include "daemon/loop.h"

#include <signal.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <systemd/sd-event.h>

#include "core/log.h"
#include "core/unix_socket.h"
#include "daemon/misses.h"
#include "daemon/scheduler.h"
#include "store/store.h"

#define TICK_MICROSECONDS 250000
#define TICKS_PER_SAVE 40
#define TICKS_PER_SWEEP 240

struct loop {
	struct engine *engine;
	struct http *http;
	sd_event *event;
	unsigned ticks;
};

static int remove_dead_socket(const struct sockaddr_un *address, struct error *err)
{
	autoclose int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct stat status;

	if (lstat(address->sun_path, &status) < 0)
		return 0;
	if (!S_ISSOCK(status.st_mode))
		return fail_input(err, "%s exists and is no socket", address->sun_path);
	if (probe < 0 || connect(probe, (const struct sockaddr *)address, sizeof(*address)) == 0 ||
	    errno != ECONNREFUSED)
		return fail(err, ERR_FAILED, "another daemon is listening on %s",
			    address->sun_path);
	unlink(address->sun_path);
	return 0;
}

int loop_listen(const char *path, int *fd, struct error *err)
{
	autoclose int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un address;

	if (unix_address(path, &address, err) < 0 || remove_dead_socket(&address, err) < 0)
		return failure(err);
	if (listener < 0 ||
	    bind(listener, (const struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(listener, SOMAXCONN) < 0 || chmod(path, 0666) < 0)
		return fail_errno(err, "cannot listen on %s", path);
	*fd = steal_descriptor(&listener);
	return 0;
}

void loop_block_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	signal(SIGPIPE, SIG_IGN);
	/* A file size limit should fail the write, not kill us. */
	signal(SIGXFSZ, SIG_IGN);
	/* If our parent ignored it, we could not learn how workers end. */
	signal(SIGCHLD, SIG_DFL);
}

static void look_around(struct loop *loop)
{
	struct engine *engine = loop->engine;
	struct error err;

	if ((!engine->is_private && scheduler_adopt(engine->scheduler, 0, &err) < 0) ||
	    scheduler_heed_cancels(engine->scheduler, &err) < 0)
		log_error("%s", err.message);
	if (engine->is_private && http_has_lost_client(loop->http) &&
	    scheduler_wind_down(engine->scheduler))
		sd_event_exit(loop->event, 0);
}

static int on_wake(sd_event_source *source, int fd, uint32_t events, void *context)
{
	eventfd_t count;

	(void)source, (void)events;
	eventfd_read(fd, &count);
	look_around(context);
	return 0;
}

static int on_tick(sd_event_source *source, uint64_t now, void *context)
{
	struct loop *loop = context;
	struct error err;

	(void)now;
	look_around(loop);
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
		code = sd_event_add_io(loop->event, NULL, loop->engine->wake_fd, EPOLLIN, on_wake,
				       loop);
	if (code >= 0)
		code = sd_event_add_time_relative(loop->event, NULL, CLOCK_MONOTONIC,
						  TICK_MICROSECONDS, 50000, on_tick, loop);
	return code;
}

int loop_run(struct engine *engine, struct http *http, struct error *err)
{
	struct loop loop = { .engine = engine, .http = http };
	int code = sd_event_new(&loop.event);

	if (code >= 0)
		code = add_sources(&loop);
	if (code >= 0) {
		look_around(&loop);
		if (!engine->is_private)
			sd_notify(true, "READY=1");
		code = sd_event_loop(loop.event);
	}
	sd_event_unref(loop.event);
	errno = -code;
	return code < 0 ? fail_errno(err, "the event loop failed") : 0;
}
