#include "store/records/tasks.h"

#include "store/records/verdict_writer.h"

/* Well within a line of a package, and a message of the fleet. */
#define MAX_LIST_BYTES (256 << 10)

struct task_header {
	struct digest definition_hash;
	uint32_t owner;
};

struct key task_key(const char *name, const char *backend)
{
	struct key key = key_of(name, strlen(name) + 1);

	key_add(&key, backend, strlen(backend));
	return key;
}

int task_decode(struct txn *txn, const MDB_val *value, struct stored_task *out)
{
	struct task_header header;

	if (!record_read(value, &header, sizeof(header), &out->definition, 1))
		return fail_damaged(txn, "a task");
	out->definition_hash = header.definition_hash;
	out->owner = header.owner;
	return 1;
}

int tasks_get(struct txn *txn, const char *name, const char *backend, struct stored_task *out)
{
	struct key key;
	MDB_val value;
	int found;

	if (strlen(name) > TASK_MAX_NAME)
		return 0;
	key = task_key(name, backend);
	found = table_get(txn, TABLE_TASKS, &key, &value);
	return found == 1 ? task_decode(txn, &value, out) : found;
}

int tasks_put(struct txn *txn, const struct task *task, uint32_t owner, bool replaces)
{
	struct task_header header = { task->definition_hash, owner };
	struct key key = task_key(task->name, task->backend);
	struct stored_task present = { 0 };
	autotext record = { 0 };
	int found = tasks_get(txn, task->name, task->backend, &present);

	if (found < 0)
		return found;
	if (found && digest_equal(&present.definition_hash, &task->definition_hash))
		return 0;
	if (found && present.owner == NO_OWNER)
		present.owner = owner;
	if (found && present.owner != owner && owner != 0)
		return fail(txn->err, ERR_FORBIDDEN,
			    "the stored task '%s' belongs to user %u; give yours another name",
			    task->name, present.owner);
	if (found && !replaces)
		return 0;
	/* Sources are shown to the owner, so root's must not stay in another's name. */
	if (found && task->is_external)
		header.owner = present.owner;
	text_add_bytes(&record, &header, sizeof(header));
	text_add_json(&record, task->definition, JSON_COMPACT);
	record_add_string(&record, "");
	return table_put_text(txn, TABLE_TASKS, &key, &record);
}

int tasks_amend(struct txn *txn, const struct task *task)
{
	struct stored_task present = { 0 };
	int found = tasks_get(txn, task->name, task->backend, &present);

	return found <= 0 ? found : tasks_put(txn, task, present.owner, true);
}

int tasks_each(struct txn *txn, int (*visit)(const struct stored_task *task, void *context),
	       void *context)
{
	autoscan scan = scan_of(txn, TABLE_TASKS, NULL);
	struct stored_task task;
	int more;

	while ((more = scan_next(&scan)) > 0)
		if (task_decode(txn, &scan.value, &task) < 0 || visit(&task, context) < 0)
			return failure(txn->err);
	return more;
}

int tasks_share_dependencies(struct txn *txn, const struct task *task,
			     const struct dependencies *dependencies)
{
	autojson *list = dependencies_to_json(dependencies, DEPENDENCIES_FOR_STORES);
	const struct verdict verdict = { .kind = VERDICT_DEPENDENCIES,
					 .task = task->name,
					 .list = list };
	autojson *json = verdict_to_json(&verdict);

	return json_dumpb(json, NULL, 0, JSON_COMPACT) > MAX_LIST_BYTES
		       ? 0
		       : verdict_add(txn, &verdict, true);
}

/* A list only grows, so the longest is the latest. */
int tasks_find_dependencies(struct txn *txn, const struct task *task, struct dependencies *out)
{
	const struct key prefix = dependencies_prefix(task->name, &task->source_hash);
	autoscan scan = scan_of(txn, TABLE_VERDICTS, &prefix);
	int more;

	while ((more = verdict_next(&scan)) > 0) {
		autodependencies list = { 0 };
		autojson *json = NULL;
		struct verdict verdict;

		if (verdict_decode(txn, &scan.value, &json, &verdict) < 0 ||
		    dependencies_from_json(verdict.list, &list, txn->err) < 0)
			return failure(txn->err);
		if (list.count > out->count) {
			dependencies_free(out);
			*out = list;
			list = (struct dependencies){ 0 };
		}
	}
	return more < 0 ? more : out->count > 0;
}
