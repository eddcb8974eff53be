/* A real NATS server on loopback, and daemons that form a fleet through it. */
#pragma once

#include "base/clock.h"
#include "tests/support/harness.h"

/* Waits for @condition, which is evaluated again and again. */
#define await(condition)                                                  \
	for (double since = clock_now(); !(condition); clock_sleep(0.02)) \
	expect(clock_now() - since < 60, "it never came true: %s\n%s", #condition, members_logs())
const char *members_logs(void);

#define BROKER_PORT 14222

/* Each test program has a loopback address of its own, so a restarted broker gets its port back. */
const char *broker_host(void);
const char *broker_url(void);
/* It keeps its streams in the directory "broker". */
pid_t start_broker(const char *options);

/* Its store, socket, config and log are named after it. @settings go under [fleet]. */
pid_t start_member_with(const char *name, const char *devices, const char *settings);
/* Returns once it is in the fleet. */
pid_t start_member(const char *name, const char *devices);
/* What `autotune devices` says of its fleet. */
json_t *fleet_of(const char *name);
void await_hosts(const char *name, size_t count);
/* Runs autotune with these words against a member, and expects it to succeed. */
#define on(name, words) run_ok("autotune %s --socket %s.socket", words, name)
json_t *job_on(const char *name, int job);
double metric_on(const char *name, const char *sample);
/* The latest trial of each config in its store, sorted, and without its job's number. */
const char *trials_on(const char *name);
/* With the earlier ones too. */
size_t count_trials_on(const char *name);

/* The words that send write_gated_task()'s task to any host's CPU. */
#define TUNE_GATED \
	"tune t.json --target llvm --strategy exhaustive --cache warm --trial-timeout 1d "
#define await_state(name, job, state) await(streq(string_at(job_on(name, job), "state"), state))
