/* The route for monitoring: what has been counted, and how things stand now. */
#include <glob.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/file.h"
#include "daemon/api/handlers.h"
#include "daemon/engine/metrics.h"
#include "daemon/engine/prometheus.h"
#include "daemon/fleet/fleet.h"
#include "daemon/jobs/run_queue.h"
#include "daemon/jobs/scheduler.h"
#include "store/records/batches.h"
#include "store/records/series.h"

#define QUEUED "autotuned_jobs_queued"
#define RUNNING "autotuned_jobs_running"
#define PACKAGE_AGE "autotuned_package_age_seconds"
#define MAX_STATUS_BYTES ((size_t)1 << 20)

static void add_queued(const struct run_queue *queue, void *page)
{
	for (size_t i = 0; i < PRIORITY_COUNT; i++)
		prometheus_add(page, QUEUED,
			       LABELS("device", queue->name, "priority", priority_name(i)),
			       (double)queue->waiting[i]);
}

static void add_running(const struct run_queue *queue, void *page)
{
	prometheus_add(page, RUNNING, LABELS("device", queue->name), (double)queue->running.count);
}

static void sum_queued(const struct run_queue *queue, void *sum)
{
	*(size_t *)sum += run_queue_count_waiting(queue);
}

static void add_jobs(struct text *page, struct scheduler *scheduler)
{
	size_t queued = 0;

	scheduler_each_queue(scheduler, sum_queued, &queued);
	prometheus_add_single(page, "autotuned_queue_length", "gauge",
			      "Jobs that wait, on all devices.", (double)queued);
	prometheus_add_single(page, "autotuned_queue_on_hold", "gauge",
			      "1 while jobs are held back by a fault, such as a full disk.",
			      scheduler_is_paused(scheduler));
	prometheus_begin(page, QUEUED, "gauge", "Jobs that wait, by device and priority.");
	scheduler_each_queue(scheduler, add_queued, page);
	prometheus_begin(page, RUNNING, "gauge", "Jobs that run, by device.");
	scheduler_each_queue(scheduler, add_running, page);
}

static int add_store(struct text *page, struct store *store, struct error *err)
{
	autofree char *path = format_string("%s/data.mdb", store_dir(store));
	autojson *packages = json_array();
	autotxn txn = { 0 };
	struct stat file;
	json_t *package;
	size_t trials, i;

	if (stat(path, &file) == 0)
		prometheus_add_single(page, "autotuned_store_size_bytes", "gauge",
				      "The size of the store's data file.", (double)file.st_size);
	if (store_read(store, &txn, err) < 0 || packages_list(&txn, packages) < 0 ||
	    series_count_all_trials(&txn, &trials) < 0)
		return failure(err);
	prometheus_add_single(page, "autotuned_store_trials", "gauge",
			      "Trials in the store, without AutoTVM's.", (double)trials);
	prometheus_begin(page, PACKAGE_AGE, "gauge",
			 "The time since this version of a package was installed.");
	json_array_foreach(packages, i, package)
		prometheus_add(page, PACKAGE_AGE,
			       LABELS("package", json_get_string(package, "name"), "version",
				      json_get_string(package, "version")),
			       (double)(time(NULL) - json_get_integer(package, "installed")));
	return 0;
}

static void add_process_status(struct text *page)
{
	static const struct {
		const char *field;
		double unit;
		const char *name, *help;
	} figures[] = {
		{ "\nVmRSS:", 1024, "process_resident_memory_bytes",
		  "Resident memory, with the store's mapped pages." },
		{ "\nRssAnon:", 1024, "autotuned_anonymous_memory_bytes",
		  "Resident memory, without mapped files." },
		{ "\nThreads:", 1, "process_threads", "Threads." },
	};
	autotext status = { 0 };
	struct error ignored;

	if (file_read("/proc/self/status", MAX_STATUS_BYTES, &status, &ignored) < 0)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++) {
		const char *line = strstr(text_string(&status), figures[i].field);

		if (line)
			prometheus_add_single(page, figures[i].name, "gauge", figures[i].help,
					      figures[i].unit *
						      read_real(strchr(line, ':') + 1, NULL));
	}
}

static void add_descriptors(struct text *page)
{
	struct rlimit limit;
	glob_t found;

	if (glob("/proc/self/fd/*", GLOB_NOSORT, NULL, &found) != 0)
		return;
	/* One was the directory's own. */
	prometheus_add_single(page, "process_open_fds", "gauge", "Open descriptors.",
			      (double)found.gl_pathc - 1);
	globfree(&found);
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		prometheus_add_single(page, "process_max_fds", "gauge",
				      "The limit on open descriptors.", (double)limit.rlim_cur);
}

int api_metrics(struct request *request, struct error *err)
{
	struct text *page = &request->reply;

	request->content_type = PROMETHEUS_CONTENT_TYPE;
	prometheus_begin(page, "autotuned_build_info", "gauge", "The daemon's version.");
	prometheus_add(page, "autotuned_build_info", LABELS("version", PACKAGE_VERSION), 1);
	metrics_add_counts(page);
	add_jobs(page, request->engine->scheduler);
	add_process_status(page);
	add_descriptors(page);
	if (request->engine->fleet && fleet_add_metrics(request->engine->fleet, page, err) < 0)
		return failure(err);
	return add_store(page, request->engine->store, err);
}
