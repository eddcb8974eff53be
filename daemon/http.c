#include "daemon/http.h"

#include <microhttpd.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/un.h>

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

int request_socket(const struct request *request)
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
	const struct route *route;
	const struct request *request;
	struct error *err;
	int status;
};

/* A misspelt or repeated parameter would otherwise get the answer to another question. */
static enum MHD_Result check_parameter(void *context, enum MHD_ValueKind kind, const char *name,
				       size_t name_size, const char *value, size_t value_size)
{
	struct parameter_check *check = context;
	const char *known = check->route->parameters;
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

static int dispatch(const struct http *http, struct request *request, const char *method,
		    const char *path, struct error *err)
{
	bool path_exists = false;

	if (request->body.length > MAX_BODY_BYTES)
		return fail(err, ERR_TOO_LARGE, "a request is at most %zu MiB",
			    MAX_BODY_BYTES >> 20);
	for (const struct route *route = http->routes; route->path; route++) {
		struct parameter_check check = { route, request, err, 0 };

		request->rest = after_prefix(path, route->path);
		if (!request->rest || (*request->rest != '\0') != (request->rest[-1] == '/'))
			continue;
		path_exists = true;
		if (!streq(route->method, method))
			continue;
		MHD_get_connection_values_n(request->connection, MHD_GET_ARGUMENT_KIND,
					    check_parameter, &check);
		return check.status < 0 ? check.status : route->handle(request, err);
	}
	if (path_exists)
		return fail(err, ERR_METHOD, "%s does not take %s", path, method);
	return fail(err, ERR_NOT_FOUND, "there is no route %s", path);
}

static enum MHD_Result respond(struct request *request)
{
	struct MHD_Response *response;
	enum MHD_Result result;

	text_add(&request->reply, "\n");
	if (request->reply.failed)
		return MHD_NO;
	/* The request, and so this text, lives until the reply has been sent. */
	response = MHD_create_response_from_buffer(request->reply.length, request->reply.data,
						   MHD_RESPMEM_PERSISTENT);
	if (!response)
		return MHD_NO;
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "application/json");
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
	struct error err;

	(void)version;
	if (!request) {
		request = malloc(sizeof(*request));
		if (request)
			*request = (struct request){ .engine = http->engine,
						     .connection = connection,
						     .status = MHD_HTTP_OK };
		*state = request;
		return request ? MHD_YES : MHD_NO;
	}
	if (*piece_size > 0) {
		if (request->body.length <= MAX_BODY_BYTES)
			text_add_bytes(&request->body, piece, *piece_size);
		*piece_size = 0;
		return MHD_YES;
	}
	if (dispatch(http, request, method, path, &err) < 0) {
		text_free(&request->reply);
		request->status = error_face(err.kind)->http_status;
		request_reply(request, error_to_json(&err), &err);
	}
	return respond(request);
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
