/*
 * query-race SOCKET EXPECTED FILE [SOCKET EXPECTED FILE]...
 *
 * Round trips to several servers in turns, over connections that stay open. Each FILE has requests,
 * one on a line, and one is picked at random each time. A line that starts with a slash is an HTTP
 * GET, and any other a Redis key. Each reply must contain EXPECTED. Prints for each FILE the median
 * and 99th percentile in microseconds, and the median ratio of its turns to the first FILE's.
 */
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/random.h"
#include "base/statistics.h"
#include "protocol/unix_socket.h"

#define MAX_SERVERS 8
#define ROUNDS 400
#define TURN 250

struct server {
	const char *name, *expected;
	int fd;
	char **requests;
	size_t count, capacity;
	double samples[ROUNDS * TURN], turns[ROUNDS];
};

static int read_requests(struct server *server, struct error *err)
{
	autotext text = { 0 };
	char *rest, *line;

	if (file_read(server->name, SIZE_MAX, &text, err) < 0)
		return failure(err);
	for (rest = text.data; (line = strsep(&rest, "\n")) && *line; server->count++) {
		if (!array_reserve(&server->requests, &server->capacity, server->count,
				   sizeof(char *)))
			return fail_memory(err);
		server->requests[server->count] =
			*line == '/' ? format_string("GET %s HTTP/1.1\r\nHost: x\r\n\r\n", line)
				     : format_string("*2\r\n$3\r\nGET\r\n$%zu\r\n%s\r\n",
						     strlen(line), line);
	}
	return server->count > 0 ? 0 : fail_input(err, "%s is empty", server->name);
}

static int open_server(struct server *server, char **words, struct error *err)
{
	struct sockaddr_un address;

	server->expected = words[1];
	server->name = words[2];
	server->fd = socket(AF_UNIX, SOCK_STREAM, 0);
	if (unix_address(words[0], &address, err) < 0)
		return failure(err);
	if (connect(server->fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		return fail_errno(err, "%s", words[0]);
	return read_requests(server, err);
}

/* Both servers hold JSON objects, so a reply is whole when it ends in a brace and a line's end. */
static int round_trip(const struct server *server, const char *request, double *seconds,
		      struct error *err)
{
	size_t length = strlen(request), got = 0;
	double start = clock_now();
	char reply[8192];

	if (write_all(server->fd, request, length) < 0)
		return fail_errno(err, "%s", server->name);
	while (got < 3 || reply[got - 1] != '\n' ||
	       (reply[got - 2] != '}' && reply[got - 3] != '}')) {
		ssize_t count = read(server->fd, reply + got, sizeof(reply) - 1 - got);

		if (count <= 0)
			return fail(err, ERR_FAILED, "%s: the reply is cut short", server->name);
		got += (size_t)count;
	}
	*seconds = clock_now() - start;
	reply[got] = '\0';
	return strstr(reply, server->expected)
		       ? 0
		       : fail(err, ERR_FAILED, "%s: unexpected reply: %s", server->name, reply);
}

static int take_turn(struct server *server, size_t round, struct random *random, struct error *err)
{
	double *samples = server->samples + round * TURN;

	for (size_t i = 0; i < TURN; i++)
		if (round_trip(server, server->requests[random_below(random, server->count)],
			       &samples[i], err) < 0)
			return failure(err);
	server->turns[round] = median(samples, TURN);
	return 0;
}

static void report(struct server *server, const struct server *first)
{
	size_t count = ARRAY_SIZE(server->samples);
	double ratios[ROUNDS], middle = median(server->samples, count);

	for (size_t round = 0; round < ROUNDS; round++)
		ratios[round] = server->turns[round] / first->turns[round];
	printf("%-12s median %6.1f us, 99th percentile %7.1f us, %.2fx\n", basename(server->name),
	       1e6 * middle, 1e6 * server->samples[count * 99 / 100], median(ratios, ROUNDS));
}

static int race(int argc, char **argv, struct error *err)
{
	static struct server servers[MAX_SERVERS];
	size_t count = (size_t)argc / 3;
	struct random random = { 1 };

	if (argc % 3 != 1 || count < 1 || count > MAX_SERVERS)
		return fail_input(
			err, "usage: query-race SOCKET EXPECTED FILE [SOCKET EXPECTED FILE]...");
	for (size_t i = 0; i < count; i++)
		if (open_server(&servers[i], argv + 1 + 3 * i, err) < 0)
			return failure(err);
	for (size_t round = 0; round < ROUNDS; round++)
		for (size_t i = 0; i < count; i++)
			if (take_turn(&servers[(i + round) % count], round, &random, err) < 0)
				return failure(err);
	for (size_t i = 0; i < count; i++)
		report(&servers[i], servers);
	return 0;
}

int main(int argc, char **argv)
{
	struct error err;

	if (race(argc, argv, &err) == 0)
		return 0;
	log_error("%s", err.message);
	return 1;
}
