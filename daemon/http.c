#include "daemon/http.h"

#include <microhttpd.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/un.h>

#include "core/file.h"
#include "store/store.h"

#define MAX_BODY_BYTES ((size_t)64 << 20)
#define MAX_CONNECTIONS 1000
#define IDLE_SECONDS 120
#define HEADER_BYTES ((size_t)16 << 10)
#define THREAD_STACK_BYTES ((size_t)2 << 20)

struct http {
	struct MHD_Daemon *daemon;
	struct engine *engine;
	const struct route *routes;
	atomic_bool lost_client;
};

const char *request_parameter(const struct request *request, const char *name)
{
	const char *value =
		MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);

	return value && *value ? value : NULL;
}

int request_body_json(const struct request *request, json_t **out, struct error *err)
{
	if (text_check(&request->body, err) < 0)
		return failure(err);
	if (json_parse(text_string(&request->body), request->body.length, out, err) < 0)
		return fail_at(err, "the request's body");
	return 0;
}

static int request_socket(const struct request *request)
{
	return MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
		->connect_fd;
}

int request_reply(struct request *request, json_t *json, struct error *err)
{
	text_add_json(&request->reply, json, JSON_COMPACT);
	json_decref(json);
	return text_check(&request->reply, err);
}

struct parameter_check {
	const struct request *request;
	struct error *err;
	int status;
};

/* A misspelt or repeated parameter would otherwise get the answer to another question. */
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

