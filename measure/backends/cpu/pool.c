#include "measure/backends/cpu/pool.h"

#include <linux/futex.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#include "base/clock.h"

#define MAX_HELPERS 1023
/* Longer than the flush between two timed calls, so that they run as a model's layers do. */
#define AWAKE_SECONDS 0.02
#define SPINS_PER_YIELD 2048

enum state {
	IDLE,
	ASLEEP,
	POSTED,
	BUSY,
	STOPPING,
};

struct helper {
	alignas(128) atomic_int state;
	void (*function)(void *context, int part);
	void *context;
	int part;
	cpu_set_t cores;
	pthread_t thread;
};

static _Thread_local struct {
	struct helper *helpers[MAX_HELPERS];
	int count;
	bool is_full; /* no more threads could be started */
	cpu_set_t cores;
	size_t first_core;
} pool;

static bool change(struct helper *helper, enum state from, enum state to)
{
	int expected = (int)from;

	return atomic_load_explicit(&helper->state, memory_order_relaxed) == expected &&
	       atomic_compare_exchange_strong(&helper->state, &expected, to);
}

/* Returns true now and then, after letting whoever shares this core have a turn. */
static bool spin(unsigned *spins)
{
#if defined(__x86_64__) || defined(__i386__)
	__builtin_ia32_pause();
#endif
	if (++*spins % SPINS_PER_YIELD != 0)
		return false;
	sched_yield();
	return true;
}

/* False if it is told to stop instead. */
static bool take_part(struct helper *helper)
{
	double sleep_at = 0;

	for (unsigned spins = 0; !change(helper, POSTED, BUSY);) {
		if (atomic_load_explicit(&helper->state, memory_order_relaxed) == STOPPING)
			return false;
		if (!spin(&spins))
			continue;
		if (sleep_at == 0)
			sleep_at = clock_now() + AWAKE_SECONDS;
		if (clock_now() < sleep_at || !change(helper, IDLE, ASLEEP))
			continue;
		while (helper->state == ASLEEP)
			syscall(SYS_futex, &helper->state, FUTEX_WAIT_PRIVATE, ASLEEP, NULL);
		sleep_at = 0;
	}
	return true;
}

static void *help(void *argument)
{
	struct helper *helper = argument;

	sched_setaffinity(0, sizeof(helper->cores), &helper->cores);
	while (take_part(helper)) {
		helper->function(helper->context, helper->part);
		atomic_store_explicit(&helper->state, IDLE, memory_order_release);
	}
	return NULL;
}

static void post(struct helper *helper, enum state state)
{
	if (atomic_exchange(&helper->state, state) == ASLEEP)
		syscall(SYS_futex, &helper->state, FUTEX_WAKE_PRIVATE, 1);
}

static cpu_set_t pinned_core(size_t thread)
{
	size_t skipped = (pool.first_core + thread) % (size_t)CPU_COUNT(&pool.cores);
	cpu_set_t one;
	int core = 0;

	while (!CPU_ISSET(core, &pool.cores) || skipped-- > 0)
		core++;
	CPU_ZERO(&one);
	CPU_SET(core, &one);
	return one;
}

/* Threads do not survive a fork. */
static void forget_helpers(void)
{
	while (pool.count > 0)
		free(pool.helpers[--pool.count]);
}

static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_helpers);
}

/* Linux may queue a new thread behind its busy creator for milliseconds, so it starts elsewhere. */
static bool add_helper(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	autofree struct helper *helper = aligned_alloc(alignof(struct helper), sizeof(*helper));
	int here = sched_getcpu(), status;
	pthread_attr_t attributes;
	cpu_set_t elsewhere;

	pthread_once(&once, watch_forks);
	if (!helper || pool.count == MAX_HELPERS)
		return false;
	*helper = (struct helper){ .part = pool.count + 1 };
	if (CPU_COUNT(&pool.cores) > 0)
		helper->cores = pinned_core((size_t)helper->part);
	else
		sched_getaffinity(0, sizeof(helper->cores), &helper->cores);
	elsewhere = helper->cores;
	if (here >= 0)
		CPU_CLR(here, &elsewhere);
	pthread_attr_init(&attributes);
	if (CPU_COUNT(&elsewhere) > 0)
		pthread_attr_setaffinity_np(&attributes, sizeof(elsewhere), &elsewhere);
	status = pthread_create(&helper->thread, &attributes, help, helper);
	pthread_attr_destroy(&attributes);
	if (status == 0)
		pool.helpers[pool.count++] = STEAL(helper);
	return status == 0;
}

/* A part always goes to the same thread, whose cache is warm, unless that has not yet taken it. */
void autotune_run_parts(void (*function)(void *context, int part), void *context, int count)
{
	int helped;

	while (pool.count < count - 1 && !pool.is_full)
		pool.is_full = !add_helper();
	helped = MIN(pool.count, count - 1);
	for (int i = 0; i < helped; i++) {
		pool.helpers[i]->function = function;
		pool.helpers[i]->context = context;
		post(pool.helpers[i], POSTED);
	}
	function(context, 0);
	for (int part = 1; part < count; part++)
		if (part > helped || change(pool.helpers[part - 1], POSTED, IDLE))
			function(context, part);
	for (int i = 0; i < helped; i++)
		for (unsigned spins = 0; pool.helpers[i]->state == BUSY;)
			spin(&spins);
}

int pool_pin(const cpu_set_t *cores, size_t first, struct error *err)
{
	cpu_set_t own;

	pool_stop();
	pool.cores = *cores;
	pool.first_core = first;
	own = pinned_core(0);
	return sched_setaffinity(0, sizeof(own), &own) < 0 ? fail_errno(err, "cannot pin a thread")
							   : 0;
}

void pool_stop(void)
{
	for (int i = 0; i < pool.count; i++) {
		post(pool.helpers[i], STOPPING);
		pthread_join(pool.helpers[i]->thread, NULL);
	}
	forget_helpers();
}
