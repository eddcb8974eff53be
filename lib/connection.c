#include "lib/connection.h"

#include <ctype.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/process.h"
#include "protocol/unix_socket.h"

#define CHUNK_BYTES 65536
#define MAX_HEAD_BYTES 16384
#define MAX_REPLY_BYTES ((size_t)1 << 30)
#define BACKLOG_RETRY_SECONDS 0.002

void connection_choose(struct connection *connection)
{
	if (connection->socket_path || connection->store)
		return;
	connection->socket_path = env_value("AUTOTUNE_SOCKET");
	if (!connection->socket_path)
		connection->store = env_value("AUTOTUNE_STORE");
	if (!connection->socket_path && !connection->store && access(SYSTEM_SOCKET, F_OK) == 0)
		connection->socket_path = SYSTEM_SOCKET;
}

static int fail_unreachable(const struct connection *connection, const char *what,
			    struct error *err)
{
	if (connection->socket_path)
		return fail(err, ERR_UNREACHABLE, "the daemon at %s %s", connection->socket_path,
			    what);
	return fail(err, ERR_UNREACHABLE, "the store's engine %s", what);
}

static int connect_to_daemon(struct connection *connection, double deadline, struct error *err)
{
	autoclose int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un address;

	if (unix_address(connection->socket_path, &address, err) < 0)
		return failure(err);
	while (fd < 0 || connect(fd, (const struct sockaddr *)&address, sizeof(address)) < 0) {
		if (errno != EAGAIN || clock_now() >= deadline)
			return fail_errno_as(err, ERR_UNREACHABLE, "cannot reach a daemon at %s",
					     connection->socket_path);
		clock_sleep(BACKLOG_RETRY_SECONDS);
	}
	connection->fd = steal_descriptor(&fd);
	return 0;
}

/* It gets none of our streams, so that a pipe from us ends when we do, even if it stays. */
static int start_engine(struct connection *connection, struct error *err)
{
	autofree char *program = NULL;
	autofree char *own_store = NULL;
	int ends[2], status;

	if (path_of_own(OWN_DAEMON, &program, err) < 0 ||
	    (!connection->store && path_of_user_store(&own_store, err) < 0))
		return failure(err);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
		return fail_errno(err, "cannot start %s", program);
	status = process_spawn(
		&(struct spawn){ (const char *[]){ program, "--private", "--store",
						   own_store ? own_store : connection->store,
						   connection->is_throwaway ? "--throwaway" : NULL,
						   NULL },
				 { -1, -1, -1, [PRIVATE_ENGINE_FD] = ends[1] },
				 PRIVATE_ENGINE_FD + 1,
				 true },
		&connection->engine, err);
	close(ends[1]);
	if (status < 0)
		close(ends[0]);
	connection->fd = ends[0];
	return status;
}

void connection_close(struct connection *connection)
{
	if (connection->is_open)
		close(connection->fd);
	if (connection->is_open && connection->engine > 0 && !connection->engine_stays)
		process_wait(connection->engine);
	connection->is_open = false;
	connection->engine = 0;
}

static bool await(int fd, short event, double deadline)
{
	double left;

	while ((left = deadline - clock_now()) > 0)
		if (poll(&(struct pollfd){ fd, event, 0 }, 1,
			 (int)fmin(1 + 1000 * left, INT32_MAX)) > 0)
			return true;
	return false;
}

static bool send_all(int fd, const char *bytes, size_t count, double deadline)
{
	for (size_t done = 0; done < count;) {
		ssize_t sent = send(fd, bytes + done, count - done, MSG_NOSIGNAL);

		if (sent < 0 && (errno != EAGAIN || !await(fd, POLLOUT, deadline)))
			return false;
		done += (size_t)MAX(sent, 0);
	}
	return true;
}

static bool is_readable(int fd)
{
	return poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, 0) > 0;
}

/* In chunks, since a pipe's length is not known. Nothing is imported without the last one. */
static int send_file(int fd, int file, double deadline, struct error *err)
{
	char chunk[CHUNK_BYTES], size[16];
	ssize_t count;

	do {
		count = TEMP_FAILURE_RETRY(read(file, chunk, sizeof(chunk)));
		if (count < 0)
			return fail_errno(err, "cannot read it");
		snprintf(size, sizeof(size), "%x\r\n", (unsigned)count);
		/* An early reply is a refusal. */
	} while (!is_readable(fd) && send_all(fd, size, strlen(size), deadline) &&
		 send_all(fd, chunk, (size_t)count, deadline) &&
		 send_all(fd, "\r\n", 2, deadline) && count > 0);
	return 0;
}

