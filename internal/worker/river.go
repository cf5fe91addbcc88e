package worker

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"net/url"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	_ "modernc.org/sqlite" // the "sqlite" driver
)

// jobs is a River client, whichever its database.
type jobs struct {
	insert func(context.Context, ticket) error
	stop   func(context.Context) error
}

// riverQueue returns a name that River accepts, whatever the machine's.
func riverQueue(place string) string {
	if place == "" {
		return river.QueueDefault
	}
	return fmt.Sprintf("place_%.8x", sha256.Sum256([]byte(place)))
}

// maxConnections includes the one that listens for new jobs.
const maxConnections = 4

func openJobs(ctx context.Context, cfg Config, settings *river.Config) (*jobs, error) {
	if cfg.Database == "" {
		// A sweep makes up for lost jobs, so they need not be durable.
		dsn := url.URL{Scheme: "file", Path: cfg.File, RawQuery: url.Values{"_pragma": {"busy_timeout(30000)", "journal_mode(WAL)", "synchronous(NORMAL)"}}.Encode()}
		db, err := sql.Open("sqlite", dsn.String())
		if err != nil {
			return nil, err
		}
		db.SetMaxOpenConns(1)
		return startClient(ctx, cfg, riversqlite.New(db), settings, db.Close)
	}
	address, err := pgxpool.ParseConfig(cfg.Database)
	if err != nil {
		return nil, err
	}
	address.MaxConns, address.ConnConfig.RuntimeParams["synchronous_commit"] = maxConnections, "off"
	address.ConnConfig.RuntimeParams["idle_in_transaction_session_timeout"] = fmt.Sprint(cfg.Store.Lease().Milliseconds())
	pool, err := pgxpool.NewWithConfig(ctx, address)
	if err != nil {
		return nil, err
	}
	return startClient(ctx, cfg, riverpgxv5.New(pool), settings, func() error { pool.Close(); return nil })
}

func startClient[Tx any](ctx context.Context, cfg Config, driver riverdriver.Driver[Tx], settings *river.Config, closeDatabase func() error) (*jobs, error) {
	var client *river.Client[Tx]
	err := migrate(ctx, cfg, driver, settings)
	if err == nil {
		client, err = river.NewClient(driver, settings)
	}
	if err == nil && cfg.Size > 0 {
		err = client.Start(context.WithoutCancel(ctx))
	}
	if err != nil {
		return nil, errors.Join(err, closeDatabase())
	}
	return &jobs{
		insert: func(ctx context.Context, t ticket) error {
			_, err := client.Insert(ctx, t, &river.InsertOpts{Queue: riverQueue(t.Place)})
			return err
		},
		stop: func(ctx context.Context) error {
			if err := client.Stop(ctx); err != nil {
				return err
			}
			return closeDatabase()
		},
	}, nil
}

func migrate[Tx any](ctx context.Context, cfg Config, driver riverdriver.Driver[Tx], settings *river.Config) error {
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: settings.Logger})
	if err != nil {
		return err
	}
	_, unlock, err := cfg.Store.Lock(ctx, "river")
	if err != nil {
		return err
	}
	defer unlock()
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}
