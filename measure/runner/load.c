#include "measure/runner/load.h"

#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/cores.h"
#include "base/file.h"

/* Of a timing's span. Below these, the medians of interleaved turns hardly move. */
#define TOLERATED_QUEUEING 0.1
#define TOLERATED_FOREIGN_WORK 0.2
/* One visit by a kernel thread, or by our own daemon. */
#define NEGLIGIBLE_SECONDS 0.002
#define IDLE_COLUMN 4
#define IOWAIT_COLUMN 5

/* Empty where the kernel lacks the file, or hides it. */
static const char *read_report(struct text *text, const char *path)
{
	struct error ignored;

	file_read(path, SIZE_MAX, text, &ignored);
	return text_string(text);
}

static void add_siblings(cpu_set_t *cores, size_t cpu)
{
	autotext list = { 0 };
	struct error ignored;
	cpu_set_t siblings;
	char path[80];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%zu/topology/thread_siblings_list",
		 cpu);
	CPU_SET(cpu, cores);
	if (cores_parse(read_report(&list, path), &siblings, &ignored) == 0)
		CPU_OR(cores, cores, &siblings);
}

static double column(const char *line, int index)
{
	while (index-- > 0 && line)
		line = strchr(line + 1, ' ');
	return line ? (double)strtoull(line, NULL, 10) : 0;
}

static double tick_seconds(void)
{
	return 1 / (double)sysconf(_SC_CLK_TCK);
}

/* Idle time is exact but for its rounding, whereas busy time is sampled. NaN if any is missing. */
static double idle_seconds(const cpu_set_t *cores)
{
	autotext text = { 0 };
	const char *line = read_report(&text, "/proc/stat");
	int missing = CPU_COUNT(cores);
	double ticks = 0;

	while ((line = strstr(line, "\ncpu"))) {
		size_t cpu = strtoul(line += strlen("\ncpu"), NULL, 10);

		if (cpu < CPU_SETSIZE && CPU_ISSET(cpu, cores)) {
			ticks += column(line, IDLE_COLUMN) + column(line, IOWAIT_COLUMN);
			missing--;
		}
	}
	return missing ? NAN : ticks * tick_seconds();
}

static struct load_reading take_reading(const struct load_watch *watch)
{
	autotext schedule = { 0 };
	struct timespec own;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &own);
	return (struct load_reading){
		.now = clock_now(),
		.own = (double)own.tv_sec + (double)own.tv_nsec / 1e9,
		.queued = column(read_report(&schedule, "/proc/thread-self/schedstat"), 1) / 1e9,
		.idle = CPU_COUNT(&watch->watched) ? idle_seconds(&watch->watched) : NAN,
	};
}

void load_watch_start(struct load_watch *watch, bool fills_its_cores)
{
	cpu_set_t allowed;

	CPU_ZERO(&allowed);
	CPU_ZERO(&watch->watched);
	sched_getaffinity(0, sizeof(allowed), &allowed);
	watch->allowed_count = CPU_COUNT(&allowed);
	for (size_t cpu = 0; cpu < CPU_SETSIZE && fills_its_cores; cpu++)
		if (CPU_ISSET(cpu, &allowed))
			add_siblings(&watch->watched, cpu);
	watch->start = take_reading(watch);
}

/*
 * Queueing is exact, but tells only of one thread. Idle time tells of all threads, and of a
 * hypervisor's other guests, but comes in coarse ticks.
 */
bool load_watch_was_disturbed(const struct load_watch *watch)
{
	const struct load_reading start = watch->start, end = take_reading(watch);
	double span = end.now - start.now, own = end.own - start.own;
	double cpus = CPU_COUNT(&watch->watched), room = span * watch->allowed_count;
	/* To wait behind our own threads is the kernel's doing. */
	double queued = fmin(end.queued - start.queued, room - own);
	double foreign = span * cpus - (end.idle - start.idle) - own;

	return queued > TOLERATED_QUEUEING * span + NEGLIGIBLE_SECONDS ||
	       foreign > TOLERATED_FOREIGN_WORK * room + sqrt(cpus) * tick_seconds();
}
