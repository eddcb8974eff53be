#include "daemon/jobs/run_queue.h"

#include <math.h>

struct account {
	struct account *next;
	uint32_t user;
	double used;
	size_t count, running;
	struct line waiting[PRIORITY_COUNT];
};

static void line_insert(struct line *line, struct place *place, struct place *before)
{
	place->next = before;
	place->previous = before ? before->previous : line->last;
	*(place->previous ? &place->previous->next : &line->first) = place;
	*(before ? &before->previous : &line->last) = place;
	line->count++;
}

static void line_remove(struct line *line, const struct place *place)
{
	*(place->previous ? &place->previous->next : &line->first) = place->next;
	*(place->next ? &place->next->previous : &line->last) = place->previous;
	line->count--;
}

struct run_queue *run_queue_new(const char *name, struct allowance width)
{
	struct run_queue *lane = calloc(1, sizeof(*lane) + strlen(name) + 1);

	if (!lane)
		return NULL;
	lane->width = width;
	memcpy(lane->name, name, strlen(name) + 1);
	return lane;
}

void run_queue_free(struct run_queue *lane)
{
	for (struct account *account = lane->accounts, *next; account; account = next) {
		next = account->next;
		free(account);
	}
	free(lane);
}

/* Brings the accounts up to @now. Once nobody is left, all debts are forgiven. */
static void charge(struct run_queue *lane, double now)
{
	double least = INFINITY, most = 0;

	for (const struct place *place = lane->running.first; place; place = place->next)
		place->account->used += (now - lane->charged_at) / (1 << place->priority);
	lane->charged_at = now;
	for (const struct account *account = lane->accounts; account; account = account->next) {
		most = fmax(most, account->used);
		if (account->count > 0)
			least = fmin(least, account->used);
	}
	lane->level = fmin(least, most);
}

static struct account *find_account(const struct run_queue *lane, uint32_t user)
{
	struct account *account = lane->accounts;

	while (account && account->user != user)
		account = account->next;
	return account;
}

static void begin_wait(struct place *place, bool goes_first)
{
	struct line *line = &place->account->waiting[place->priority];

	line_insert(line, place, goes_first ? line->first : NULL);
	place->lane->waiting[place->priority]++;
	place->is_running = false;
}

static void take_out(struct place *place, double now)
{
	charge(place->lane, now);
	if (place->is_running) {
		line_remove(&place->lane->running, place);
		place->account->running--;
	} else {
		line_remove(&place->account->waiting[place->priority], place);
		place->lane->waiting[place->priority]--;
	}
}

bool run_queue_join(struct run_queue *lane, struct place *place, uint32_t user, double now)
{
	struct account *account = find_account(lane, user);

	if (!account) {
		account = malloc(sizeof(*account));
		if (!account)
			return false;
		*account = (struct account){ .next = lane->accounts, .user = user };
		lane->accounts = account;
	}
	charge(lane, now);
	account->used = fmax(account->used, lane->level);
	account->count++;
	place->lane = lane;
	place->account = account;
	begin_wait(place, false);
	return true;
}

/* An idle account that is not above the level is no different from a new one. */
static void close_settled_accounts(struct run_queue *lane)
{
	for (struct account **link = &lane->accounts; *link;) {
		struct account *account = *link;

		if (account->count == 0 && account->used <= lane->level) {
			*link = account->next;
			free(account);
		} else {
			link = &account->next;
		}
	}
}

void run_queue_leave(struct place *place, double now)
{
	take_out(place, now);
	place->account->count--;
	charge(place->lane, now);
	close_settled_accounts(place->lane);
}

size_t run_queue_count_waiting(const struct run_queue *lane)
{
	size_t count = 0;

	for (size_t i = 0; i < PRIORITY_COUNT; i++)
		count += lane->waiting[i];
	return count;
}

size_t run_queue_count_of(const struct run_queue *lane, uint32_t user)
{
	const struct account *account = find_account(lane, user);

	return account ? account->count : 0;
}

static struct place *most_urgent(const struct account *account)
{
	for (size_t i = PRIORITY_COUNT; i-- > 0;)
		if (account->waiting[i].first)
			return account->waiting[i].first;
	return NULL;
}

static bool goes_before(const struct place *a, const struct place *b)
{
	if (a->account->used != b->account->used)
		return a->account->used < b->account->used;
	return a->priority != b->priority ? a->priority > b->priority : a->id < b->id;
}

struct place *run_queue_next(struct run_queue *lane, double now)
{
	struct place *best = NULL;

	if (lane->running.count >= lane->width.all)
		return NULL;
	charge(lane, now);
	for (const struct account *account = lane->accounts; account; account = account->next) {
		struct place *place = most_urgent(account);

		if (place && account->running < lane->width.each &&
		    (!best || goes_before(place, best)))
			best = place;
	}
	return best;
}

void run_queue_start(struct place *place, double now)
{
	take_out(place, now);
	line_insert(&place->lane->running, place, NULL);
	place->account->running++;
	place->is_running = true;
	place->started = now;
}

bool run_queue_is_owed(const struct place *place, double now)
{
	charge(place->lane, now);
	for (const struct account *account = place->lane->accounts; account;
	     account = account->next) {
		const struct place *other = most_urgent(account);

		if (other && (account == place->account ? other->priority > place->priority
							: account->used < place->account->used))
			return true;
	}
	return false;
}

void run_queue_send_back(struct place *place, double now)
{
	take_out(place, now);
	begin_wait(place, true);
}
