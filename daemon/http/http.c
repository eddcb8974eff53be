#include "daemon/http/http.h"

#include <limits.h>
#include <microhttpd.h>
#include <sys/eventfd.h>

#include "base/log.h"
#include "base/memory.h"
#include "daemon/http/connection_limiter.h"
#include "daemon/http/dispatch.h"
#include "daemon/http/listener.h"

/* For a request's headers. A body or a reply gets as long again, and more by its size. */
#define TIMEOUT_SECONDS 120
#define NETWORK_TIMEOUT_SECONDS 10
#define SLOWEST_BYTES_PER_SECOND 16384.0
#define THREAD_STACK_BYTES ((size_t)2 << 20)

struct server {
	struct http *http;
	int listener;
	bool faces_network;
	double timeout; /* in seconds */
	struct connection_limiter *limiter;
	struct MHD_Daemon *daemon;
};

struct http {
	struct engine *engine;
	const struct route *routes;
	struct resource_pool pools[QUOTA_KIND_COUNT];
	struct server local, network;
	atomic_bool lost_client;
};

static struct client *client_of(struct MHD_Connection *connection)
{
	return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
		->socket_context;
}

static void allow_time(const struct server *server, struct client *client, uint64_t bytes)
{
	client->deadline = clock_now() + server->timeout + (double)bytes / SLOWEST_BYTES_PER_SECOND;
}

/* The rest of a short body is read first, so that the connection can be used again. */
static enum MHD_Result refuse(const struct server *server, struct request *request,
			      const struct error *err)
{
	if (request->announced_bytes > SMALL_BYTES &&
	    (!request->engine->is_private || request->upload >= 0)) {
		limiter_refuse(server->limiter, request->socket, err);
		return MHD_NO;
	}
	request->refusal = xmemdup(err, sizeof(*err));
	return MHD_YES;
}

static struct MHD_Response *make_response(struct request *request, uint64_t *bytes)
{
	struct MHD_Response *response;

	if (request->download >= 0) {
		*bytes = (uint64_t)lseek(request->download, 0, SEEK_END);
		response = MHD_create_response_from_fd64(*bytes, request->download);
		if (response)
			steal_descriptor(&request->download);
		return response;
	}
	if (!request->content_type)
		text_add(&request->reply, "\n");
	*bytes = request->reply.length;
	/* The request, and so this text, lives until the reply has been sent. */
	return MHD_create_response_from_buffer(request->reply.length, request->reply.data,
					       MHD_RESPMEM_PERSISTENT);
}

static enum MHD_Result respond(const struct server *server, struct client *client,
			       struct request *request)
{
	struct MHD_Response *response;
	enum MHD_Result result;
	const char *type;
	uint64_t bytes;

	client->deadline = INFINITY;
	request_handle(request);
	type = request->content_type	? request->content_type
	       : request->download >= 0 ? "application/octet-stream"
					: "application/json";
	response = make_response(request, &bytes);
	allow_time(server, client, bytes);
	if (!response)
		return MHD_NO;
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
	result = MHD_queue_response(request->connection, request->status, response);
	MHD_destroy_response(response);
	return result;
}

static struct request *request_new(const struct server *server, struct MHD_Connection *connection,
				   const struct client *client)
{
	struct request *request = xmalloc(sizeof(*request));

	*request = (struct request){ .engine = server->http->engine,
				     .connection = connection,
				     .caller = client->caller,
				     .upload = -1,
				     .status = MHD_HTTP_OK,
				     .download = -1,
				     .is_from_network = server->faces_network,
				     .socket = client->fd,
				     .pools = server->http->pools };
	return request;
}

