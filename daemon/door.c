#include "daemon/door.h"

#include <fcntl.h>
#include <math.h>
#include <netinet/in.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "core/clock.h"
#include "core/digest.h"
#include "core/json.h"
#include "daemon/metrics.h"
#include "daemon/quota.h"

#define ADMIN_CONNECTIONS 2000
#define NETWORK_CONNECTIONS 32
#define NETWORK_CONNECTIONS_PER_ADDRESS 8
#define ROUND_SECONDS 0.25
#define PAUSE_AFTER_FAULT_SECONDS 0.01
#define MAX_LEAVERS 128
#define LEAVING_SECONDS 5

/* What an event is for, if not for the leaver of that number. */
enum {
	EVENT_KNOCK = MAX_LEAVERS,
	EVENT_SHUT,
};

/* It has its reply, but may still be sending. If we closed now, it would see only a reset. */
struct leaver {
	int fd;
	double deadline;
};

struct door {
	struct door_plan plan;
	int events, shut_fd;
	pthread_t thread;
	bool is_open;
	uint64_t room; /* for the connections of one quota, by the limit on descriptors */
	struct quota users, admins;

	pthread_mutex_t mutex;
	struct guest *guests; /* newest first */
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

void door_turn_away(struct door *door, int fd, const struct error *cause)
{
	autojson *json = error_to_json(cause);
	autotext reply = { 0 };
	autotext body = { 0 };

	metrics_count_refusal(cause->kind);
	text_add_json(&body, json, JSON_COMPACT);
	text_printf(&reply,
		    "HTTP/1.1 %u Refused\r\nConnection: close\r\n"
		    "Content-Type: application/json\r\nContent-Length: %zu\r\n\r\n%s\n",
		    error_face(cause->kind)->http_status, body.length + 1, text_string(&body));
	send(fd, text_string(&reply), reply.length, MSG_DONTWAIT | MSG_NOSIGNAL);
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
	const struct limit_settings *limits = &door->plan.engine->settings->limits;
	uint64_t for_admins = MIN(ADMIN_CONNECTIONS, door->room);

	if (door->plan.faces_network)
		return allowance_of(NETWORK_CONNECTIONS_PER_ADDRESS, NETWORK_CONNECTIONS);
	if (caller->is_admin)
		return allowance_of(for_admins, for_admins);
	return allowance_of(limits->connections_per_user, MIN(limits->connections, door->room));
}

static int add_guest(struct door *door, int fd, struct error *err)
{
	autofree struct guest *guest = calloc(1, sizeof(*guest));
	struct caller caller;

	if (!guest)
		return fail_memory(err);
	if ((door->plan.faces_network ? identify_address : access_identify)(fd, &caller, err) < 0 ||
	    quota_take(quota_of(door, &caller), caller.uid, 1, allowance_for(door, &caller), 0,
		       err) < 0)
		return failure(err);
	metrics_count_connection(1);
	guest->caller = caller;
	guest->fd = fd;
	guest->deadline = clock_now() + door->plan.patience;
	pthread_mutex_lock(&door->mutex);
	guest->link = &door->guests;
	guest->next = door->guests;
	if (guest->next)
		guest->next->link = &guest->next;
	door->guests = STEAL(guest);
	pthread_mutex_unlock(&door->mutex);
	return 0;
}

static void remove_guest(struct door *door, struct guest *guest)
{
	*guest->link = guest->next;
	if (guest->next)
		guest->next->link = guest->link;
	quota_give_back(quota_of(door, &guest->caller), guest->caller.uid, 1);
	metrics_count_connection(-1);
	free(guest);
}

bool door_let_in(struct door *door, int fd)
{
	struct error err;

	if (add_guest(door, fd, &err) == 0)
		return door->plan.serve(door->plan.server, fd);
	door_turn_away(door, fd, &err);
	close(fd);
	return false;
}

struct guest *door_seat(struct door *door, int fd)
{
	struct guest *guest;

