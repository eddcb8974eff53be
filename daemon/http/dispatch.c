#include "daemon/http/dispatch.h"

#include <inttypes.h>
#include <microhttpd.h>
#include <stdio.h>

#include "base/file.h"
#include "daemon/engine/heap.h"
#include "daemon/engine/metrics.h"
#include "daemon/http/access.h"
#include "formats/upload.h"
#include "store/db/store.h"

#define MAX_BODY_BYTES ((uint64_t)64 << 20)
#define MAX_STRANGER_BODY_BYTES ((uint64_t)8 << 20)
#define LARGE_BYTES ((uint64_t)1 << 20)
#define UNKNOWN_LENGTH UINT64_MAX

struct parameter_check {
	const struct request *request;
	struct error *err;
	int status;
};

/* A misspelt or repeated parameter would otherwise get the answer to another query. */
static enum MHD_Result check_parameter(void *context, enum MHD_ValueKind kind, const char *name,
				       size_t name_size, const char *value, size_t value_size)
{
	struct parameter_check *check = context;
	const char *known = check->request->route->parameters;
	char word[32];

	snprintf(word, sizeof(word), " %s ", name);
	if (name_size > 0 &&
	    (strchr(name, ' ') || strlen(name) != name_size || !strstr(known, word)))
		check->status =
			fail_input(check->err, "unknown parameter '%s'; this route takes:%s", name,
				   known[1] ? known : " none");
	else if (value != MHD_lookup_connection_value(check->request->connection, kind, name))
		check->status = fail_input(check->err, "the parameter '%s' is given twice", name);
	else if (value && strlen(value) != value_size)
		check->status = fail_input(check->err, "the parameter '%s' holds a NUL byte", name);
	return check->status < 0 ? MHD_NO : MHD_YES;
}

static int find_route(struct request *request, const struct route *routes, const char *method,
		      const char *path, struct error *err)
{
	bool path_exists = false;

	for (const struct route *route = routes; route->path; route++) {
		if (request->is_from_network && route->use != FOR_MONITORING)
			continue;
		request->rest = after_prefix(path, route->path);
		if (!request->rest || (*request->rest != '\0') != (request->rest[-1] == '/'))
			continue;
		path_exists = true;
		request->route = route;
		if (streq(route->method, method))
			return 0;
	}
	if (path_exists)
		return fail(err, ERR_METHOD, "%s does not take %s", path, method);
	return fail(err, ERR_NOT_FOUND, "there is no route %s", path);
}

static const char *header(const struct request *request, const char *name)
{
	return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

static uint64_t announced_bytes(const struct request *request)
{
	const char *length = header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);

	if (header(request, MHD_HTTP_HEADER_TRANSFER_ENCODING))
		return UNKNOWN_LENGTH;
	return length ? MIN(strtoull(length, NULL, 10), UNKNOWN_LENGTH - 1) : 0;
}

static int check_may_tune(struct request *request, struct error *err)
{
	if (!request->may_tune && access_check_may_tune(request->socket, &request->caller, err) < 0)
		return failure(err);
	request->may_tune = true;
	return 0;
}

static int check_access(struct request *request, struct error *err)
{
	if (request->route->use >= FOR_TUNING && check_may_tune(request, err) < 0)
		return failure(err);
	if (request->route->use != FOR_ADMINS || request->caller.is_admin)
		return 0;
	return fail(err, ERR_FORBIDDEN,
		    "only root and the daemon's own user may back up, check or prune its store");
}

static int make_room_for_body(struct request *request, uint64_t bytes, struct error *err)
{
	bool is_file = request->route->use == FOR_TUNING_FILES;
	uint64_t limit = is_file ? MAX_UPLOAD_BYTES : MAX_BODY_BYTES;

	if (bytes > 0 && request->is_from_network)
		return fail(err, ERR_TOO_LARGE, "a request to this port has no body");
	if (bytes > MAX_STRANGER_BODY_BYTES && check_may_tune(request, err) < 0)
		limit = MAX_STRANGER_BODY_BYTES;
	if (bytes > limit)
		return fail(err, ERR_TOO_LARGE, "this request is at most %" PRIu64 " MiB",
			    limit >> 20);
	return is_file || bytes <= SMALL_BYTES
		       ? 0
		       : request_raise_quota(request, QUOTA_MEMORY, bytes, err);
}

int request_admit(struct request *request, const struct route *routes, const char *method,
		  const char *path, struct error *err)
{
	struct parameter_check check = { request, err, 0 };

	request->announced_bytes = announced_bytes(request);
	if (MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)
		    ->header_size > MAX_HEADER_BYTES)
		return fail(err, ERR_TOO_LARGE, "a request's URL and headers are at most %zu KiB",
			    MAX_HEADER_BYTES >> 10);
	if (find_route(request, routes, method, path, err) < 0)
		return failure(err);
	MHD_get_connection_values_n(request->connection, MHD_GET_ARGUMENT_KIND, check_parameter,
				    &check);
	if (check.status < 0 || check_access(request, err) < 0 ||
	    (request->announced_bytes != UNKNOWN_LENGTH &&
	     make_room_for_body(request, request->announced_bytes, err) < 0))
		return failure(err);
	return request->route->use == FOR_TUNING_FILES
		       ? file_create_nameless(store_dir(request->engine->store), &request->upload,
					      err)
		       : 0;
}

int request_take_piece(struct request *request, const char *piece, size_t size, struct error *err)
{
	request->body_bytes += size;
	if (make_room_for_body(request, request->body_bytes, err) < 0)
		return failure(err);
	if (request->upload < 0)
		text_add_bytes(&request->body, piece, size);
	else if (upload_check_piece(&request->upload_check, piece, size, err) < 0)
		return failure(err);
	else if (write_all(request->upload, piece, size) < 0)
		return fail_errno(err, "cannot keep the file");
	return 0;
}

/* A route for anyone changes nothing, so it can still be refused when its reply turns out large. */
static int run_handler(struct request *request, struct error *err)
{
	const struct route *route = request->route;

	if (route->use >= FOR_TUNING)
		return route->handle(request, err);
	if ((request->body_bytes > SMALL_BYTES &&
	     request_take_turn(request, QUOTA_BATCH, err) < 0) ||
	    route->handle(request, err) < 0)
		return failure(err);
	return request->reply.length > SMALL_BYTES
		       ? request_raise_quota(request, QUOTA_MEMORY, request->reply.length, err)
		       : 0;
}

void request_handle(struct request *request)
{
	struct error err;

	if (request->refusal || run_handler(request, &err) < 0) {
		const struct error *cause = request->refusal ? request->refusal : &err;

		metrics_count_refusal(cause->kind);
		text_free(&request->reply);
		close_descriptor(&request->download);
		request->content_type = NULL;
		request->status = error_info(cause->kind)->http_status;
		request_reply(request, error_to_json(cause), &err);
	}
	request_release_quotas(request, QUOTA_BATCH);
	text_free(&request->body);
}

void request_free(struct request *request)
{
	bool was_large;

	if (!request)
		return;
	was_large = MAX(request->body_bytes, request->reply.length) > LARGE_BYTES;
	request_release_quotas(request, QUOTA_MEMORY);
	text_free(&request->body);
	text_free(&request->reply);
	close_descriptor(&request->upload);
	upload_check_free(request->upload_check);
	close_descriptor(&request->download);
	free(request->refusal);
	free(request);
	if (was_large)
		heap_shrink();
}
