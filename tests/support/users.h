/*
 * A daemon on a shared host, and its users: real ids, and connections that a test drives by hand.
 */
#pragma once

#include "tests/support/harness.h"

enum user {
	ADMIN,	/* whoever runs the tests. To be any other, that must be root, or the test skips */
	MEMBER, /* of the group "autotune", as their primary one */
	OTHER_MEMBER, /* by one of very many supplementary groups */
	STRANGER,
	OTHER_STRANGER,
	SERVICE_USER,
};

uid_t uid_of(enum user user);
/* What to put before a command. */
const char *as(enum user user);
/* Skips the test if @user cannot get at the built programs. */
void need_programs(enum user user);

enum daemon_trait {
	KNOWS_GROUP = 1 << 0, /* it alone sees a group "autotune" */
	IS_SERVICE_USER = 1 << 1,
	HAS_FAKE_CLOCK = 1 << 2,
};

/* Like start_daemon(), with the CPU for its only device. */
pid_t start_shared_daemon(unsigned traits);
/* Puts the fake clock forward. */
void skip_seconds(int seconds);

/* The connection is closed when the test ends, and no sooner; shut it down to hang up. */
int connect_as(enum user user);
void send_text(int fd, const char *text);
void send_request(int fd, const char *method, const char *path, const char *body);
/* The status is HTTP's, "out" the body, and "err" the headers. */
struct ran receive_reply(int fd);
/* One request on a connection of its own. */
struct ran http_as(enum user user, const char *method, const char *path, const char *body);
#define assert_refused(reply, status, cause) check_refused(reply, status, cause, __FILE__, __LINE__)
void check_refused(struct ran reply, int status, const char *cause, const char *file, int line);

/* The value of a sample, such as name{label="value"}. */
double metric(const char *sample);
void wait_for_metric(const char *sample, double value);
