#include "daemon/pull/fetch.h"

#include <poll.h>
#include <signal.h>
#include <sys/socket.h>

#include "base/paths.h"
#include "base/process.h"
#include "protocol/channel.h"

#define WATCH_MILLISECONDS 50

static json_t *request_of(const struct download *d)
{
	const json_t *known = streq(json_get_string(d->known, "url"), d->url) ? d->known : NULL;

	return json_pack("{s:s, s:I, s:f, s:I, s:o, s:s, s:s}", "url", d->url, "max_bytes",
			 (json_int_t)MIN(d->max_bytes, d->settings->max_bytes), "timeout",
			 d->settings->timeout, "attempts", (json_int_t)d->settings->attempts,
			 "proxy", json_text_or_null(d->settings->proxy), "etag",
			 json_get_string(known, "etag"), "last_modified",
			 json_get_string(known, "last_modified"));
}

static int converse(const struct download *download, int channel, json_t **result,
		    struct error *err)
{
	autojson *request = request_of(download);
	int status = channel_send(channel, request, err);

	while (status == 0 && (status = cancel_check(download->cancel, err)) == 0) {
		autojson *message = NULL;

		if (poll(&(struct pollfd){ channel, POLLIN, 0 }, 1, WATCH_MILLISECONDS) <= 0)
			continue;
		status = channel_receive(channel, &message, err);
		if (status <= 0)
			return status < 0 ? status : fail(err, ERR_FAILED, "the downloader died");
		if (error_from_json(message, err) < 0)
			return failure(err);
		if (json_object_get(message, "url")) {
			*result = STEAL(message);
			return 0;
		}
		status = download->progress(download->context, json_get_integer(message, "bytes"),
					    json_get_integer(message, "total"), err);
	}
	return status;
}

int fetch(const struct download *download, json_t **result, struct error *err)
{
	autofree char *program = NULL;
	autoclose int channel = -1;
	int ends[2], status;
	autotext shown = { 0 };
	pid_t pid;

	if (path_of_own(OWN_FETCHER, &program, err) < 0)
		return failure(err);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno(err, "cannot start the downloader");
	channel = ends[0];
	status = process_spawn(
		&(struct spawn){ (const char *[]){ program, NULL },
				 { -1, download->fd, -1, [WORKER_CHANNEL_FD] = ends[1] },
				 WORKER_CHANNEL_FD + 1,
				 true },
		&pid, err);
	close(ends[1]);
	if (status < 0)
		return status;
	status = converse(download, channel, result, err);
	kill(pid, SIGKILL);
	process_wait(pid);
	text_add_without_passwords(&shown, download->url);
	return status < 0 ? fail_at(err, "%s", text_string(&shown)) : 0;
}
