/*
 * The threads of one handle. Whoever is free takes the next part, so the work also gets done where
 * threads are slow to wake, could not be started, or were lost in a fork.
 */
#pragma once

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SPINS_PER_YIELD 1024
/* About a millisecond: longer than the gap between two layers. */
#define SPINS_BEFORE_SLEEP (64 * SPINS_PER_YIELD)
#define STOPPING (-1)

typedef void part_function(void *context, int part);

/* Start from a zeroed one. */
struct pool {
	atomic_int untaken, unfinished, sleepers;
	part_function *function;
	void *context;
	pthread_t *helpers;
	int count;
	pid_t owner;
};

static void spin(unsigned turn)
{
#if defined(__x86_64__) || defined(__i386__)
	__builtin_ia32_pause();
#endif
	if (turn % SPINS_PER_YIELD == 0)
		sched_yield();
}

/* Returns whether it did any. */
static int do_parts(struct pool *pool)
{
	int has_worked = 0;

	for (int left = pool->untaken; left > 0;) {
		if (!atomic_compare_exchange_weak(&pool->untaken, &left, left - 1))
			continue;
		pool->function(pool->context, left - 1);
		pool->unfinished--;
		has_worked = 1;
		left = pool->untaken;
	}
	return has_worked;
}

static void *help(void *argument)
{
	struct pool *pool = argument;

	for (unsigned idle = 1; pool->untaken != STOPPING; idle = do_parts(pool) ? 1 : idle + 1) {
		spin(idle);
		if (idle % SPINS_BEFORE_SLEEP != 0)
			continue;
		pool->sleepers++;
		syscall(SYS_futex, &pool->untaken, FUTEX_WAIT_PRIVATE, 0, NULL);
		pool->sleepers--;
	}
	return NULL;
}

static void announce(struct pool *pool, int untaken)
{
	pool->untaken = untaken;
	if (pool->sleepers > 0)
		syscall(SYS_futex, &pool->untaken, FUTEX_WAKE_PRIVATE, INT_MAX);
}

/* Helpers take none of the program's signals. */
static void pool_start(struct pool *pool, int helpers)
{
	sigset_t all, before;

	pool->owner = getpid();
	pool->helpers = calloc((size_t)helpers, sizeof(*pool->helpers));
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	while (pool->helpers && pool->count < helpers &&
	       pthread_create(&pool->helpers[pool->count], NULL, help, pool) == 0)
		pool->count++;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void pool_run(struct pool *pool, part_function *function, void *context, int parts)
{
	pool->function = function;
	pool->context = context;
	pool->unfinished = parts;
	announce(pool, parts);
	do_parts(pool);
	for (unsigned turn = 1; pool->unfinished > 0; turn++)
		spin(turn);
}

static void pool_stop(struct pool *pool)
{
	announce(pool, STOPPING);
	while (pool->count > 0 && pool->owner == getpid())
		pthread_join(pool->helpers[--pool->count], NULL);
	free(pool->helpers);
}
