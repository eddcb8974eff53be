#include "store/bulk/batch_writer.h"

#include "store/records/verdict_writer.h"
#include "store/store.h"

struct commit {
	const struct batch_writer *before;
	struct batch_writer after; /* a copy, since the commit may be run again */
	const struct record *records;
	size_t count;
};

static struct key seen_key(const struct digest *series, const struct digest *line)
{
	struct key key = key_of_digest(series);

	key_add(&key, line, sizeof(*line));
	return key;
}

/*
 * Goes through the series of this workload and setup, one for each batch. Returns 1 if one that
 * counts has the line. Sets info->batch and info->id if our own batch has such a series.
 */
static int find_line(struct txn *txn, const struct batch_writer *writer,
		     const struct record *record, const struct digest *line,
		     struct series_info *info)
{
	struct level levels[MAX_LEVELS];
	struct key prefix;
	autoscan scan = { 0 };
	int more;

	levels_of(record->target, levels);
	prefix = index_prefix(&info->shape_key.family, *info->backend ? &levels[0] : NULL);
	index_add_sizes(&prefix, &info->shape_key);
	key_add(&prefix, &info->setup, sizeof(info->setup));
	scan = scan_of(txn, TABLE_INDEX, &prefix);
	while ((more = scan_next(&scan)) > 0) {
		struct index_header header;
		struct batch batch;
		struct key key;
		MDB_val value;

		if (!record_read(&scan.value, &header, sizeof(header), NULL, 0))
			return fail_damaged(txn, "the index");
		if (batch_get(txn, key_number_at(&scan.key, prefix.length), &batch) < 0)
			return failure(txn->err);
		if (writer->id && batch.id == writer->id) {
			info->batch = batch.id;
			info->id = header.series;
		} else if (writer->is_package || batch.is_package || !batch.is_live) {
			continue;
		}
		key = seen_key(&header.series, line);
		more = table_get(txn, TABLE_SEEN, &key, &value);
		if (more != 0)
			break;
	}
	return more;
}

static int begin_batch(struct txn *txn, struct batch_writer *writer)
{
	if (writer->id != 0)
		return 0;
	if (counter_next(txn, "batch", &writer->id) < 0)
		return failure(txn->err);
	return batch_put(txn, &(struct batch){ writer->id, false, writer->is_package, "", "", "" });
}

/* A batch's series are numbered after it, so that its records lie together, at the tables' ends. */
int batch_open_series(struct txn *txn, struct batch_writer *writer, const struct target *target,
		      struct series_info *info)
{
	struct key id;

	if (begin_batch(txn, writer) < 0)
		return failure(txn->err);
	id = key_of_number(writer->id);
	key_add_number(&id, writer->series_count++);
	memcpy(&info->id, id.bytes, sizeof(info->id));
	info->batch = writer->id;
	return series_register(txn, info, target);
}

static int write_record(struct txn *txn, struct batch_writer *writer, const struct record *record)
{
	struct digest line = digest_of(record->line, strlen(record->line));
	struct series_info info = record->series;
	struct rank rank = record->rank;
	struct key key;
	int seen;

	if (setup_put(txn, &record->setup, &info.setup) < 0 ||
	    (seen = find_line(txn, writer, record, &line, &info)) < 0)
		return failure(txn->err);
	if (seen)
		return 0;
	if (info.batch == NO_BATCH && batch_open_series(txn, writer, record->target, &info) < 0)
		return failure(txn->err);
	rank.number = writer->written++;
	key = seen_key(&info.id, &line);
	if (table_put(txn, TABLE_SEEN, &key, "", 0) < 0 ||
	    (rank.config && rank_put(txn, &info.id, &rank) < 0))
		return failure(txn->err);
	if (*info.backend)
		return 0;
	/* An AutoTVM line is kept as it came, so that it can be given back with the same values. */
	key = key_of_number(writer->id);
	key_add_number(&key, rank.number);
	return table_put(txn, TABLE_LINES, &key, record->line, strlen(record->line));
}

static int write_verdict(struct txn *txn, struct batch_writer *writer, const struct record *record)
{
	autojson *verdict = NULL;
	int is_new;

	if (json_parse(record->line, strlen(record->line), &verdict, txn->err) < 0 ||
	    begin_batch(txn, writer) < 0 || (is_new = verdict_put(txn, verdict, writer->id)) < 0)
		return failure(txn->err);
	writer->written += (uint64_t)is_new;
	return 0;
}

static int write_records(struct txn *txn, void *context)
{
	struct commit *commit = context;

	commit->after = *commit->before;
	for (size_t i = 0; i < commit->count; i++)
		if ((commit->records[i].is_verdict ? write_verdict : write_record)(
			    txn, &commit->after, &commit->records[i]) < 0)
			return failure(txn->err);
	return 0;
}

int batch_write(struct store *store, struct batch_writer *writer, const struct record *records,
		size_t count, struct error *err)
{
	struct commit commit = { writer, *writer, records, count };

	if (store_write(store, write_records, &commit, err) < 0)
		return failure(err);
	*writer = commit.after;
	return 0;
}
