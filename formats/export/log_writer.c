#include "formats/export/log_writer.h"

#include <fcntl.h>

#include "store/bulk/batch_removal.h"

int log_writer_open(struct log_writer *writer, int fd, bool is_gzipped, struct error *err)
{
	autoclose int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	writer->file = copy < 0 ? NULL : gzdopen(copy, is_gzipped ? "w6" : "wT");
	if (!writer->file)
		return fail_errno(err, "cannot write the export");
	steal_descriptor(&copy);
	return 0;
}

int log_writer_finish(struct log_writer *writer, struct error *err)
{
	return gzclose(STEAL(writer->file)) == Z_OK ? 0
						    : fail_errno(err, "cannot write the export");
}

void log_writer_close(struct log_writer *writer)
{
	if (writer->file)
		gzclose(writer->file);
}

int log_writer_add(struct log_writer *writer, const void *line, size_t length, struct error *err)
{
	writer->count++;
	if (gzfwrite(line, 1, length, writer->file) != length || gzputc(writer->file, '\n') < 0)
		return fail_errno(err, "cannot write the export");
	return 0;
}

int log_writer_add_stored(struct log_writer *writer, struct txn *txn, uint64_t batch,
			  uint64_t number)
{
	struct key key = key_of_number(batch);
	MDB_val line;
	int found;

	key_add_number(&key, number);
	found = table_get(txn, TABLE_LINES, &key, &line);
	if (found <= 0)
		return found < 0 ? found : fail_damaged(txn, "a log's line");
	return log_writer_add(writer, line.mv_data, line.mv_size, txn->err);
}

int export_walk(struct store *store, const struct export *export, const struct walk *walk,
		struct error *err)
{
	autoclose int lock = -1;

	return batches_lock(store, export->cancel, &lock, err) < 0
		       ? failure(err)
		       : walk_table(store, walk, export->cancel, err);
}
