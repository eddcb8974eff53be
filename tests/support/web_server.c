#include "tests/support/web_server.h"

#include <arpa/inet.h>
#include <microhttpd.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/directory.h"
#include "base/file.h"

struct server {
	struct web_server public;
	struct MHD_Daemon *daemon;
	atomic_bool stopping;
};

struct body {
	struct text text;
	enum misbehaviour misbehaviour;
};

static ssize_t read_body(void *context, uint64_t offset, char *out, size_t size)
{
	struct body *body = context;
	size_t end = body->misbehaviour == CUTS_SHORT ? body->text.length / 2 : body->text.length;

	if (body->misbehaviour == NEVER_ENDS) {
		memset(out, '\n', size);
		return (ssize_t)size;
	}
	if (offset >= end)
		return MHD_CONTENT_READER_END_WITH_ERROR;
	if (body->misbehaviour == IS_SLOW) {
		clock_sleep(0.3);
		size = MIN(size, end / 5);
	}
	memcpy(out, body->text.data + offset, MIN(size, end - offset));
	return (ssize_t)MIN(size, end - offset);
}

static void free_body(void *body)
{
	text_free(&((struct body *)body)->text);
	free(body);
}

static enum MHD_Result reply(struct MHD_Connection *connection, unsigned status,
			     struct MHD_Response *response, const char *header, const char *value)
{
	enum MHD_Result result;

	if (!response)
		response = MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT);
	if (header)
		MHD_add_response_header(response, header, value);
	result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}

static enum MHD_Result serve_file(struct server *server, struct MHD_Connection *connection,
				  const char *url)
{
	const char *known =
		MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "If-None-Match");
	autofree char *path = format_string("www%s", strrchr(url, '/'));
	struct body *body = calloc(1, sizeof(*body));
	bool by_date = server->public.misbehaviour == KNOWS_ONLY_DATES;
	struct digest digest;
	struct error err;
	char tag[40];

	if (!body || file_read(path, SIZE_MAX, &body->text, &err) < 0) {
		free(body);
		return reply(connection, MHD_HTTP_NOT_FOUND, NULL, NULL, NULL);
	}
	digest = digest_of(text_string(&body->text), body->text.length);
	snprintf(tag, sizeof(tag), "\"%s\"", digest_hex(&digest).string);
	if (by_date) {
		strftime(tag, sizeof(tag), "%a, %d %b %Y %T GMT",
			 gmtime_r(&(time_t){ time(NULL) }, &(struct tm){ 0 }));
		known = MHD_lookup_connection_value(connection, MHD_HEADER_KIND,
						    "If-Modified-Since");
	}
	if (known && (by_date || streq(known, tag))) {
		free_body(body);
		return reply(connection, MHD_HTTP_NOT_MODIFIED, NULL, "ETag", tag);
	}
	server->public.bodies++;
	body->misbehaviour = server->public.misbehaviour;
	return reply(connection, MHD_HTTP_OK,
		     MHD_create_response_from_callback(body->misbehaviour == NEVER_ENDS
							       ? MHD_SIZE_UNKNOWN
							       : body->text.length,
						       65536, read_body, body, free_body),
		     by_date ? "Last-Modified" : "ETag", tag);
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *url,
				  const char *method, const char *version, const char *piece,
				  size_t *piece_size, void **state)
{
	struct server *server = context;
	enum misbehaviour misbehaviour = server->public.misbehaviour;

	(void)method, (void)version, (void)piece, (void)state;
	*piece_size = 0;
	server->public.requests++;
	while (server->public.misbehaviour == SAYS_NOTHING && !server->stopping)
		clock_sleep(0.01);
	if (misbehaviour == IS_BUSY_ONCE)
		server->public.misbehaviour = BEHAVES;
	if (misbehaviour == IS_BUSY || misbehaviour == IS_BUSY_ONCE)
		return reply(connection, MHD_HTTP_SERVICE_UNAVAILABLE, NULL, NULL, NULL);
	if (misbehaviour == REDIRECTS_TO_A_FILE)
		return reply(connection, MHD_HTTP_FOUND, NULL, "Location", "file:///dev/null");
	return misbehaviour == SAYS_NOTHING ? MHD_NO : serve_file(server, connection, url);
}

static void stop(void *pointer)
{
	struct server *server = pointer;

	server->stopping = true;
	if (server->daemon)
		MHD_stop_daemon(server->daemon);
	free(server);
}

struct web_server *start_web_server(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct server *server = keep_until_end(calloc(1, sizeof(*server)), stop);

	server->daemon = MHD_start_daemon(
		MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD, 0, NULL, NULL,
		on_request, server, MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_END);
	expect(server->daemon, "cannot start a web server");
	server->public.url =
		format("http://127.0.0.1:%u",
		       MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_BIND_PORT)->port);
	setenv("TOPHUB_LOCATION", server->public.url, 1);
	assert_ok(directory_create("www", &test_error));
	return &server->public;
}
