#include "formats/logs/line_reader.h"

#include "formats/logs/tvm_line.h"
#include "store/records/verdict.h"

void line_reader_free(struct line_reader *reader)
{
	record_reader_free(&reader->records);
	pyjson_free(&reader->json);
	tvm_workload_free(&reader->workload);
}

static int read_own_line(struct record_reader *reader, struct record *out, struct error *err)
{
	autojson *result = NULL;
	autojson *json = NULL;
	const char *name;
	json_t *unused;
	struct key key;

	if (json_parse(out->line, strlen(out->line), &json, err) < 0)
		return failure(err);
	if (json_object_get(json, "verdict")) {
		out->is_verdict = true;
		out->series.backend = "";
		return verdict_key(json, &key, err);
	}
	result = record_copy_result(json);
	json_object_foreach(result, name, unused)
		json_object_del(json, name);
	return record_read_series(reader, json, out, err) < 0
		       ? failure(err)
		       : record_read_result(reader, result, out, err);
}

int line_reader_read(struct line_reader *reader, const char *line, struct record *out,
		     struct error *err)
{
	const struct py_node *root = reader->json.nodes;
	struct record_reader *records = &reader->records;
	struct arena_mark mark = arena_mark(&records->arena);
	size_t target_count = records->target_count;
	int status;

	*out = (struct record){ .line = xarena_strdup(&records->arena, line),
				.rank.tier = TIER_TRIAL };
	if (py_member(root, "family") || py_member(root, "verdict"))
		status = read_own_line(records, out, err);
	else
		status = tvm_line_to_record(root, records, &reader->workload, out, err);
	/* Only good lines lead to the reader being emptied, so a bad one must leave nothing. */
	if (status < 0) {
		arena_rewind(&records->arena, mark);
		record_reader_trim_targets(records, target_count);
	}
	return status;
}
