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
#include "daemon/engine/metrics.h"
#include "daemon/http/quota.h"

#define ADMIN_CONNECTIONS 2000
#define NETWORK_CONNECTIONS 32
#define NETWORK_CONNECTIONS_PER_ADDRESS 8
#define ROUND_SECONDS 0.25
#define MAX_LEAVERS 128
#define LEAVING_SECONDS 5
/* Any other event is the number of a leaver. */
#define EVENT_SHUT MAX_LEAVERS

/* It has its reply, but may still be sending. If we closed now, it would see only a reset. */
struct leaver {
	int fd;
	double deadline;
};

struct door {
	struct engine *engine;
	bool faces_network;
	int events, shut_fd;
	int dead_end; /* a socket that leads nowhere */
	pthread_t thread;
	bool is_open;
	uint64_t room; /* for the connections of one quota, by the limit on descriptors */
	struct quota users, admins;

	pthread_mutex_t mutex;
	struct client *clients; /* newest first */
	struct leaver leavers[MAX_LEAVERS];
	unsigned leavers_so_far;
};

static int watch(const struct door *door, int fd, unsigned event)
{
	return epoll_ctl(door->events, EPOLL_CTL_ADD, fd,
			 &(struct epoll_event){ EPOLLIN, { .u32 = event } });
}

static void drop_leaver(const struct door *door, struct leaver *leaver)
{
	if (leaver->fd >= 0)
		epoll_ctl(door->events, EPOLL_CTL_DEL, leaver->fd, NULL);
	close_descriptor(&leaver->fd);
}

/* With the mutex held. In a crowd, the oldest leaver makes way. */
static void add_leaver(struct door *door, int fd)
{
	unsigned number = door->leavers_so_far++ % MAX_LEAVERS;
	struct leaver *leaver = &door->leavers[number];

	shutdown(fd, SHUT_WR);
	drop_leaver(door, leaver);
	*leaver = (struct leaver){ fcntl(fd, F_DUPFD_CLOEXEC, 0), clock_now() + LEAVING_SECONDS };
	if (leaver->fd >= 0)
		watch(door, leaver->fd, number);
}

static void hear_out(struct door *door, struct leaver *leaver)
{
	char discarded[65536];
	ssize_t count;

	pthread_mutex_lock(&door->mutex);
	count = recv(leaver->fd, discarded, sizeof(discarded), MSG_DONTWAIT);
	if (count == 0 || (count < 0 && errno != EAGAIN))
		drop_leaver(door, leaver);
	pthread_mutex_unlock(&door->mutex);
}

void door_send_error(int fd, const struct error *cause)
{
	autojson *json = error_to_json(cause);
	autotext reply = { 0 };
	autotext body = { 0 };

	text_add_json(&body, json, JSON_COMPACT);
	text_printf(&reply,
		    "HTTP/1.1 %u Refused\r\nConnection: close\r\n"
		    "Content-Type: application/json\r\nContent-Length: %zu\r\n\r\n%s\n",
		    error_face(cause->kind)->http_status, body.length + 1, text_string(&body));
	send(fd, text_string(&reply), reply.length, MSG_DONTWAIT | MSG_NOSIGNAL);
}

