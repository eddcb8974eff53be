#include "daemon/http/access.h"

#include <grp.h>
#include <limits.h>
#include <sys/socket.h>

#include "base/memory.h"

#define LARGEST_GROUP_ENTRY ((size_t)16 << 20)

static int read_peer(int socket, struct ucred *out, struct error *err)
{
	socklen_t size = sizeof(*out);

	return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, out, &size) < 0
		       ? fail_errno(err, "cannot tell who is asking")
		       : 0;
}

int access_identify(int socket, struct caller *out, struct error *err)
{
	struct ucred peer;

	if (read_peer(socket, &peer, err) < 0)
		return failure(err);
	*out = (struct caller){ .uid = peer.uid,
				.is_admin = peer.uid == 0 || peer.uid == geteuid() };
	return 0;
}

/* Looked up each time, since the group may be made while the daemon runs. */
bool access_find_group(gid_t *out)
{
	int code = ERANGE;

	for (size_t size = 4096; code == ERANGE && size <= LARGEST_GROUP_ENTRY; size *= 8) {
		autofree char *strings = xmalloc(size);
		struct group entry, *found = NULL;

		code = getgrnam_r(TUNING_GROUP, &entry, strings, size, &found);
		if (found) {
			*out = found->gr_gid;
			return true;
		}
	}
	return false;
}

/* 1 if the other end was in @group when it connected. */
static int has_group(int socket, gid_t group, struct error *err)
{
	socklen_t size = NGROUPS_MAX * sizeof(gid_t);
	autofree gid_t *groups = xmalloc(size);
	struct ucred peer;

	if (read_peer(socket, &peer, err) < 0)
		return failure(err);
	if (getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, groups, &size) < 0)
		size = 0;
	for (size_t i = 0; i < size / sizeof(*groups); i++)
		if (groups[i] == group)
			return 1;
	return peer.gid == group;
}

int access_check_may_tune(int socket, const struct caller *caller, struct error *err)
{
	int is_member = 0;
	gid_t group;

	if (caller->is_admin)
		return 0;
	if (access_find_group(&group))
		is_member = has_group(socket, group, err);
	if (is_member != 0)
		return MIN(is_member, 0);
	return fail(err, ERR_FORBIDDEN,
		    "only members of the group " TUNING_GROUP " may do this on this daemon; "
		    "to tune by yourself, give --store DIR");
}