	pthread_mutex_lock(&door->mutex);
	for (guest = door->guests; guest && (guest->fd != fd || guest->is_seated);)
		guest = guest->next;
	if (guest)
		guest->is_seated = true;
	pthread_mutex_unlock(&door->mutex);
	return guest;
}

void door_see_out(struct door *door, struct guest *guest)
{
	int unread = 0;

	pthread_mutex_lock(&door->mutex);
	if (door->is_open && ioctl(guest->fd, FIONREAD, &unread) == 0 && unread > 0)
		add_leaver(door, guest->fd);
	remove_guest(door, guest);
	pthread_mutex_unlock(&door->mutex);
}

static void make_round(struct door *door, double now)
{
	pthread_mutex_lock(&door->mutex);
	for (struct guest *guest = door->guests, *next; guest; guest = next) {
		next = guest->next;
		if (guest->deadline > now)
			continue;
		/* The server lost it for want of memory, and its descriptor is another's by now. */
		if (!guest->is_seated) {
			remove_guest(door, guest);
			continue;
		}
		guest->deadline = INFINITY;
		metrics_count_timeout();
		shutdown(guest->fd, SHUT_RDWR);
	}
	for (size_t i = 0; i < MAX_LEAVERS; i++)
		if (door->leavers[i].deadline < now)
			drop_leaver(door, &door->leavers[i]);
	pthread_mutex_unlock(&door->mutex);
}

static void answer_knock(struct door *door)
{
	int fd = accept4(door->plan.listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

	if (fd >= 0)
		door_let_in(door, fd);
	else if (errno != EAGAIN && errno != ECONNABORTED)
		clock_sleep(PAUSE_AFTER_FAULT_SECONDS);
}

static void *mind_door(void *context)
{
	struct door *door = context;

	for (double last_round = 0;;) {
		struct epoll_event event;

		if (epoll_wait(door->events, &event, 1, (int)(1000 * ROUND_SECONDS)) > 0) {
			if (event.data.u32 == EVENT_SHUT)
				return NULL;
			if (event.data.u32 == EVENT_KNOCK)
				answer_knock(door);
			else
				hear_out(door, &door->leavers[event.data.u32]);
		}
		if (clock_now() - last_round >= ROUND_SECONDS)
			make_round(door, last_round = clock_now());
	}
}

int door_new(const struct door_plan *plan, struct door **out, struct error *err)
{
	struct door *door = malloc(sizeof(*door));

	if (!door)
		return fail_memory(err);
	*door = (struct door){ .plan = *plan,
			       .events = -1,
			       .shut_fd = -1,
			       .room = UINT64_MAX,
			       .mutex = PTHREAD_MUTEX_INITIALIZER };
	quota_init(&door->users, "connections");
	quota_init(&door->admins, "connections");
	for (size_t i = 0; i < MAX_LEAVERS; i++)
		door->leavers[i].fd = -1;
	*out = door;
	return 0;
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

int door_open(struct door *door, struct error *err)
{
	int listener = door->plan.listener;

	if (listener < 0)
		return 0;
	door->room = make_room();
	door->events = epoll_create1(EPOLL_CLOEXEC);
	door->shut_fd = eventfd(0, EFD_CLOEXEC);
	if (door->events < 0 || door->shut_fd < 0 || watch(door, door->shut_fd, EVENT_SHUT) < 0 ||
	    fcntl(listener, F_SETFL, O_NONBLOCK) < 0 || watch(door, listener, EVENT_KNOCK) < 0)
		return fail_errno(err, "cannot wait for connections");
	door->is_open = true;
	errno = pthread_create(&door->thread, NULL, mind_door, door);
	if (errno == 0)
		return 0;
	door->is_open = false;
	return fail_errno(err, "cannot wait for connections");
}

void door_shut(struct door *door)
{
	if (!door || !door->is_open)
		return;
	eventfd_write(door->shut_fd, 1);
	pthread_join(door->thread, NULL);
}

void door_free(struct door *door)
{
	if (!door)
		return;
	for (struct guest *guest = door->guests, *next; guest; guest = next) {
		next = guest->next;
		remove_guest(door, guest);
	}
	for (size_t i = 0; i < MAX_LEAVERS; i++)
		drop_leaver(door, &door->leavers[i]);
	close_descriptor(&door->events);
	close_descriptor(&door->shut_fd);
	quota_free(&door->users);
	quota_free(&door->admins);
	free(door);
}
