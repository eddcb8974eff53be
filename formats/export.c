#include "formats/export.h"

#include <fcntl.h>
#include <inttypes.h>
#include <zlib.h>

#include "protocol/package.h"
#include "store/bulk/batch_removal.h"
#include "store/db/walk.h"
#include "store/lookup/state.h"
#include "store/records/record.h"
#include "store/records/verdicts.h"

struct exporter {
	const struct target *target;
	gzFile file;
	uint64_t count;
	json_t *families; /* of a package's series, as keys */
};

typedef int visitor(const struct scan *entry, void *exporter);

static void exporter_close(struct exporter *exporter)
{
	if (exporter->file)
		gzclose(exporter->file);
	json_decref(exporter->families);
}

static int exporter_open(struct exporter *exporter, int fd, const char *mode, struct error *err)
{
	autoclose int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	exporter->file = copy < 0 ? NULL : gzdopen(copy, mode);
	if (!exporter->file)
		return fail_errno(err, "cannot write the export");
	steal_descriptor(&copy);
	return 0;
}

static int exporter_finish(struct exporter *exporter, struct error *err)
{
	return gzclose(STEAL(exporter->file)) == Z_OK ? 0
						      : fail_errno(err, "cannot write the export");
}

static int write_line(struct exporter *exporter, const void *line, size_t length, struct error *err)
{
	exporter->count++;
	if (gzfwrite(line, 1, length, exporter->file) != length || gzputc(exporter->file, '\n') < 0)
		return fail_errno(err, "cannot write the export");
	return 0;
}

/* It takes the imports' lock, so that no batch comes or goes between two of its reads. */
static int walk(struct store *store, enum table table, visitor *visit, struct exporter *exporter,
		const struct cancel_token *cancel, struct error *err)
{
	autoclose int lock = -1;

	if (batches_lock(store, cancel, &lock, err) < 0)
		return failure(err);
	return walk_table(store, &(struct walk){ table, NULL, visit, exporter }, cancel, err);
}

static int visit_line(const struct scan *entry, void *exporter)
{
	struct batch batch;

	if (batch_get(entry->txn, key_number_at(&entry->key, 0), &batch) < 0)
		return failure(entry->txn->err);
	return batch.is_live ? write_line(exporter, entry->value.mv_data, entry->value.mv_size,
					  entry->txn->err)
			     : 0;
}

static int write_stored_line(struct exporter *exporter, struct txn *txn, uint64_t batch,
			     uint64_t number)
{
	struct key key = key_of_number(batch);
	MDB_val line;
	int found;

	key_add_number(&key, number);
	found = table_get(txn, TABLE_LINES, &key, &line);
	if (found <= 0)
		return found < 0 ? found : fail_damaged(txn, "a log's line");
	return write_line(exporter, line.mv_data, line.mv_size, txn->err);
}

/* A workload has many series, and is written at the one that answers. */
static int visit_for_best(const struct scan *entry, void *context)
{
	struct exporter *exporter = context;
	struct txn *txn = entry->txn;
	struct tvm_workload workload = { 0 };
	const struct query query = { .target = exporter->target,
				     .cache = CACHE_ANY,
				     .tvm = &workload };
	CLEANUP(search_free) struct search search = { .txn = txn, .query = &query };
	const struct candidate *winner = NULL;
	struct level levels[MAX_LEVELS];
	struct series_info info;

	if (series_decode(txn, &entry->key, &entry->value, &info) < 0)
		return failure(txn->err);
	workload.family = info.shape_key.family;
	workload.task.data = (char *)info.task;
	if (!*info.backend && search_run(&search, levels, NULL, &winner) < 0)
		return failure(txn->err);
	if (!winner || !digest_equal(&winner->header.series, &info.id))
		return 0;
	return write_stored_line(exporter, txn, info.batch, winner->rank.number);
}

int export_autotvm(struct store *store, const struct export *export, struct error *err)
{
	CLEANUP(exporter_close) struct exporter exporter = { .target = export->target };

	if (exporter_open(&exporter, export->fd, "wT", err) < 0 ||
	    walk(store, export->target ? TABLE_SERIES : TABLE_LINES,
		 export->target ? visit_for_best : visit_line, &exporter, export->cancel, err) < 0)
		return failure(err);
	return exporter_finish(&exporter, err);
}

