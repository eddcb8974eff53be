libcommon_la_SOURCES += \
	protocol/answer.c protocol/answer.h \
	protocol/channel.c protocol/channel.h \
	protocol/enforcement.c protocol/enforcement.h \
	protocol/explanation.c protocol/explanation.h \
	protocol/finding.h \
	protocol/heartbeat.h \
	protocol/job.c protocol/job.h \
	protocol/job_results.c protocol/job_results.h \
	protocol/job_spec.c protocol/job_spec.h \
	protocol/minisign.c protocol/minisign.h \
	protocol/package.c protocol/package.h \
	protocol/query_request.c protocol/query_request.h \
	protocol/race.h \
	protocol/race_lease.c protocol/race_lease.h \
	protocol/range_answer.c protocol/range_answer.h \
	protocol/regions.c protocol/regions.h \
	protocol/table_folder.c protocol/table_folder.h \
	protocol/timing_stats.c protocol/timing_stats.h \
	protocol/trial.c protocol/trial.h \
	protocol/unix_socket.h \
	protocol/worker_reply.c protocol/worker_reply.h \
	protocol/worker_request.c protocol/worker_request.h \
	protocol/workload_words.c protocol/workload_words.h
