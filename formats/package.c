/* Our own packages: gzipped lines of JSON, between a header and a count of the records. */
#include <inttypes.h>

#include "base/hash_table.h"
#include "formats/export/writer.h"
#include "formats/format.h"
#include "formats/logs/import.h"
#include "formats/logs/line_reader.h"
#include "protocol/package.h"
#include "store/records/ranges.h"
#include "store/records/verdicts.h"
#include "task/target/parse.h"

#define HEADER_START "{\"autotune_package\":"

struct exporter {
	struct writer writer;
	struct hash_table families; /* of the series that were written */
};

static void exporter_close(struct exporter *exporter)
{
	writer_close(&exporter->writer);
	hash_table_free(&exporter->families);
}

static void add_line(struct text *text, const struct series_info *info, const struct setup *setup,
		     const struct rank *rank)
{
	autojson *head = series_to_json(info, setup);

	json_object_set_new(head, "playoff", json_boolean(rank->tier == TIER_PLAYOFF));
	text_add(text, "{");
	text_add_json(text, head, JSON_COMPACT | JSON_EMBED);
	text_printf(text, ",\"shape\":%s,\"config\":%s,%s,\"score\":", info->shape, rank->config,
		    rank->timing);
	text_add_real(text, rank->score);
	text_add(text, "}");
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
	add_line(&line, info, setup, rank);
	return writer_add_line(&exporter->writer, line.data, line.length, txn->err);
}

static int write_ranks(struct exporter *exporter, struct txn *txn, const struct series_info *info,
		       const struct setup *setup)
{
	struct key prefix = key_of_digest(&info->id);
	autoscan scan = scan_of(txn, TABLE_RANKS, &prefix);
	struct rank rank;
	int more;

	while ((more = rank_next(&scan, &rank)) > 0)
		if ((*info->backend ? write_rank(exporter, txn, info, setup, &rank)
				    : writer_add_stored_line(&exporter->writer, txn, info->batch,
							     rank.number)) < 0)
			return failure(txn->err);
	return more;
}

static int write_series(const struct scan *entry, void *context)
{
	struct exporter *exporter = context;
	struct txn *txn = entry->txn;
	const struct target *target = exporter->writer.export->target;
	const struct machine *machine;
	struct series_info info;
	struct batch batch;

	if (series_decode(txn, &entry->key, &entry->value, &info) < 0 ||
	    batch_get(txn, info.batch, &batch) < 0 || machine_get(txn, &info.setup, &machine) < 0)
		return failure(txn->err);
	if (!batch.is_live || batch.is_package ||
	    (target && !first_level_includes(target, machine->target)))
		return 0;
	if (*info.backend) {
		const struct digest dependencies = dependencies_family(info.task);

		hash_table_add(&exporter->families, &info.shape_key.family);
		hash_table_add(&exporter->families, &dependencies);
	}
	return write_ranks(exporter, txn, &info, &machine->setup);
}

/* 1 if the entry is a range of a machine that the package is not for. */
static int is_others_range(const struct scan *entry, const struct target *target)
{
	autotunedrange range = { 0 };
	autotarget *own = NULL;
	autojson *json = NULL;
	int is_range = target ? ranges_decode(entry, &json, &range) : 0;

	if (is_range <= 0)
		return is_range;
	return target_parse(range.setup.target, &own, entry->txn->err) < 0
		       ? failure(entry->txn->err)
		       : !first_level_includes(target, own);
}

/* Whichever machine a verdict came from, it holds for the package's. */
static int write_verdict(const struct scan *entry, void *context)
{
	struct exporter *exporter = context;
	struct digest family = { 0 };
	int counts = verdict_counts(entry, true), is_left_out;

	memcpy(&family, entry->key.mv_data, MIN(entry->key.mv_size, sizeof(family)));
	if (counts <= 0 || !hash_table_find(&exporter->families, &family))
		return MIN(counts, 0);
	is_left_out = is_others_range(entry, exporter->writer.export->target);
	if (is_left_out != 0)
		return MIN(is_left_out, 0);
	return writer_add_line(&exporter->writer, entry->value.mv_data, entry->value.mv_size,
			       entry->txn->err);
}

/*
 * The successes that were measured or imported here. With a target, only those of machines that
 * share its most specific level.
 */
static int export_package(struct store *store, const struct export *export, struct error *err)
{
	CLEANUP(exporter_close)
	struct exporter exporter = { .families = HASH_TABLE(struct digest, struct digest) };
	const struct walk series = { TABLE_SERIES, NULL, write_series, &exporter };
	const struct walk verdicts = { TABLE_VERDICTS, NULL, write_verdict, &exporter };
	struct writer *writer = &exporter.writer;

	if (package_check_name(export->name, export->version, err) < 0 ||
	    writer_open(writer, export, true, err) < 0)
		return failure(err);
	gzprintf(writer->file, HEADER_START "%d,\"name\":\"%s\",\"version\":\"%s\"}\n",
		 PACKAGE_FORMAT, export->name, export->version);
	if (export_walk(store, export, &series, err) < 0)
		return failure(err);
	if (writer->count == 0)
		return fail_input(
			err, "there is nothing to pack: no success was measured or imported here%s",
			export->target ? " for this target" : "");
	if (store_has_table(store, TABLE_VERDICTS) &&
	    export_walk(store, export, &verdicts, err) < 0)
		return failure(err);
	gzprintf(writer->file, "{\"records\":%" PRIu64 "}\n", writer->count);
	return writer_finish(writer, err);
}

static bool is_package(const struct text *start)
{
	return after_prefix(text_string(start), HEADER_START);
}

const struct format package_format = {
	.name = "package",
	.recognise = is_package,
	.import = import_file,
	.record_marks = { "\"config\"" },
	.export = export_package,
};
