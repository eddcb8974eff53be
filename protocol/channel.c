#include "protocol/channel.h"

#include <sys/socket.h>

#define MAX_MESSAGE_BYTES ((uint32_t)256 << 20)

int channel_send(int fd, const json_t *message, struct error *err)
{
	autotext frame = { 0 };
	uint32_t length = 0;

	text_add_bytes(&frame, &length, sizeof(length));
	text_add_json(&frame, message, JSON_COMPACT);
	length = (uint32_t)(frame.length - sizeof(length));
	memcpy(frame.data, &length, sizeof(length));
	for (size_t done = 0; done < frame.length;) {
		ssize_t sent = TEMP_FAILURE_RETRY(
			send(fd, frame.data + done, frame.length - done, MSG_NOSIGNAL));

		if (sent < 0)
			return fail(err, ERR_UNREACHABLE,
				    "the other end of the worker's channel has gone");
		done += (size_t)sent;
	}
	return 0;
}

static bool receive_all(int fd, void *bytes, size_t count)
{
	for (size_t done = 0; done < count;) {
		ssize_t got = TEMP_FAILURE_RETRY(recv(fd, (char *)bytes + done, count - done, 0));

		if (got <= 0)
			return false;
		done += (size_t)got;
	}
	return true;
}

int channel_receive(int fd, json_t **message, struct error *err)
{
	autofree char *bytes = NULL;
	uint32_t length;
	int status;

	if (!receive_all(fd, &length, sizeof(length)) || length == 0 || length > MAX_MESSAGE_BYTES)
		return 0;
	bytes = malloc(length);
	if (!bytes)
		return fail_memory(err);
	if (!receive_all(fd, bytes, length))
		return 0;
	status = json_parse(bytes, length, message, err);
	return status == 0 ? 1 : status == ERR_INPUT ? 0 : status;
}
