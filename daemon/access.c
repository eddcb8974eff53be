#include "daemon/access.h"

#include <grp.h>
#include <sys/socket.h>

#define TUNING_GROUP "autotune"
#define MAX_GROUPS 1024

static bool is_in_tuning_group(int socket, gid_t primary)
{
	gid_t groups[MAX_GROUPS];
	socklen_t size = sizeof(groups);
	struct group entry, *found = NULL;
	char strings[65536];

	if (getgrnam_r(TUNING_GROUP, &entry, strings, sizeof(strings), &found) != 0 || !found)
		return false;
	if (getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, groups, &size) < 0)
		size = 0;
	for (size_t i = 0; i < size / sizeof(*groups); i++)
		if (groups[i] == found->gr_gid)
			return true;
	return primary == found->gr_gid;
}

int access_identify_tuner(int socket, struct caller *out, struct error *err)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
		return fail_errno(err, "cannot tell who is asking");
	*out = (struct caller){ .uid = peer.uid,
				.is_admin = peer.uid == 0 || peer.uid == geteuid() };
	if (!out->is_admin && !is_in_tuning_group(socket, peer.gid))
		return fail(err, ERR_FORBIDDEN,
			    "only members of the group " TUNING_GROUP
			    " may do this on this daemon; "
			    "to tune by yourself, give --store DIR");
	return 0;
}
