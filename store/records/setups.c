#include "store/records/setups.h"

#include "store/db/table.h"
#include "task/target/parse.h"

struct setup_header {
	struct digest source;
	uint8_t cache;
};

int setup_put(struct txn *txn, const struct setup *setup, struct digest *id)
{
	struct setup_header header = { setup->source, (uint8_t)setup->cache };
	autotext record = { 0 };
	struct key key;
	MDB_val present;
	int found;

	text_add_bytes(&record, &header, sizeof(header));
	record_add_string(&record, setup->target);
	record_add_string(&record, setup->compiler);
	record_add_string(&record, setup->driver);
	record_add_string(&record, setup->method);
	*id = digest_of(record.data, record.length);
	key = key_of_digest(id);
	found = table_get(txn, TABLE_SETUPS, &key, &present);
	return found == 0 ? table_put_text(txn, TABLE_SETUPS, &key, &record) : MIN(found, 0);
}

static void machine_free(void *machine)
{
	target_free(((struct machine *)machine)->target);
	free(machine);
}

/* The record is copied to the end of the struct, for the setup's strings to point into. */
static int read_machine(struct txn *txn, const void *id, struct machine **out)
{
	struct key key = key_of(id, sizeof(struct digest));
	autofree struct machine *machine = NULL;
	struct setup_header header;
	const char *strings[4];
	MDB_val value;
	int found = table_get(txn, TABLE_SETUPS, &key, &value);

	if (found <= 0)
		return found < 0 ? found : fail_damaged(txn, "a setup");
	machine = xmalloc(sizeof(*machine) + value.mv_size);
	value.mv_data = memcpy(machine + 1, value.mv_data, value.mv_size);
	if (!record_read(&value, &header, sizeof(header), strings, ARRAY_SIZE(strings)) ||
	    header.cache >= CACHE_ANY)
		return fail_damaged(txn, "a setup");
	if (target_parse(strings[0], &machine->target, txn->err) < 0)
		return fail_damaged(txn, "a target");
	machine->gpu = gpu_of_target(machine->target);
	memcpy(&machine->id, id, sizeof(machine->id));
	machine->setup = (struct setup){ strings[0], strings[1],   strings[2],
					 strings[3], header.cache, header.source };
	*out = STEAL(machine);
	return 0;
}

int machine_get(struct txn *txn, const void *setup_id, const struct machine **out)
{
	struct machine *machine;

	if (!txn->setups)
		txn->setups = cache_hold(&txn->store->setups);
	machine = cache_find(txn->setups, setup_id);
	if (!machine) {
		if (read_machine(txn, setup_id, &machine) < 0)
			return failure(txn->err);
		cache_add(txn->setups, setup_id, machine, machine_free);
	}
	*out = machine;
	return 0;
}
