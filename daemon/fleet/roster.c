#include "daemon/fleet/roster.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/memory.h"

#define MAX_HOSTS 10000

struct host {
	struct host *next;
	struct announcement announcement;
	double until;
	struct digest_hex queues[][LIKENESS_COUNT]; /* for each device */
};

struct roster {
	pthread_mutex_t mutex;
	struct host *hosts; /* by name */
	atomic_size_t count;
};

struct roster *roster_new(void)
{
	struct roster *roster = xcalloc(1, sizeof(*roster));

	pthread_mutex_init(&roster->mutex, NULL);
	return roster;
}

static void drop(struct roster *roster, struct host **link)
{
	struct host *host = *link;

	*link = host->next;
	roster->count--;
	announcement_free(&host->announcement);
	free(host);
}

void roster_free(struct roster *roster)
{
	while (roster && roster->hosts)
		drop(roster, &roster->hosts);
	free(roster);
}

static struct host **link_to(struct roster *roster, const char *member)
{
	struct host **link = &roster->hosts;

	while (*link && !streq((*link)->announcement.member, member))
		link = &(*link)->next;
	return link;
}

static void insert(struct roster *roster, struct host *host)
{
	struct host **link = &roster->hosts;

	while (*link && strcmp((*link)->announcement.host, host->announcement.host) <= 0)
		link = &(*link)->next;
	host->next = *link;
	*link = host;
	roster->count++;
}

void roster_note(struct roster *roster, struct announcement *announcement)
{
	autofree struct host *host =
		xmalloc(sizeof(*host) + announcement->device_count * sizeof(host->queues[0]));
	struct host **link;

	host->announcement = *announcement;
	host->until = clock_now() + announcement->seconds;
	for (size_t i = 0; i < announcement->device_count; i++)
		for (enum likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++)
			host->queues[i][likeness] = queue_of(announcement->devices[i], likeness);
	pthread_mutex_lock(&roster->mutex);
	link = link_to(roster, announcement->member);
	if (*link)
		drop(roster, link);
	if (announcement->seconds > 0 && roster->count < MAX_HOSTS) {
		insert(roster, STEAL(host));
		*announcement = (struct announcement){ 0 };
	}
	pthread_mutex_unlock(&roster->mutex);
}

void roster_drop_silent(struct roster *roster)
{
	double now = clock_now();

	pthread_mutex_lock(&roster->mutex);
	for (struct host **link = &roster->hosts; *link;) {
		if ((*link)->until < now)
			drop(roster, link);
		else
			link = &(*link)->next;
	}
	pthread_mutex_unlock(&roster->mutex);
}

void roster_extend(struct roster *roster)
{
	double now = clock_now();

	pthread_mutex_lock(&roster->mutex);
	for (struct host *host = roster->hosts; host; host = host->next)
		host->until = now + host->announcement.seconds;
	pthread_mutex_unlock(&roster->mutex);
}

size_t roster_size(struct roster *roster)
{
	return roster->count;
}

bool roster_has(struct roster *roster, const char *member)
{
	bool has;

	pthread_mutex_lock(&roster->mutex);
	has = *link_to(roster, member);
	pthread_mutex_unlock(&roster->mutex);
	return has;
}

/* As selector_fits(), without hashing anything again. */
static bool fits(const struct selector *selector, const struct host *host, size_t device)
{
	if (!selector->queue)
		return selector_fits(selector, host->announcement.devices[device]);
	for (enum likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++)
		if (streq(selector->queue, host->queues[device][likeness].string))
			return true;
	return false;
}

static size_t count_fitting(const struct roster *roster, const struct selector *selector)
{
	size_t count = 0;

	for (const struct host *host = roster->hosts; host; host = host->next)
		for (size_t i = 0; i < host->announcement.device_count; i++)
			count += fits(selector, host, i);
	return count;
}

size_t roster_count(struct roster *roster, const struct selector *selector)
{
	size_t count;

	pthread_mutex_lock(&roster->mutex);
	count = count_fitting(roster, selector);
	pthread_mutex_unlock(&roster->mutex);
	return count;
}

int roster_choose(struct roster *roster, const struct selector *selector, struct device **out,
		  struct error *err)
{
	autojson *counted = json_object();
	autojson *copy = NULL;
	const json_t *best = NULL;
	size_t most = 0;

	pthread_mutex_lock(&roster->mutex);
	for (const struct host *host = roster->hosts; host; host = host->next) {
		for (size_t i = 0; i < host->announcement.device_count; i++) {
			const struct selector model = {
				.queue = host->queues[i][SAME_MODEL].string
			};
			size_t count;

			if (json_object_get(counted, model.queue) || !fits(selector, host, i))
				continue;
			json_object_set(counted, model.queue, json_true());
			count = count_fitting(roster, &model);
			best = count > most ? host->announcement.devices[i]->json : best;
			most = MAX(most, count);
		}
	}
	copy = json_deep_copy(best);
	pthread_mutex_unlock(&roster->mutex);
	return copy ? device_from_json(copy, out, err) : 0;
}

void roster_list(struct roster *roster, json_t *list)
{
	pthread_mutex_lock(&roster->mutex);
	for (const struct host *host = roster->hosts; host; host = host->next)
		json_array_append_new(
			list, json_pack("{s:s, s:s, s:o}", "name", host->announcement.host,
					"member", host->announcement.member, "devices",
					json_deep_copy(json_object_get(host->announcement.json,
								       "devices"))));
	pthread_mutex_unlock(&roster->mutex);
}