/* Called for the headers, for each piece of the body, and once more at its end. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
				  const char *path, const char *method, const char *version,
				  const char *piece, size_t *piece_size, void **state)
{
	const struct server *server = context;
	struct client *client = client_of(connection);
	struct request *request = *state;
	size_t size = *piece_size;
	struct error err;
	int status;

	(void)version;
	*piece_size = 0;
	if (!client)
		return MHD_NO;
	if (request && size == 0)
		return respond(server, client, request);
	if (request) {
		client->deadline = client->deadline + (double)size / SLOWEST_BYTES_PER_SECOND;
		status = request->refusal ? 0 : request_take_piece(request, piece, size, &err);
	} else {
		*state = request = request_new(server, connection, client);
		status = request_admit(request, server->http->routes, method, path, &err);
		if (request->announced_bytes > 0)
			allow_time(server, client, 0);
	}
	return status == 0 ? MHD_YES : refuse(server, request, &err);
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
			 enum MHD_RequestTerminationCode code)
{
	struct client *client = client_of(connection);

	request_free(STEAL(*state));
	if (client && code == MHD_REQUEST_TERMINATED_COMPLETED_OK)
		allow_time(context, client, 0);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **state,
			  enum MHD_ConnectionNotificationCode code)
{
	const struct server *server = context;
	struct http *http = server->http;

	if (code == MHD_CONNECTION_NOTIFY_STARTED) {
		*state = limiter_admit(
			server->limiter,
			MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)
				->connect_fd,
			clock_now() + server->timeout);
		return;
	}
	if (*state)
		limiter_release(server->limiter, STEAL(*state));
	if (http->engine->is_private) {
		http->lost_client = true;
		eventfd_write(http->engine->wake_fd, 1);
	}
}

static int server_start(struct server *server, struct error *err)
{
	const unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD |
			       MHD_USE_ITC | (server->listener < 0 ? MHD_USE_NO_LISTEN_SOCKET : 0) |
			       MHD_USE_SUPPRESS_DATE_NO_CLOCK;
	struct engine *engine = server->http->engine;
	/* For a client that earned much time by a large body or reply, and then fell silent. */
	unsigned longest_silence = engine->is_private ? 0 : (unsigned)(2 * server->timeout);

	if (limiter_new(engine, server->faces_network, &server->limiter, err) < 0)
		return failure(err);
	server->daemon = MHD_start_daemon(
		flags, 0, NULL, NULL, on_request, server, MHD_OPTION_NOTIFY_COMPLETED, on_completed,
		server, MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
		MHD_OPTION_CONNECTION_LIMIT, (unsigned)INT_MAX, MHD_OPTION_CONNECTION_TIMEOUT,
		longest_silence, MHD_OPTION_THREAD_STACK_SIZE, THREAD_STACK_BYTES,
		MHD_OPTION_CONNECTION_MEMORY_LIMIT, 2 * MAX_HEADER_BYTES,
		server->listener < 0 ? MHD_OPTION_END : MHD_OPTION_LISTEN_SOCKET, server->listener,
		MHD_OPTION_END);
	return server->daemon ? 0 : fail_errno(err, "cannot start the HTTP server");
}

static void server_stop(struct server *server)
{
	if (server->daemon) {
		/* Or it would shut down the listening socket, which is not its own. */
		MHD_quiesce_daemon(server->daemon);
		MHD_stop_daemon(server->daemon);
	}
	limiter_free(server->limiter);
}

static int start_network_server(struct http *http, const char *address, struct error *err)
{
	struct tcp_name name;

	if (tcp_listen(address, &http->network.listener, &name, err) < 0)
		return fail_at(err, "metrics_listen");
	if (server_start(&http->network, err) < 0)
		return failure(err);
	log_info("serving metrics at http://%s/metrics", name.string);
	return 0;
}

int http_start(struct engine *engine, const struct route *routes, int listener, struct http **out,
	       struct error *err)
{
	const char *address = engine->is_private ? NULL : engine->settings->metrics_listen;
	struct http *http = xmalloc(sizeof(*http));

	*http = (struct http){
		.engine = engine,
		.routes = routes,
		.local = { http, listener, .timeout = TIMEOUT_SECONDS },
		.network = { http, -1, .faces_network = true, .timeout = NETWORK_TIMEOUT_SECONDS },
	};
	quota_pools_init(http->pools);
	if ((address && start_network_server(http, address, err) < 0) ||
	    server_start(&http->local, err) < 0) {
		http_stop(http);
		return failure(err);
	}
	*out = http;
	return 0;
}

void http_stop(struct http *http)
{
	if (!http)
		return;
	server_stop(&http->local);
	server_stop(&http->network);
	close_descriptor(&http->network.listener);
	for (size_t i = 0; i < QUOTA_KIND_COUNT; i++)
		resource_pool_free(&http->pools[i]);
	free(http);
}

void http_add_client(struct http *http, int fd)
{
	const struct sockaddr_un address = { .sun_family = AF_UNIX };

	if (MHD_add_connection(http->local.daemon, fd, (const struct sockaddr *)&address,
			       sizeof(address.sun_family)) == MHD_NO)
		http->lost_client = true;
}

bool http_has_lost_client(const struct http *http)
{
	return http->lost_client;
}
