#include "store/records/setups.h"

#define MAX_CACHED 256

/* A full one is replaced by an empty one, and lasts until the transactions that hold it end. */
struct machine_cache {
	atomic_uint holders, count;
	struct machine *_Atomic lists[256]; /* by the first byte of a setup's id */
};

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
	if (digest_of_text(&record, id, txn->err) < 0)
		return failure(txn->err);
	key = key_of(id, sizeof(*id));
	found = table_get(txn, TABLE_SETUPS, &key, &present);
	return found == 0 ? table_put_text(txn, TABLE_SETUPS, &key, &record) : MIN(found, 0);
}

static void machine_free(struct machine *machine)
{
	if (machine)
		target_free(machine->target);
	free(machine);
}

DEFINE_CLEANUP(struct machine, machine_free)

static int read_machine(struct txn *txn, const void *id, struct machine **out)
{
	CLEANUP(machine_freep) struct machine *machine = calloc(1, sizeof(*machine));
	struct key key = key_of(id, sizeof(struct digest));
	struct setup_header header;
	const char *strings[4];
	MDB_val value = { 0 };

	if (!machine)
		return fail_memory(txn->err);
	if (table_get(txn, TABLE_SETUPS, &key, &value) < 0)
		return failure(txn->err);
	if (!record_read(&value, &header, sizeof(header), strings, ARRAY_SIZE(strings)) ||
	    header.cache > CACHE_WARM)
		return fail_damaged(txn, "a setup");
	if (target_parse(strings[0], &machine->target, txn->err) < 0)
		return txn->err->kind == ERR_INPUT ? fail_damaged(txn, "a target")
						   : failure(txn->err);
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		if (!(strings[i] = arena_strdup(&machine->target->arena, strings[i])))
			return fail_memory(txn->err);
	memcpy(&machine->id, id, sizeof(machine->id));
	machine->setup = (struct setup){ strings[0], strings[1],   strings[2],
					 strings[3], header.cache, header.source };
	*out = STEAL(machine);
	return 0;
}

static int hold_cache(struct txn *txn)
{
	struct store *store = txn->store;
	struct machine_cache *full = NULL;

	pthread_mutex_lock(&store->machines_lock);
	if (!store->machines || store->machines->count >= MAX_CACHED) {
		full = store->machines;
		store->machines = calloc(1, sizeof(*store->machines));
		if (store->machines)
			store->machines->holders = 1;
	}
	txn->machines = store->machines;
	if (txn->machines)
		txn->machines->holders++;
	pthread_mutex_unlock(&store->machines_lock);
	machine_cache_release(full);
	return txn->machines ? 0 : fail_memory(txn->err);
}

/* The lists only grow, so readers need no lock. Two threads may add the same one, harmlessly. */
int machine_get(struct txn *txn, const void *setup_id, const struct machine **out)
{
	struct machine *_Atomic *list;
	struct machine *machine;

	if (!txn->machines && hold_cache(txn) < 0)
		return failure(txn->err);
	list = &txn->machines->lists[*(const uint8_t *)setup_id];
	for (*out = *list; *out; *out = (*out)->next)
		if (memcmp(&(*out)->id, setup_id, sizeof(struct digest)) == 0)
			return 0;
	if (read_machine(txn, setup_id, &machine) < 0)
		return failure(txn->err);
	while (!atomic_compare_exchange_weak(list, &machine->next, machine))
		continue;
	txn->machines->count++;
	*out = machine;
	return 0;
}

void machine_cache_release(struct machine_cache *cache)
{
	if (!cache || --cache->holders > 0)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(cache->lists); i++) {
		for (struct machine *machine = cache->lists[i], *next; machine; machine = next) {
			next = machine->next;
			machine_free(machine);
		}
	}
	free(cache);
}

int index_decode(const struct scan *scan, struct index_entry *out)
{
	size_t tail = scan->key.mv_size - INDEX_TAIL_BYTES;

	if (scan->key.mv_size < INDEX_TAIL_BYTES ||
	    !record_read(&scan->value, &out->header, sizeof(out->header), &out->shape, 1))
		return fail_damaged(scan->txn, "the index");
	if (machine_get(scan->txn, (const char *)scan->key.mv_data + tail, &out->machine) < 0)
		return failure(scan->txn->err);
	return batch_get(scan->txn, key_number_at(&scan->key, tail + sizeof(struct digest)),
			 &out->batch);
}
