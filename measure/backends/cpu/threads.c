#include "measure/backends/cpu/threads.h"

#include <dirent.h>

#include "measure/device/topology.h"

void pinning_init(struct pinning *pinning, const cpu_set_t *reserved)
{
	cpu_set_t cores = topology_timing_cores();

	*pinning = (struct pinning){ 0 };
	sched_getaffinity(0, sizeof(pinning->allowed), &pinning->allowed);
	/* From the last, since the first ones tend to serve the interrupts. */
	for (int is_reserved = 1; is_reserved >= 0; is_reserved--)
		for (int cpu = CPU_SETSIZE - 1; cpu >= 0; cpu--)
			if (CPU_ISSET(cpu, &cores) && !CPU_ISSET(cpu, reserved) == !is_reserved)
				pinning->cores[pinning->core_count++] = cpu;
}

static cpu_set_t cores_for(const struct pinning *pinning, size_t threads)
{
	cpu_set_t cores;

	if (threads > pinning->core_count)
		return pinning->allowed;
	CPU_ZERO(&cores);
	for (size_t i = 0; i < threads; i++)
		CPU_SET(pinning->cores[i], &cores);
	return cores;
}

/* Counts this process's threads, and moves all but the caller to @cores, if those are given. */
static size_t visit_threads(const cpu_set_t *cores)
{
	DIR *dir = opendir("/proc/self/task");
	const struct dirent *entry;
	size_t count = 0;

	if (!dir)
		return 0;
	while ((entry = readdir(dir))) {
		pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);

		count += thread > 0;
		if (cores && thread > 0 && thread != gettid())
			sched_setaffinity(thread, sizeof(*cores), cores);
	}
	closedir(dir);
	return count;
}

size_t count_own_threads(void)
{
	return visit_threads(NULL);
}

/*
 * The threads of a wider config spin for a while after its turn. They keep their cores, but for the
 * caller's, so that they take no time from a narrower one.
 */
void pinning_set(struct pinning *pinning, size_t threads)
{
	cpu_set_t first, own, others;

	if (threads == pinning->threads || pinning->core_count == 0)
		return;
	pinning->threads = threads;
	pinning->most_threads = MAX(pinning->most_threads, threads);
	first = cores_for(pinning, 1);
	own = cores_for(pinning, threads);
	others = cores_for(pinning, pinning->most_threads);
	if (threads < pinning->most_threads && CPU_COUNT(&others) > 1)
		CPU_CLR(pinning->cores[0], &others);
	visit_threads(&others);
	sched_setaffinity(0, sizeof(first), &first);
	sched_setaffinity(0, sizeof(own), &own);
}
