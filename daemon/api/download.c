/* The routes that reply with a file: export and backup. */
#include "base/file.h"
#include "daemon/api/handlers.h"
#include "formats/formats.h"
#include "store/check/backup.h"
#include "task/target/parse.h"

typedef int file_writer(struct store *store, const struct export *export, struct error *err);

static int write_in(const char *dir, struct request *request, file_writer *write,
		    struct export *export, struct error *err)
{
	close_descriptor(&request->download);
	if (file_create_nameless(dir, &request->download, err) < 0)
		return failure(err);
	export->fd = request->download;
	export->scratch_dir = dir;
	return write(request->engine->store, export, err);
}

/*
 * The reply is written whole before it is sent, so that a slow client holds nothing of the store's.
 * If the store's disk is full, @write runs again for a file in another directory.
 */
static int reply_with_file(struct request *request, file_writer *write, struct export *export,
			   struct error *err)
{
	const char *elsewhere = env_value("TMPDIR") ? env_value("TMPDIR") : "/var/tmp";
	const struct store *store = request->engine->store;
	int status;

	if (store_is_read_only(store))
		return write_in(elsewhere, request, write, export, err);
	status = write_in(store_dir(store), request, write, export, err);
	if (status != ERR_NO_SPACE)
		return status;
	if (write_in(elsewhere, request, write, export, err) < 0)
		return fail_at(err, "there is no room beside the store, and in %s", elsewhere);
	return 0;
}

int api_export(struct request *request, struct error *err)
{
	const char *target_text = request_parameter(request, "target");
	const char *name = request_parameter(request, "name"),
		   *version = request_parameter(request, "version");
	const struct cancel_token cancel = request_cancel_token(request);
	struct export export = { .cancel = &cancel,
				 .name = name ? name : "local",
				 .version = version ? version : "1",
				 .task = request_parameter(request, "task"),
				 .shape = request_parameter(request, "shape"),
				 .viewer = caller_as_viewer(&request->caller) };
	const struct format *format;
	autotarget *target = NULL;

	if (formats_find_export(request_parameter(request, "format"), &export, &format, err) < 0 ||
	    (target_text && target_parse(target_text, &target, err) < 0))
		return failure(err);
	export.target = target;
	return reply_with_file(request, format->export, &export, err);
}

static int write_backup(struct store *store, const struct export *export, struct error *err)
{
	return backup_write(store, export->fd, err);
}

int api_backup(struct request *request, struct error *err)
{
	return reply_with_file(request, write_backup, &(struct export){ 0 }, err);
}
