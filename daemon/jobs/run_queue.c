#include "daemon/jobs/run_queue.h"

#include <math.h>

#include "base/memory.h"

struct account {
	struct account *next;
	uint32_t user;
	double used;
	size_t count, running;
	struct entry_list waiting[PRIORITY_COUNT];
};

static void list_insert(struct entry_list *list, struct queue_entry *entry,
			struct queue_entry *before)
{
	entry->next = before;
	entry->previous = before ? before->previous : list->last;
	*(entry->previous ? &entry->previous->next : &list->first) = entry;
	*(before ? &before->previous : &list->last) = entry;
	list->count++;
}

static void list_remove(struct entry_list *list, const struct queue_entry *entry)
{
	*(entry->previous ? &entry->previous->next : &list->first) = entry->next;
	*(entry->next ? &entry->next->previous : &list->last) = entry->previous;
	list->count--;
}

struct run_queue *run_queue_new(const char *name, struct allowance concurrency)
{
	struct run_queue *queue = xcalloc(1, sizeof(*queue) + strlen(name) + 1);

	queue->concurrency = concurrency;
	memcpy(queue->name, name, strlen(name) + 1);
	return queue;
}

void run_queue_free(struct run_queue *queue)
{
	for (struct account *account = queue->accounts, *next; account; account = next) {
		next = account->next;
		free(account);
	}
	free(queue);
}

/* Brings the accounts up to @now. Once the queue is empty, past use no longer counts. */
static void charge(struct run_queue *queue, double now)
{
	double least = INFINITY, most = 0;

	for (const struct queue_entry *entry = queue->running.first; entry; entry = entry->next)
		entry->account->used += (now - queue->charged_at) / (1 << entry->priority);
	queue->charged_at = now;
	for (const struct account *account = queue->accounts; account; account = account->next) {
		most = fmax(most, account->used);
		if (account->count > 0)
			least = fmin(least, account->used);
	}
	queue->baseline = fmin(least, most);
}

static struct account *find_account(const struct run_queue *queue, uint32_t user)
{
	struct account *account = queue->accounts;

	while (account && account->user != user)
		account = account->next;
	return account;
}

static void begin_wait(struct queue_entry *entry, bool goes_first)
{
	struct entry_list *list = &entry->account->waiting[entry->priority];

	list_insert(list, entry, goes_first ? list->first : NULL);
	entry->queue->waiting[entry->priority]++;
	entry->is_running = false;
}

static void take_out(struct queue_entry *entry, double now)
{
	charge(entry->queue, now);
	if (entry->is_running) {
		list_remove(&entry->queue->running, entry);
		entry->account->running--;
	} else {
		list_remove(&entry->account->waiting[entry->priority], entry);
		entry->queue->waiting[entry->priority]--;
	}
}

void run_queue_join(struct run_queue *queue, struct queue_entry *entry, uint32_t user, double now)
{
	struct account *account = find_account(queue, user);

	if (!account) {
		account = xmalloc(sizeof(*account));
		*account = (struct account){ .next = queue->accounts, .user = user };
		queue->accounts = account;
	}
	charge(queue, now);
	account->used = fmax(account->used, queue->baseline);
	account->count++;
	entry->queue = queue;
	entry->account = account;
	begin_wait(entry, false);
}

/* An idle account that is not above the baseline is no different from a new one. */
static void close_idle_accounts(struct run_queue *queue)
{
	for (struct account **link = &queue->accounts; *link;) {
		struct account *account = *link;

		if (account->count == 0 && account->used <= queue->baseline) {
			*link = account->next;
			free(account);
		} else {
			link = &account->next;
		}
	}
}

void run_queue_leave(struct queue_entry *entry, double now)
{
	take_out(entry, now);
	entry->account->count--;
	charge(entry->queue, now);
	close_idle_accounts(entry->queue);
}

size_t run_queue_count_waiting(const struct run_queue *queue)
{
	size_t count = 0;

	for (size_t i = 0; i < PRIORITY_COUNT; i++)
		count += queue->waiting[i];
	return count;
}

size_t run_queue_count_of(const struct run_queue *queue, uint32_t user)
{
	const struct account *account = find_account(queue, user);

	return account ? account->count : 0;
}

static struct queue_entry *most_urgent(const struct account *account)
{
	for (size_t i = PRIORITY_COUNT; i-- > 0;)
		if (account->waiting[i].first)
			return account->waiting[i].first;
	return NULL;
}

static bool goes_before(const struct queue_entry *a, const struct queue_entry *b)
{
	if (a->account->used != b->account->used)
		return a->account->used < b->account->used;
	return a->priority != b->priority ? a->priority > b->priority : a->id < b->id;
}

struct queue_entry *run_queue_next(struct run_queue *queue, double now)
{
	struct queue_entry *best = NULL;

	if (queue->running.count >= queue->concurrency.all)
		return NULL;
	charge(queue, now);
	for (const struct account *account = queue->accounts; account; account = account->next) {
		struct queue_entry *entry = most_urgent(account);

		if (entry && account->running < queue->concurrency.each &&
		    (!best || goes_before(entry, best)))
			best = entry;
	}
	return best;
}

void run_queue_start(struct queue_entry *entry, double now)
{
	take_out(entry, now);
	list_insert(&entry->queue->running, entry, NULL);
	entry->account->running++;
	entry->is_running = true;
	entry->started = now;
}

bool run_queue_should_preempt(const struct queue_entry *entry, double now)
{
	charge(entry->queue, now);
	for (const struct account *account = entry->queue->accounts; account;
	     account = account->next) {
		const struct queue_entry *other = most_urgent(account);

		if (other && (account == entry->account ? other->priority > entry->priority
							: account->used < entry->account->used))
			return true;
	}
	return false;
}

void run_queue_requeue(struct queue_entry *entry, double now)
{
	take_out(entry, now);
	begin_wait(entry, true);
}