static int find_route(const struct http *http, struct request *request, const char *method,
		      const char *path, struct error *err)
{
	bool path_exists = false;

	for (const struct route *route = http->routes; route->path; route++) {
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

/* All that can be decided before the body, so that a stranger's is not kept. */
static int admit(const struct http *http, struct request *request, const char *method,
		 const char *path, struct error *err)
{
	struct parameter_check check = { request, err, 0 };

	if (find_route(http, request, method, path, err) < 0)
		return failure(err);
	MHD_get_connection_values_n(request->connection, MHD_GET_ARGUMENT_KIND, check_parameter,
				    &check);
	if (check.status < 0 ||
	    (request->route->use != FOR_ANYONE &&
	     access_identify_tuner(request_socket(request), &request->caller, err) < 0))
		return failure(err);
	return request->route->use == FOR_TUNERS_FILES
		       ? file_create_nameless(store_dir(http->engine->store), &request->upload, err)
		       : 0;
}

static int take_piece(struct request *request, const char *piece, size_t size, struct error *err)
{
	uint64_t limit = request->upload >= 0 ? MAX_UPLOAD_BYTES : MAX_BODY_BYTES;

	request->body_bytes += size;
	if (request->body_bytes > limit)
		return fail(err, ERR_TOO_LARGE, "this request is at most %llu MiB",
			    (unsigned long long)limit >> 20);
	if (request->upload >= 0)
		return write_all(request->upload, piece, size) < 0
			       ? fail_errno(err, "cannot keep the file")
			       : 0;
	text_add_bytes(&request->body, piece, size);
	return 0;
}

/* The rest of the body is still read, or the client would never get to see the reply. */
static enum MHD_Result refuse_later(struct request *request, const struct error *err)
{
	request->refusal = malloc(sizeof(*err));
	if (request->refusal)
		*request->refusal = *err;
	return request->refusal ? MHD_YES : MHD_NO;
}

static struct MHD_Response *make_response(struct request *request)
{
	struct MHD_Response *response;

	if (request->download >= 0) {
		response = MHD_create_response_from_fd64(
			(uint64_t)lseek(request->download, 0, SEEK_END), request->download);
		if (response)
			steal_descriptor(&request->download);
		return response;
	}
	text_add(&request->reply, "\n");
	/* The request, and so this text, lives until the reply has been sent. */
	return request->reply.failed
		       ? NULL
		       : MHD_create_response_from_buffer(request->reply.length, request->reply.data,
							 MHD_RESPMEM_PERSISTENT);
}

static enum MHD_Result respond(struct request *request, struct error *err)
{
	struct MHD_Response *response;
	enum MHD_Result result;
	const char *type;

	if (request->refusal || request->route->handle(request, err) < 0) {
		const struct error *cause = request->refusal ? request->refusal : err;

		text_free(&request->reply);
		close_descriptor(&request->download);
		request->status = error_face(cause->kind)->http_status;
		request_reply(request, error_to_json(cause), err);
	}
	type = request->download >= 0 ? "application/octet-stream" : "application/json";
	response = make_response(request);
	if (!response)
		return MHD_NO;
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
	result = MHD_queue_response(request->connection, request->status, response);
	MHD_destroy_response(response);
	return result;
}

/* Called for the headers, for each piece of the body, and once more at its end. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
				  const char *path, const char *method, const char *version,
				  const char *piece, size_t *piece_size, void **state)
{
	struct http *http = context;
	struct request *request = *state;
	size_t size = *piece_size;
	struct error err;

	(void)version;
	*piece_size = 0;
	if (request && size == 0)
		return respond(request, &err);
	if (request)
		return request->refusal || take_piece(request, piece, size, &err) == 0
			       ? MHD_YES
			       : refuse_later(request, &err);
	*state = request = malloc(sizeof(*request));
	if (!request)
		return MHD_NO;
	*request = (struct request){ .engine = http->engine,
				     .connection = connection,
				     .upload = -1,
				     .status = MHD_HTTP_OK,
				     .download = -1 };
	return admit(http, request, method, path, &err) == 0 ? MHD_YES
							     : refuse_later(request, &err);
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
			 enum MHD_RequestTerminationCode code)
{
	struct request *request = STEAL(*state);

	(void)context, (void)connection, (void)code;
	if (!request)
		return;
	text_free(&request->body);
	text_free(&request->reply);
	close_descriptor(&request->upload);
	close_descriptor(&request->download);
	free(request->refusal);
	free(request);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **state,
			  enum MHD_ConnectionNotificationCode code)
{
	struct http *http = context;

	(void)connection, (void)state;
	if (code == MHD_CONNECTION_NOTIFY_CLOSED && http->engine->is_private) {
		http->lost_client = true;
		eventfd_write(http->engine->wake_fd, 1);
	}
}

int http_start(struct engine *engine, const struct route *routes, int listener, struct http **out,
	       struct error *err)
{
	const unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD |
			       MHD_USE_ITC | (listener < 0 ? MHD_USE_NO_LISTEN_SOCKET : 0) |
			       MHD_USE_SUPPRESS_DATE_NO_CLOCK;
	autofree struct http *http = malloc(sizeof(*http));

	if (!http)
		return fail_memory(err);
	*http = (struct http){ .engine = engine, .routes = routes };
	http->daemon = MHD_start_daemon(
		flags, 0, NULL, NULL, on_request, http, MHD_OPTION_NOTIFY_COMPLETED, on_completed,
		NULL, MHD_OPTION_NOTIFY_CONNECTION, on_connection, http,
		MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
		MHD_OPTION_CONNECTION_TIMEOUT, engine->is_private ? 0U : (unsigned)IDLE_SECONDS,
		MHD_OPTION_THREAD_STACK_SIZE, THREAD_STACK_BYTES,
		MHD_OPTION_CONNECTION_MEMORY_LIMIT, HEADER_BYTES,
		listener < 0 ? MHD_OPTION_END : MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_END);
	if (!http->daemon)
		return fail_errno(err, "cannot start the HTTP server");
	*out = STEAL(http);
	return 0;
}

void http_stop(struct http *http)
{
	if (!http)
		return;
	/* Or it would shut down the listening socket, which is not its own. */
	MHD_quiesce_daemon(http->daemon);
	MHD_stop_daemon(http->daemon);
	free(http);
}

void http_add_client(struct http *http, int fd)
{
	const struct sockaddr_un address = { .sun_family = AF_UNIX };

	if (MHD_add_connection(http->daemon, fd, (const struct sockaddr *)&address,
			       sizeof(address.sun_family)) == MHD_NO)
		http->lost_client = true;
}

bool http_has_lost_client(const struct http *http)
{
	return http->lost_client;
}