/* A config that is known to be wrong is no success, whatever this series saw. */
static int write_rank(struct exporter *exporter, struct txn *txn, const struct series_info *info,
		      const struct setup *setup, const struct rank *rank)
{
	const struct scope scope = { &info->shape_key, &setup->source };
	autopyjson scanner = { 0 };
	autotext line = { 0 };
	struct digest id;
	int is_wrong = config_id(&scanner, rank->config, &id, txn->err);

	if (is_wrong == 0)
		is_wrong = verdict_find(txn, scope, VERDICT_WRONG, &id, AT_SHAPE);
	if (is_wrong != 0)
		return MIN(is_wrong, 0);
	return text_add_package_line(&line, info, setup, rank, txn->err) < 0
		       ? failure(txn->err)
		       : write_line(exporter, line.data, line.length, txn->err);
}

static int write_ranks(struct exporter *exporter, struct txn *txn, const struct series_info *info,
		       const struct setup *setup)
{
	struct key prefix = key_of_digest(&info->id);
	autoscan scan = { 0 };
	int more;

	if (scan_start(&scan, txn, TABLE_RANKS, &prefix) < 0)
		return failure(txn->err);
	while ((more = scan_next(&scan)) > 0) {
		struct rank rank;

		if (rank_decode(&scan, &rank) < 0 ||
		    (*info->backend
			     ? write_rank(exporter, txn, info, setup, &rank)
			     : write_stored_line(exporter, txn, info->batch, rank.number)) < 0)
			return failure(txn->err);
	}
	return more;
}

static int note_family(struct exporter *exporter, struct digest family, struct error *err)
{
	return json_put(exporter->families, digest_hex(&family).string, json_true(), err);
}

static int visit_for_package(const struct scan *entry, void *context)
{
	struct exporter *exporter = context;
	struct txn *txn = entry->txn;
	struct level levels[MAX_LEVELS];
	const struct machine *machine;
	struct series_info info;
	struct batch batch;

	if (series_decode(txn, &entry->key, &entry->value, &info) < 0 ||
	    batch_get(txn, info.batch, &batch) < 0 || machine_get(txn, &info.setup, &machine) < 0)
		return failure(txn->err);
	if (exporter->target)
		levels_of(exporter->target, levels);
	if (!batch.is_live || batch.is_package ||
	    (exporter->target && !level_includes(&levels[0], machine->target)))
		return 0;
	if (*info.backend && (note_family(exporter, info.shape_key.family, txn->err) < 0 ||
			      note_family(exporter, dependencies_family(info.task), txn->err) < 0))
		return failure(txn->err);
	return write_ranks(exporter, txn, &info, &machine->setup);
}

/* Whichever machine a verdict came from, it holds for the package's. */
static int visit_verdict(const struct scan *entry, void *context)
{
	struct exporter *exporter = context;
	struct digest family = { 0 };
	int counts = verdict_counts(entry, true);

	memcpy(&family, entry->key.mv_data, MIN(entry->key.mv_size, sizeof(family)));
	if (counts <= 0 || !json_object_get(exporter->families, digest_hex(&family).string))
		return MIN(counts, 0);
	return write_line(exporter, entry->value.mv_data, entry->value.mv_size, entry->txn->err);
}

int export_package(struct store *store, const struct export *export, struct error *err)
{
	CLEANUP(exporter_close)
	struct exporter exporter = { .target = export->target, .families = json_object() };

	if (package_check_name(export->name, export->version, err) < 0 ||
	    exporter_open(&exporter, export->fd, "w6", err) < 0)
		return failure(err);
	gzprintf(exporter.file, "{\"autotune_package\":%d,\"name\":\"%s\",\"version\":\"%s\"}\n",
		 PACKAGE_FORMAT, export->name, export->version);
	if (walk(store, TABLE_SERIES, visit_for_package, &exporter, export->cancel, err) < 0)
		return failure(err);
	if (exporter.count == 0)
		return fail_input(
			err, "there is nothing to pack: no success was measured or imported here%s",
			export->target ? " for this target" : "");
	if (store_has_table(store, TABLE_VERDICTS) &&
	    walk(store, TABLE_VERDICTS, visit_verdict, &exporter, export->cancel, err) < 0)
		return failure(err);
	gzprintf(exporter.file, "{\"records\":%" PRIu64 "}\n", exporter.count);
	return exporter_finish(&exporter, err);
}
