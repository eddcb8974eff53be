/* AutoTVM's logs, which TopHub's packages are too. */
#include "formats/export/writer.h"
#include "formats/format.h"
#include "formats/logs/import.h"
#include "formats/vllm/table.h"
#include "store/lookup/lookup.h"
#include "store/records/index.h"
#include "store/records/series_view.h"

static int write_if_live(const struct scan *entry, void *writer)
{
	struct batch batch;

	if (batch_get(entry->txn, key_number_at(&entry->key, 0), &batch) < 0)
		return failure(entry->txn->err);
	if (!batch.is_live || is_table_line(&entry->value))
		return 0;
	return writer_add_line(writer, entry->value.mv_data, entry->value.mv_size, entry->txn->err);
}

/* A workload has many series, and is written at the one that answers. */
static int write_if_best(const struct scan *entry, void *context)
{
	struct writer *writer = context;
	struct txn *txn = entry->txn;
	struct tvm_workload workload = { 0 };
	const struct query query = { .target = writer->export->target,
				     .cache = CACHE_ANY,
				     .tvm = &workload };
	struct series_info info;
	struct digest best;
	uint64_t number;
	int found;

	if (series_decode(txn, &entry->key, &entry->value, &info) < 0)
		return failure(txn->err);
	if (*info.backend || streq(info.task, UNTIMED_TASK))
		return 0;
	workload.family = info.shape_key.family;
	workload.task.data = (char *)info.task;
	found = lookup_best_rank(txn, &query, &best, &number);
	if (found <= 0 || !digest_equal(&best, &info.id))
		return MIN(found, 0);
	return writer_add_stored_line(writer, txn, info.batch, number);
}

/* Every line as it came in, or with a target, the line that answers each workload for it. */
static int export_autotvm(struct store *store, const struct export *export, struct error *err)
{
	autowriter writer = { 0 };
	const struct walk all = { TABLE_LINES, NULL, write_if_live, &writer };
	const struct walk best = { TABLE_SERIES, NULL, write_if_best, &writer };

	if (writer_open(&writer, export, false, err) < 0 ||
	    export_walk(store, export, export->target ? &best : &all, err) < 0)
		return failure(err);
	return writer_finish(&writer, err);
}

const struct format autotvm_format = {
	.name = "autotvm",
	.import = import_file,
	.record_marks = { "\"result\"", "\"r\":" },
	.export = export_autotvm,
};
