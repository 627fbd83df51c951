package db

import (
	"context"
	"errors"
	"fmt"
)

const hasCitus = `SELECT EXISTS (SELECT FROM pg_extension WHERE extname = 'citus')`

// citusSettings make a join with one of the coordinator's tables fetch the sharded rows, and not ship that table to every worker.
const citusSettings = `
	SET citus.local_table_join_policy = 'prefer-distributed';
	SET citus.max_intermediate_result_size = -1`

// citusWriterSettings are for the writing pool. Generic plans are off, because Citus needs a statement's values to find its shards.
// Triggers are allowed, because ours only refuse changes. Each worker gets one connection, and so one prepared transaction.
const citusWriterSettings = citusSettings + `;
	SET plan_cache_mode = auto;
	SET citus.enable_unsafe_triggers = on;
	SET citus.max_adaptive_executor_pool_size = 1`

// sharded lists the tables that Citus spreads over its workers, each with its shard key. All others stay on the coordinator.
var sharded = []struct{ table, key string }{
	{"orders", "leader_id"}, {"payouts", "leader_id"}, {"instructions", "leader_id"}, {"order_refunds", "leader_id"},
	{"commissions", "leader_id"}, {"sheets", "leader_id"}, {"entries", "account_id"},
}

// ErrInDoubt means that the coordinator has committed a transaction, and a worker has not done so yet.
var ErrInDoubt = errors.New("a database node has yet to finish a commit")

// Distribute spreads the books over a Citus cluster's workers, in one transaction, and reports false if that was done before.
// Calls that need those tables wait meanwhile. Running instances are then made to connect again, since their settings may be from before Citus.
func (d *DB) Distribute(ctx context.Context, shards int) (changed bool, err error) {
	if err := d.checkCluster(ctx); err != nil {
		return false, err
	}
	err = d.Exclusively(ctx, SchemaLock, func() error {
		return d.Write(ctx, func(tx *Tx) error {
			changed, err = distribute(ctx, tx, shards)
			if err != nil {
				return err
			}
			if !changed {
				return nil
			}
			return disconnectOtherInstances(ctx, tx)
		})
	})
	return changed, err
}

func disconnectOtherInstances(ctx context.Context, tx *Tx) error {
	_, err := tx.Exec(ctx, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database()
		AND starts_with(application_name, $1) AND application_name <> current_setting('application_name')`, applicationName)
	if err != nil {
		return fmt.Errorf("disconnect the other instances: %w", err)
	}
	return nil
}

func (d *DB) checkCluster(ctx context.Context) error {
	if d.dialect != Postgres {
		return errors.New("only PostgreSQL can be distributed: move the books there with 'zhangfang copy'")
	}
	if !d.citus.Load() {
		return errors.New("this database does not have Citus: run CREATE EXTENSION citus in it, on the coordinator and on each worker")
	}
	workers, err := One[int](ctx, d, `SELECT COUNT(*) FROM pg_dist_node WHERE groupid <> 0 AND isactive AND noderole = 'primary'`)
	if err != nil {
		return fmt.Errorf("count the workers: %w", err)
	}
	if workers == 0 {
		return errors.New("this database has no Citus workers: add them with citus_add_node")
	}
	return nil
}

func distribute(ctx context.Context, tx *Tx, shards int) (changed bool, err error) {
	done, err := One[bool](ctx, tx, `SELECT EXISTS (SELECT FROM pg_dist_partition WHERE logicalrelid = 'entries'::regclass)`)
	if err != nil {
		return false, fmt.Errorf("ask whether the books are distributed: %w", err)
	}
	if done {
		return false, nil
	}
	// All locks come first, so that waiting for one never undoes hours of copying.
	script := fmt.Sprintf(`SET LOCAL citus.multi_shard_modify_mode = sequential; SET LOCAL citus.shard_count = %d;`, shards)
	for _, s := range sharded {
		script += "LOCK TABLE " + s.table + ";"
	}
	// With keys of one type and as many shards, Citus keeps a leader's rows of every table on one worker.
	for _, s := range sharded {
		script += fmt.Sprintf(`SELECT create_distributed_table('%s', '%s');`, s.table, s.key)
	}
	if _, err := tx.Exec(ctx, script); err != nil {
		return false, fmt.Errorf("distribute the tables: %w", err)
	}
	return true, nil
}

// commitLock is shared by every commit on Citus, which reaches the nodes one after another.
const commitLock = "commit"

// prepareForCitus comes last before a commit. Citus overlooks changes to the coordinator's own tables, and would
// commit those and an update of one shard one after the other. An insert from a query, even of no rows, gets a two-phase commit.
func (tx *Tx) prepareForCitus(ctx context.Context) error {
	if err := tx.link.send(ctx, `INSERT INTO sheets (leader_id) SELECT unnest($1::bigint[])`, []any{[]int64{}}, nil); err != nil {
		return fmt.Errorf("ask for a two-phase commit: %w", err)
	}
	return tx.LockShared(ctx, commitLock)
}

// WholeSnapshot is [DB.Snapshot] with one instant for all nodes. On Citus, commits wait while it begins.
func (d *DB) WholeSnapshot(ctx context.Context, fn func(*Tx) error) error {
	return d.Snapshot(ctx, func(snapshot *Tx) error {
		if d.citus.Load() {
			if err := d.Write(ctx, func(barrier *Tx) error { return beginOnAllNodes(ctx, barrier, snapshot) }); err != nil {
				return err
			}
		}
		return fn(snapshot)
	})
}

// beginOnAllNodes begins a snapshot on every node while no commit is under way.
func beginOnAllNodes(ctx context.Context, barrier, snapshot *Tx) error {
	if err := barrier.Lock(ctx, commitLock); err != nil {
		return err
	}
	allCommitted, err := One[bool](ctx, barrier, `SELECT COALESCE(bool_and(success AND result = '0'), true)
		FROM run_command_on_workers('SELECT COUNT(*) FROM pg_prepared_xacts WHERE database = current_database()')`)
	if err != nil {
		return fmt.Errorf("ask the workers for prepared transactions: %w", err)
	}
	if !allCommitted {
		return ErrInDoubt
	}
	// A worker's snapshot belongs to a connection, so there must be only one. The query visits every shard.
	_, err = snapshot.Exec(ctx, `SET LOCAL citus.multi_shard_modify_mode = sequential; SELECT leader_id FROM sheets ORDER BY leader_id LIMIT 1`)
	if err != nil {
		return fmt.Errorf("begin the snapshot on every shard: %w", err)
	}
	return nil
}
