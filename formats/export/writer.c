#include "formats/export/writer.h"

#include <fcntl.h>

#include "store/bulk/batch_removal.h"

int writer_open(struct writer *writer, const struct export *export, bool is_gzipped,
		struct error *err)
{
	autoclose int copy = fcntl(export->fd, F_DUPFD_CLOEXEC, 0);

	writer->export = export;
	writer->file = copy < 0 ? NULL : gzdopen(copy, is_gzipped ? "w6" : "wT");
	if (!writer->file)
		return fail_errno(err, "cannot write the export");
	steal_descriptor(&copy);
	return 0;
}

int writer_finish(struct writer *writer, struct error *err)
{
	return gzclose(STEAL(writer->file)) == Z_OK ? 0
						    : fail_errno(err, "cannot write the export");
}

void writer_close(struct writer *writer)
{
	if (writer->file)
		gzclose(writer->file);
}

int writer_add(struct writer *writer, const struct text *text, struct error *err)
{
	if (gzfwrite(text_string(text), 1, text->length, writer->file) != text->length)
		return fail_errno(err, "cannot write the export");
	return 0;
}

int writer_add_line(struct writer *writer, const void *line, size_t length, struct error *err)
{
	writer->count++;
	if (gzfwrite(line, 1, length, writer->file) != length || gzputc(writer->file, '\n') < 0)
		return fail_errno(err, "cannot write the export");
	return 0;
}

int writer_add_stored_line(struct writer *writer, struct txn *txn, uint64_t batch, uint64_t number)
{
	struct key key = key_of_number(batch);
	MDB_val line;
	int found;

	key_add_number(&key, number);
	found = table_get(txn, TABLE_LINES, &key, &line);
	if (found <= 0)
		return found < 0 ? found : fail_damaged(txn, "a log's line");
	return writer_add_line(writer, line.mv_data, line.mv_size, txn->err);
}

int export_walk(struct store *store, const struct export *export, const struct walk *walk,
		struct error *err)
{
	autoclose int lock = -1;

	return batches_lock(store, export->cancel, &lock, err) < 0
		       ? failure(err)
		       : walk_table(store, walk, export->cancel, err);
}
