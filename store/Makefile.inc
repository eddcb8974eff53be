noinst_LIBRARIES += libstore.a
libstore_a_SOURCES = \
	store/store.c store/store.h \
	store/upgrade.c store/upgrade.h \
	store/bulk/batch_removal.c store/bulk/batch_removal.h \
	store/bulk/batch_writer.c store/bulk/batch_writer.h \
	store/bulk/prune.c store/bulk/prune.h \
	store/check/audit.c store/check/audit.h \
	store/check/backup.c store/check/backup.h \
	store/check/check.c store/check/check.h \
	store/db/cache.c store/db/cache.h \
	store/db/environment.c store/db/environment.h \
	store/db/findings.c store/db/findings.h \
	store/db/guard.c store/db/guard.h \
	store/db/layout.h \
	store/db/pages.c store/db/pages.h \
	store/db/seal.c store/db/seal.h \
	store/db/snapshot.c store/db/snapshot.h \
	store/db/store.c store/db/store.h \
	store/db/table.c store/db/table.h \
	store/db/walk.c store/db/walk.h \
	store/lookup/candidate.c store/lookup/candidate.h \
	store/lookup/choose.c store/lookup/choose.h \
	store/lookup/consensus.c store/lookup/consensus.h \
	store/lookup/donors.c store/lookup/donors.h \
	store/lookup/explain.c store/lookup/explain.h \
	store/lookup/lookup.c store/lookup/lookup.h \
	store/lookup/nearest.c store/lookup/nearest.h \
	store/lookup/query.h \
	store/lookup/range_candidates.c store/lookup/range_candidates.h \
	store/lookup/regions.c store/lookup/regions.h \
	store/lookup/review.c store/lookup/review.h \
	store/lookup/state.h \
	store/lookup/trace.c store/lookup/trace.h \
	store/lookup/usable.c store/lookup/usable.h \
	store/records/batches.c store/records/batches.h \
	store/records/documents.c store/records/documents.h \
	store/records/index.c store/records/index.h \
	store/records/jobs.c store/records/jobs.h \
	store/records/journal.c store/records/journal.h \
	store/records/outbound_jobs.c store/records/outbound_jobs.h \
	store/records/playoff_result.h \
	store/records/playoffs.c store/records/playoffs.h \
	store/records/privacy.c store/records/privacy.h \
	store/records/ranges.c store/records/ranges.h \
	store/records/ranking.c store/records/ranking.h \
	store/records/ranks.c store/records/ranks.h \
	store/records/record.c store/records/record.h \
	store/records/recorded_tasks.c store/records/recorded_tasks.h \
	store/records/series.c store/records/series.h \
	store/records/series_list.c store/records/series_list.h \
	store/records/series_view.c store/records/series_view.h \
	store/records/setups.c store/records/setups.h \
	store/records/shape_key.c store/records/shape_key.h \
	store/records/stored_trial.c store/records/stored_trial.h \
	store/records/tasks.c store/records/tasks.h \
	store/records/trials.c store/records/trials.h \
	store/records/tuned_range.c store/records/tuned_range.h \
	store/records/verdict.c store/records/verdict.h \
	store/records/verdict_writer.c store/records/verdict_writer.h \
	store/records/verdicts.c store/records/verdicts.h \
	store/records/wrong_trials.c store/records/wrong_trials.h \
	store/replication/entries.h \
	store/replication/entries_apply.c \
	store/replication/entries_read.c \
	store/replication/entry.h \
	store/replication/received.c store/replication/received.h \
	store/replication/sharing.c store/replication/sharing.h