void door_turn_away(struct door *door, int fd, const struct error *cause)
{
	metrics_count_refusal(cause->kind);
	door_send_error(fd, cause);
	pthread_mutex_lock(&door->mutex);
	add_leaver(door, fd);
	pthread_mutex_unlock(&door->mutex);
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

/* Admins have places of their own, so that no crowd keeps them out. */
static struct quota *quota_of(struct door *door, const struct caller *caller)
{
	return caller->is_admin ? &door->admins : &door->users;
}

static struct allowance allowance_for(const struct door *door, const struct caller *caller)
{
	const struct limit_settings *limits = &door->engine->settings->limits;
	uint64_t for_admins = MIN(ADMIN_CONNECTIONS, door->room);

	if (door->faces_network)
		return allowance_of(NETWORK_CONNECTIONS_PER_ADDRESS, NETWORK_CONNECTIONS);
	if (caller->is_admin)
		return allowance_of(for_admins, for_admins);
	return allowance_of(limits->connections_per_user, MIN(limits->connections, door->room));
}

static int take_place(struct door *door, int fd, struct caller *caller, struct error *err)
{
	if ((door->faces_network ? identify_address : access_identify)(fd, caller, err) < 0)
		return failure(err);
	return quota_take(quota_of(door, caller), caller->uid, 1, allowance_for(door, caller), 0,
			  err);
}

struct client *door_let_in(struct door *door, int fd, double deadline)
{
	autofree struct client *client = calloc(1, sizeof(*client));
	struct error err;

	if ((client ? take_place(door, fd, &client->caller, &err) : fail_memory(&err)) < 0) {
		door_turn_away(door, fd, &err);
		dup3(door->dead_end, fd, O_CLOEXEC);
		return NULL;
	}
	metrics_count_connection(1);
	client->fd = fd;
	client->deadline = deadline;
	pthread_mutex_lock(&door->mutex);
	client->link = &door->clients;
	client->next = door->clients;
	if (client->next)
		client->next->link = &client->next;
	door->clients = client;
	pthread_mutex_unlock(&door->mutex);
	return STEAL(client);
}

void door_see_out(struct door *door, struct client *client)
{
	int unread = 0;

	pthread_mutex_lock(&door->mutex);
	if (door->is_open && ioctl(client->fd, FIONREAD, &unread) == 0 && unread > 0)
		add_leaver(door, client->fd);
	*client->link = client->next;
	if (client->next)
		client->next->link = client->link;
	pthread_mutex_unlock(&door->mutex);
	quota_give_back(quota_of(door, &client->caller), client->caller.uid, 1);
	metrics_count_connection(-1);
	free(client);
}

static void make_round(struct door *door, double now)
{
	pthread_mutex_lock(&door->mutex);
	for (struct client *client = door->clients; client; client = client->next) {
		if (client->deadline > now)
			continue;
		client->deadline = INFINITY;
		metrics_count_timeout();
		shutdown(client->fd, SHUT_RDWR);
	}
	for (size_t i = 0; i < MAX_LEAVERS; i++)
		if (door->leavers[i].deadline < now)
			drop_leaver(door, &door->leavers[i]);
	pthread_mutex_unlock(&door->mutex);
}

static void *mind_door(void *context)
{
	struct door *door = context;

	for (double last_round = 0;;) {
		struct epoll_event event;

		if (epoll_wait(door->events, &event, 1, (int)(1000 * ROUND_SECONDS)) > 0) {
			if (event.data.u32 == EVENT_SHUT)
				return NULL;
			hear_out(door, &door->leavers[event.data.u32]);
		}
		if (clock_now() - last_round >= ROUND_SECONDS)
			make_round(door, last_round = clock_now());
	}
}

/* A third of the descriptors is for users, a third for admins, and the rest for files and jobs. */
static uint64_t make_room(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return UINT64_MAX;
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max }) < 0)
		return limit.rlim_cur / 3;
	return limit.rlim_max / 3;
}

static int open_door(struct door *door, struct error *err)
{
	door->room = make_room();
	door->events = epoll_create1(EPOLL_CLOEXEC);
	door->shut_fd = eventfd(0, EFD_CLOEXEC);
	door->dead_end = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (door->events >= 0 && door->shut_fd >= 0 && door->dead_end >= 0 &&
	    watch(door, door->shut_fd, EVENT_SHUT) == 0) {
		errno = pthread_create(&door->thread, NULL, mind_door, door);
		door->is_open = errno == 0;
	}
	return door->is_open ? 0 : fail_errno(err, "cannot watch the connections");
}

int door_new(struct engine *engine, bool faces_network, struct door **out, struct error *err)
{
	struct door *door = *out = malloc(sizeof(*door));

	if (!door)
		return fail_memory(err);
	*door = (struct door){ .engine = engine,
			       .faces_network = faces_network,
			       .events = -1,
			       .shut_fd = -1,
			       .dead_end = -1,
			       .room = UINT64_MAX,
			       .mutex = PTHREAD_MUTEX_INITIALIZER };
	quota_init(&door->users, "connections");
	quota_init(&door->admins, "connections");
	for (size_t i = 0; i < MAX_LEAVERS; i++)
		door->leavers[i].fd = -1;
	return engine->is_private ? 0 : open_door(door, err);
}

void door_free(struct door *door)
{
	if (!door)
		return;
	if (door->is_open) {
		eventfd_write(door->shut_fd, 1);
		pthread_join(door->thread, NULL);
	}
	for (size_t i = 0; i < MAX_LEAVERS; i++)
		drop_leaver(door, &door->leavers[i]);
	close_descriptor(&door->events);
	close_descriptor(&door->shut_fd);
	close_descriptor(&door->dead_end);
	quota_free(&door->users);
	quota_free(&door->admins);
	free(door);
}
