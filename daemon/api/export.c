#include "daemon/api/export.h"

#include "daemon/api/download.h"
#include "formats/formats.h"
#include "task/target/parse.h"

struct export_call {
	const struct format *format;
	struct export export;
};

static int write_export(struct store *store, const char *dir, int fd, void *context,
			struct error *err)
{
	struct export_call *call = context;

	call->export.fd = fd;
	call->export.scratch_dir = dir;
	return call->format->export(store, &call->export, err);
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
	return reply_with_file(request, write_export, &(struct export_call){ format, export }, err);
}
