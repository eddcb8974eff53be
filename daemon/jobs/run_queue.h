/*
 * Whose turn it is on one device. Each user has an account of the time that their jobs have run,
 * on which a second counts half as much for each step up in priority. The user with the least goes
 * next, with their most urgent job. Time spent away earns nothing, and time alone costs nothing.
 *
 * No call takes longer for a longer queue. The caller locks, and says what time it is.
 */
#pragma once

#include "daemon/engine/allowance.h"
#include "protocol/job_spec.h"

/* A job in a queue. Set the first two fields. */
struct queue_entry {
	uint64_t id;
	enum priority priority;

	bool is_running;
	double started;
	struct run_queue *queue;
	struct account *account;
	struct queue_entry *previous, *next;
};

struct entry_list {
	struct queue_entry *first, *last;
	size_t count;
};

struct run_queue {
	struct run_queue *next;	      /* the caller's */
	struct allowance concurrency; /* how many jobs run at a time */
	struct entry_list running;
	size_t waiting[PRIORITY_COUNT];
	struct account *accounts;
	double baseline; /* where a new account starts */
	double charged_at;
	char name[];
};

struct run_queue *run_queue_new(const char *name, struct allowance concurrency);
void run_queue_free(struct run_queue *queue);

void run_queue_join(struct run_queue *queue, struct queue_entry *entry, uint32_t user, double now);
void run_queue_leave(struct queue_entry *entry, double now);
size_t run_queue_count_waiting(const struct run_queue *queue);
/* How many of the user's jobs wait or run. */
size_t run_queue_count_of(const struct run_queue *queue, uint32_t user);

/* The job that should start now, or NULL. */
struct queue_entry *run_queue_next(struct run_queue *queue, double now);
void run_queue_start(struct queue_entry *entry, double now);
/* True if another job would start, were the running one at @entry requeued. */
bool run_queue_should_preempt(const struct queue_entry *entry, double now);
/* Makes a running job wait again, ahead of its owner's others of that priority. */
void run_queue_requeue(struct queue_entry *entry, double now);
