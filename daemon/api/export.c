/* The route that writes records out. */
#include "formats/export.h"
#include "base/file.h"
#include "daemon/api/api.h"

static const struct export_format {
	const char *name;
	bool takes_task;
	int (*write)(struct store *store, const struct export *export, struct error *err);
} formats[] = {
	{ "t4", true, export_t4 },
	{ "csv", true, export_csv },
	{ "autotvm", false, export_autotvm },
	{ "package", false, export_package },
};

static const struct export_format *find_format(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(formats); i++)
		if (streq(formats[i].name, name))
			return &formats[i];
	return NULL;
}

struct export_order {
	const struct export_format *format;
	struct export export;
};

static int write_in(const char *dir, struct request *request, file_writer *write, void *context,
		    struct error *err)
{
	close_descriptor(&request->download);
	if (file_create_nameless(dir, &request->download, err) < 0)
		return failure(err);
	return write(request->engine->store, dir, request->download, context, err);
}

int api_reply_with_file(struct request *request, file_writer *write, void *context,
			struct error *err)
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

static int write_export(struct store *store, const char *dir, int fd, void *context,
			struct error *err)
{
	struct export_order *order = context;

	order->export.fd = fd;
	order->export.scratch_dir = dir;
	return order->format->write(store, &order->export, err);
}

int api_export(struct request *request, struct error *err)
{
	const struct export_format *format = find_format(request_parameter(request, "format"));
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
	autotarget *target = NULL;

	if (!format)
		return fail_input(err, "the format must be t4, csv, autotvm or package");
	if (!format->takes_task && (export.task || export.shape))
		return fail_input(err, "only t4 and csv can be limited to a task or a shape");
	if (target_text && target_parse(target_text, &target, err) < 0)
		return failure(err);
	export.target = target;
	return api_reply_with_file(request, write_export, &(struct export_order){ format, export },
				   err);
}