/* A failure to send is not reported: the engine may have left a reply that says why. */
static int send_request(int fd, const struct http_call *call, double deadline, struct error *err)
{
	autotext request = { 0 };
	autotext body = { 0 };

	if (call->body)
		text_add_json(&body, call->body, JSON_COMPACT);
	text_printf(&request, "%s %s HTTP/1.1\r\nHost: autotuned\r\n", call->method, call->path);
	if (call->upload)
		text_add(&request, "Transfer-Encoding: chunked\r\n\r\n");
	else
		text_printf(&request, "Content-Length: %zu\r\n\r\n%s", body.length,
			    text_string(&body));
	if (body.failed || request.failed)
		return fail_memory(err);
	return send_all(fd, request.data, request.length, deadline) && call->upload
		       ? send_file(fd, *call->upload, deadline, err)
		       : 0;
}

static int receive_more(const struct connection *connection, double deadline, struct text *into,
			struct error *err)
{
	char chunk[CHUNK_BYTES];
	ssize_t count;

	if (!await(connection->fd, POLLIN, deadline))
		return fail_unreachable(connection, "did not answer in time", err);
	count = recv(connection->fd, chunk, sizeof(chunk), 0);
	if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
		return fail_unreachable(connection, "closed the connection", err);
	text_add_bytes(into, chunk, (size_t)MAX(count, 0));
	return text_check(into, err);
}

/* Leaves in @reply only what has come of the body. */
static int receive_head(const struct connection *connection, double deadline, struct text *reply,
			bool *is_ok, size_t *length, struct error *err)
{
	const char *end, *field;

	while (!(end = strstr(text_string(reply), "\r\n\r\n")) && reply->length < MAX_HEAD_BYTES &&
	       strncmp(text_string(reply), "HTTP/1.", MIN(reply->length, strlen("HTTP/1."))) == 0)
		if (receive_more(connection, deadline, reply, err) < 0)
			return failure(err);
	field = end && after_prefix(text_string(reply), "HTTP/1.")
			? strcasestr(reply->data, "\r\nContent-Length:")
			: NULL;
	if (!field || field > end)
		return fail_unreachable(connection, "sent something that is no reply", err);
	/* These two come from the daemon's HTTP library, and are not JSON. */
	if (after_prefix(reply->data, "HTTP/1.1 414") || after_prefix(reply->data, "HTTP/1.1 431"))
		return fail(err, ERR_TOO_LARGE, "the request's URL is too long for the daemon");
	*is_ok = after_prefix(reply->data, "HTTP/1.1 200");
	*length = strtoull(strchr(field, ':') + 1, NULL, 10);
	reply->length -= (size_t)(end + 4 - reply->data);
	memmove(reply->data, end + 4, reply->length + 1);
	return 0;
}

static int receive_reply(const struct connection *connection, const struct http_call *call,
			 double deadline, json_t **out, struct error *err)
{
	autotext reply = { 0 };
	size_t length = 0;
	bool is_ok = false;

	if (receive_head(connection, deadline, &reply, &is_ok, &length, err) < 0)
		return failure(err);
	for (; is_ok && call->download && length > 0; reply.length = 0) {
		if (reply.length == 0 && receive_more(connection, deadline, &reply, err) < 0)
			return failure(err);
		if (write_all(*call->download, reply.data, MIN(reply.length, length)) < 0)
			return fail_errno(err, "cannot write the output");
		length -= MIN(reply.length, length);
	}
	if (is_ok && call->download)
		return 0;
	while (reply.length < length && length < MAX_REPLY_BYTES)
		if (receive_more(connection, deadline, &reply, err) < 0)
			return failure(err);
	*out = json_parse_leniently(text_string(&reply), reply.length);
	if (call->text)
		text_add_bytes(call->text, text_string(&reply), strcspn(text_string(&reply), "\n"));
	return *out ? 0 : fail_unreachable(connection, "sent something that is no reply", err);
}

static int exchange(struct connection *connection, const struct http_call *call, double deadline,
		    json_t **reply, struct error *err)
{
	int status = 0;

	if (!connection->is_open)
		status = connection->socket_path ? connect_to_daemon(connection, deadline, err)
						 : start_engine(connection, err);
	if (status < 0)
		return status;
	connection->is_open = true;
	status = send_request(connection->fd, call, deadline, err);
	if (status == 0)
		status = receive_reply(connection, call, deadline, reply, err);
	if (status < 0 && connection->engine > 0)
		kill(connection->engine, SIGKILL);
	if (status < 0)
		connection_close(connection);
	return status;
}

int connection_call(struct connection *connection, const struct http_call *call, json_t **reply,
		    struct error *err)
{
	double deadline = clock_now() + call->timeout;
	autojson *json = NULL;

	/* An idle connection is readable only if the other side has closed it. */
	if (connection->is_open && is_readable(connection->fd))
		connection_close(connection);
	connection_choose(connection);
	if (exchange(connection, call, deadline, &json, err) < 0)
		return failure(err);
	/* A job that failed has an "error" too, but among other fields. */
	if (json_object_size(json) == 1 && error_from_json(json, err) < 0)
		return failure(err);
	*reply = STEAL(json);
	return 0;
}

void text_add_url_part(struct text *text, const char *string)
{
	for (; *string; string++)
		text_printf(text, isalnum((unsigned char)*string) ? "%c" : "%%%02X",
			    (unsigned char)*string);
}
