#include "daemon/http/connection_limiter.h"

#include <fcntl.h>
#include <math.h>
#include <netinet/in.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/digest.h"
#include "base/json.h"
#include "base/memory.h"
#include "daemon/engine/metrics.h"
#include "daemon/http/resource_pool.h"

#define ADMIN_CONNECTIONS 2000
#define NETWORK_CONNECTIONS 32
#define NETWORK_CONNECTIONS_PER_ADDRESS 8
#define TICK_SECONDS 0.25
#define MAX_LINGERING 128
#define LINGER_SECONDS 5
/* Any other event is the number of a lingering socket. */
#define EVENT_STOP MAX_LINGERING

/* The client has its reply, but may still be sending. If we closed now, it would see a reset. */
struct lingering {
	int fd;
	double deadline;
};

struct connection_limiter {
	struct engine *engine;
	bool faces_network;
	int events, stop_fd;
	int unconnected; /* a socket that replaces a refused one */
	pthread_t thread;
	bool is_watching;
	uint64_t room; /* for the connections of one pool, by the limit on descriptors */
	struct resource_pool users, admins;

	pthread_mutex_t mutex;
	LIST_HEAD(, client) clients;
	struct lingering lingering[MAX_LINGERING];
	unsigned lingered;
};

static int watch(const struct connection_limiter *limiter, int fd, unsigned event)
{
	return epoll_ctl(limiter->events, EPOLL_CTL_ADD, fd,
			 &(struct epoll_event){ EPOLLIN, { .u32 = event } });
}

static void stop_lingering(const struct connection_limiter *limiter, struct lingering *slot)
{
	if (slot->fd >= 0)
		epoll_ctl(limiter->events, EPOLL_CTL_DEL, slot->fd, NULL);
	close_descriptor(&slot->fd);
}

/* With the mutex held. If there are too many, the oldest is closed. */
static void linger(struct connection_limiter *limiter, int fd)
{
	unsigned number = limiter->lingered++ % MAX_LINGERING;
	struct lingering *slot = &limiter->lingering[number];

	shutdown(fd, SHUT_WR);
	stop_lingering(limiter, slot);
	*slot = (struct lingering){ fcntl(fd, F_DUPFD_CLOEXEC, 0), clock_now() + LINGER_SECONDS };
	if (slot->fd >= 0)
		watch(limiter, slot->fd, number);
}

static void drain(struct connection_limiter *limiter, struct lingering *slot)
{
	char discarded[65536];
	ssize_t count;

	pthread_mutex_lock(&limiter->mutex);
	count = recv(slot->fd, discarded, sizeof(discarded), MSG_DONTWAIT);
	if (count == 0 || (count < 0 && errno != EAGAIN))
		stop_lingering(limiter, slot);
	pthread_mutex_unlock(&limiter->mutex);
}

void connection_send_error(int fd, const struct error *cause)
{
	autojson *json = error_to_json(cause);
	autotext reply = { 0 };
	autotext body = { 0 };

	text_add_json(&body, json, JSON_COMPACT);
	text_printf(&reply,
		    "HTTP/1.1 %u Refused\r\nConnection: close\r\n"
		    "Content-Type: application/json\r\nContent-Length: %zu\r\n\r\n%s\n",
		    error_info(cause->kind)->http_status, body.length + 1, text_string(&body));
	send(fd, text_string(&reply), reply.length, MSG_DONTWAIT | MSG_NOSIGNAL);
}

void limiter_refuse(struct connection_limiter *limiter, int fd, const struct error *cause)
{
	metrics_count_refusal(cause->kind);
	connection_send_error(fd, cause);
	pthread_mutex_lock(&limiter->mutex);
	linger(limiter, fd);
	pthread_mutex_unlock(&limiter->mutex);
}

static int identify_address(int fd, struct caller *out, struct error *err)
{
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} peer = { 0 };
	socklen_t size = sizeof(peer);

	if (getpeername(fd, &peer.any, &size) < 0)
		return fail_errno(err, "cannot tell who is asking");
	*out = (struct caller){ .uid = peer.any.sa_family == AF_INET
					       ? peer.v4.sin_addr.s_addr
					       : (uint32_t)quick_hash(QUICK_HASH_START,
								      &peer.v6.sin6_addr,
								      sizeof(peer.v6.sin6_addr)) };
	return 0;
}

/* Admins have their own pool, so that other users cannot keep them out. */
static struct resource_pool *pool_of(struct connection_limiter *limiter,
				     const struct caller *caller)
{
	return caller->is_admin ? &limiter->admins : &limiter->users;
}

static struct allowance allowance_for(const struct connection_limiter *limiter,
				      const struct caller *caller)
{
	const struct limit_settings *limits = &limiter->engine->settings->limits;
	uint64_t for_admins = MIN(ADMIN_CONNECTIONS, limiter->room);

	if (limiter->faces_network)
		return allowance_of(NETWORK_CONNECTIONS_PER_ADDRESS, NETWORK_CONNECTIONS);
	if (caller->is_admin)
		return allowance_of(for_admins, for_admins);
	return allowance_of(limits->connections_per_user, MIN(limits->connections, limiter->room));
}

