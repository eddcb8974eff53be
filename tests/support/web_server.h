/*
 * A web server on loopback for the folder "www", which can be made to misbehave. It is a proxy too.
 */
#pragma once

#include <stdatomic.h>

#include "tests/support/harness.h"

enum misbehaviour {
	BEHAVES,
	SAYS_NOTHING,
	CUTS_SHORT, /* half of what its Content-Length promises */
	IS_BUSY_ONCE,
	IS_BUSY,
	REDIRECTS_TO_A_FILE,
	NEVER_ENDS,
	IS_SLOW,
	KNOWS_ONLY_DATES, /* every file changed in this very second, and none since */
};

struct web_server {
	const char *url;
	atomic_int misbehaviour;
	atomic_int requests, bodies; /* a 304 is a request, but no body */
};

/* Also lifts the harness's ban on downloads, by making this server the TopHub location. */
struct web_server *start_web_server(void);
