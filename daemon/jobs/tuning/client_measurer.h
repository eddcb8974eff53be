/*
 * The tuner's measurer for an external task: it turns each race into leases for a client, and the
 * client's reports into outcomes.
 */
#pragma once

#include "protocol/race_lease.h"
#include "tuner/tuning.h"

struct lease_result {
	struct race_report report; /* it has passed race_report_check() */
	double seconds;		   /* from the grant to the report */
	bool is_unanswered; /* its client may have died of it; the report is then a bare failure */
	bool contended;	    /* the device's lock was not held for all of that */
};

struct race_client {
	/* Waits for the report on @lease, which should take @expected seconds; 0 if unknown. */
	int (*serve)(struct race_client *self, const struct race_lease *lease, double expected,
		     const struct cancel_token *cancel, struct lease_result *out,
		     struct error *err);
	/* No lease follows at once. */
	void (*end_race)(struct race_client *self);
};

struct client_measurer {
	struct measurer measurer;
	const struct tuning *tuning;
	struct race_client *client;
	json_t *shape;			     /* for its leases, if the job has others; borrowed */
	double budget;			     /* in seconds; may be infinite */
	struct hash_table records;	     /* of each config's runs */
	struct config_set prepared;	     /* that the client holds ready */
	size_t runs, failures;		     /* of all configs */
	double run_seconds, prepare_seconds; /* as last seen */
	bool has_varied;		     /* some config gave two different figures */
	double figure_scale;		     /* the size of a typical figure, or 0 */
};

void client_measurer_init(struct client_measurer *self, const struct tuning *tuning,
			  struct race_client *client);
void client_measurer_free(struct client_measurer *self);
