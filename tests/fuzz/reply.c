/* The client's reader of HTTP replies. The input is all that the other end of its socket sends. */
#include <pthread.h>
#include <sys/socket.h>

#include "lib/connection.h"
#include "tests/fuzz/fuzz.h"

struct peer {
	int fd;
	const struct text *reply;
};

static void *answer(void *context)
{
	const struct peer *peer = context;
	char request[256];

	if (recv(peer->fd, request, sizeof(request), 0) > 0)
		send(peer->fd, text_string(peer->reply), peer->reply->length, MSG_NOSIGNAL);
	shutdown(peer->fd, SHUT_WR);
	return NULL;
}

static bool call_peer(const struct text *input, const int *download, json_t **reply)
{
	const struct http_call call = { "GET", "/v1/health", .timeout = 60, .download = download };
	struct connection connection = { .socket_path = "unused.sock", .is_open = true };
	struct peer peer = { .reply = input };
	pthread_t thread;
	int ends[2], status;

	must(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
	connection.fd = ends[0];
	peer.fd = ends[1];
	must(pthread_create(&thread, NULL, answer, &peer) == 0);
	status = connection_call(&connection, &call, reply, &fuzz_error);
	connection_close(&connection);
	pthread_join(thread, NULL);
	close(peer.fd);
	/* The message may be the peer's, and then says whatever that likes. */
	must(status == 0 || status == fuzz_error.kind);
	return status == 0;
}

bool fuzz_reply(const struct text *input)
{
	autoclose int file = open_as_file(&(struct text){ 0 });
	bool is_download = input->length % 2;
	autojson *reply = NULL;

	if (!call_peer(input, is_download ? &file : NULL, &reply))
		return false;
	must(after_prefix(text_string(input), "HTTP/1."));
	must(reply || is_download);
	must(lseek(file, 0, SEEK_END) < (off_t)input->length);
	return true;
}