static int take_connection(struct connection_limiter *limiter, int fd, struct caller *caller,
			   struct error *err)
{
	if ((limiter->faces_network ? identify_address : access_identify)(fd, caller, err) < 0)
		return failure(err);
	return resource_pool_take(pool_of(limiter, caller), caller->uid, 1,
				  allowance_for(limiter, caller), 0, err);
}

struct client *limiter_admit(struct connection_limiter *limiter, int fd, double deadline)
{
	autofree struct client *client = xcalloc(1, sizeof(*client));
	struct error err;

	if (take_connection(limiter, fd, &client->caller, &err) < 0) {
		limiter_refuse(limiter, fd, &err);
		dup3(limiter->unconnected, fd, O_CLOEXEC);
		return NULL;
	}
	metrics_count_connection(1);
	client->fd = fd;
	client->deadline = deadline;
	pthread_mutex_lock(&limiter->mutex);
	LIST_INSERT_HEAD(&limiter->clients, client, link);
	pthread_mutex_unlock(&limiter->mutex);
	return STEAL(client);
}

void limiter_release(struct connection_limiter *limiter, struct client *client)
{
	int unread = 0;

	pthread_mutex_lock(&limiter->mutex);
	if (limiter->is_watching && ioctl(client->fd, FIONREAD, &unread) == 0 && unread > 0)
		linger(limiter, client->fd);
	LIST_REMOVE(client, link);
	pthread_mutex_unlock(&limiter->mutex);
	resource_pool_give_back(pool_of(limiter, &client->caller), client->caller.uid, 1);
	metrics_count_connection(-1);
	free(client);
}

static void enforce_deadlines(struct connection_limiter *limiter, double now)
{
	pthread_mutex_lock(&limiter->mutex);
	for (struct client *client = LIST_FIRST(&limiter->clients); client;
	     client = LIST_NEXT(client, link)) {
		if (client->deadline > now)
			continue;
		client->deadline = INFINITY;
		metrics_count_timeout();
		shutdown(client->fd, SHUT_RDWR);
	}
	for (size_t i = 0; i < MAX_LINGERING; i++)
		if (limiter->lingering[i].deadline < now)
			stop_lingering(limiter, &limiter->lingering[i]);
	pthread_mutex_unlock(&limiter->mutex);
}

static void *watch_connections(void *context)
{
	struct connection_limiter *limiter = context;

	for (double last_tick = 0;;) {
		struct epoll_event event;

		if (epoll_wait(limiter->events, &event, 1, (int)(1000 * TICK_SECONDS)) > 0) {
			if (event.data.u32 == EVENT_STOP)
				return NULL;
			drain(limiter, &limiter->lingering[event.data.u32]);
		}
		if (clock_now() - last_tick >= TICK_SECONDS)
			enforce_deadlines(limiter, last_tick = clock_now());
	}
}

/* A third of the descriptors is for users, a third for admins, and the rest for files and jobs. */
static uint64_t raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return UINT64_MAX;
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max }) < 0)
		return limit.rlim_cur / 3;
	return limit.rlim_max / 3;
}

static int start_watching(struct connection_limiter *limiter, struct error *err)
{
	limiter->room = raise_descriptor_limit();
	limiter->events = epoll_create1(EPOLL_CLOEXEC);
	limiter->stop_fd = eventfd(0, EFD_CLOEXEC);
	limiter->unconnected = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (limiter->events >= 0 && limiter->stop_fd >= 0 && limiter->unconnected >= 0 &&
	    watch(limiter, limiter->stop_fd, EVENT_STOP) == 0) {
		errno = pthread_create(&limiter->thread, NULL, watch_connections, limiter);
		limiter->is_watching = errno == 0;
	}
	return limiter->is_watching ? 0 : fail_errno(err, "cannot watch the connections");
}

int limiter_new(struct engine *engine, bool faces_network, struct connection_limiter **out,
		struct error *err)
{
	struct connection_limiter *limiter = *out = xmalloc(sizeof(*limiter));

	*limiter = (struct connection_limiter){ .engine = engine,
						.faces_network = faces_network,
						.events = -1,
						.stop_fd = -1,
						.unconnected = -1,
						.room = UINT64_MAX,
						.mutex = PTHREAD_MUTEX_INITIALIZER };
	resource_pool_init(&limiter->users, "connections");
	resource_pool_init(&limiter->admins, "connections");
	for (size_t i = 0; i < MAX_LINGERING; i++)
		limiter->lingering[i].fd = -1;
	return engine->is_private ? 0 : start_watching(limiter, err);
}

void limiter_free(struct connection_limiter *limiter)
{
	if (!limiter)
		return;
	if (limiter->is_watching) {
		eventfd_write(limiter->stop_fd, 1);
		pthread_join(limiter->thread, NULL);
	}
	for (size_t i = 0; i < MAX_LINGERING; i++)
		stop_lingering(limiter, &limiter->lingering[i]);
	close_descriptor(&limiter->events);
	close_descriptor(&limiter->stop_fd);
	close_descriptor(&limiter->unconnected);
	resource_pool_free(&limiter->users);
	resource_pool_free(&limiter->admins);
	free(limiter);
}
