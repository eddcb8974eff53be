#include "daemon/api/download.h"

#include "base/file.h"
#include "store/db/store.h"

static int write_in(const char *dir, struct request *request, file_writer *write, void *context,
		    struct error *err)
{
	close_descriptor(&request->download);
	if (file_create_nameless(dir, &request->download, err) < 0)
		return failure(err);
	return write(request->engine->store, dir, request->download, context, err);
}

int reply_with_file(struct request *request, file_writer *write, void *context, struct error *err)
{
	const char *elsewhere = env_value("TMPDIR") ? env_value("TMPDIR") : "/var/tmp";
	const struct store *store = request->engine->store;
	int status;

	if (store_is_read_only(store))
		return write_in(elsewhere, request, write, context, err);
	status = write_in(store_dir(store), request, write, context, err);
	if (status != ERR_NO_SPACE)
		return status;
	if (write_in(elsewhere, request, write, context, err) < 0)
		return fail_at(err, "there is no room beside the store, and in %s", elsewhere);
	return 0;
}
