/*
 * Whose turn it is on one device. Each user has an account of the time that their jobs have run,
 * on which a second counts half as much for each step up in priority. The user with the least goes
 * next, with their most urgent job. Time spent away earns nothing, and time alone costs nothing.
 *
 * No call takes longer for a longer queue. The caller locks, and says what time it is.
 */
#pragma once

#include "daemon/http/quota.h"
#include "daemon/jobs/spec.h"

/* A job in a lane. Set the first two fields. */
struct place {
	uint64_t id;
	enum priority priority;

	bool is_running;
	double started;
	struct run_queue *lane;
	struct account *account;
	struct place *previous, *next;
};

struct line {
	struct place *first, *last;
	size_t count;
};

struct run_queue {
	struct run_queue *next; /* the caller's */
	struct allowance width; /* how many jobs run at a time */
	struct line running;
	size_t waiting[PRIORITY_COUNT];
	struct account *accounts;
	double level; /* where a newcomer's account starts */
	double charged_at;
	char name[];
};

/* NULL if memory ran out. */
struct run_queue *run_queue_new(const char *name, struct allowance width);
void run_queue_free(struct run_queue *lane);

/* False if memory ran out. */
bool run_queue_join(struct run_queue *lane, struct place *place, uint32_t user, double now);
void run_queue_leave(struct place *place, double now);
size_t run_queue_count_waiting(const struct run_queue *lane);
/* How many of the user's jobs wait or run. */
size_t run_queue_count_of(const struct run_queue *lane, uint32_t user);

/* The job that should start now, or NULL. */
struct place *run_queue_next(struct run_queue *lane, double now);
void run_queue_start(struct place *place, double now);
/* True if another job would start, were the running one at @place sent back. */
bool run_queue_is_owed(const struct place *place, double now);
/* Makes a running job wait again, ahead of its owner's others of that priority. */
void run_queue_send_back(struct place *place, double now);
