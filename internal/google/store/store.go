// Package store keeps Holdfast's records and the desired documents in Firestore.
package store

import (
	"cmp"
	"context"
	"fmt"

	"cloud.google.com/go/firestore"
	"google.golang.org/api/option"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// The collections.
const (
	DesiredCollection    = "desired"
	statusCollection     = "status"
	historyCollection    = "history"
	alertsCollection     = "alerts"
	fleetCollection      = "fleet"
	editsCollection      = "edits"
	quarantineCollection = "quarantine"
)

// Location says which database to open.
type Location struct {
	Project string
	// Database is "(default)" if empty.
	Database string
	// Emulator is the host and port of a local server. No credentials are looked up for it.
	Emulator string
	// DialOptions apply to the connection to Emulator.
	DialOptions []grpc.DialOption
	// HistoryDays is how long the rows of history that this client writes are kept. It is state.DefaultHistoryDays if 0, and may be AsDeployed.
	HistoryDays int
	// Indexed makes a family take its policies from the index, which costs one read but may be behind. Only the functions set it.
	Indexed bool
}

// Store is a connection to one database.
type Store struct {
	client      *firestore.Client
	historyDays int
	indexed     bool
}

// Open connects lazily, so it succeeds even while Firestore is unreachable.
func Open(ctx context.Context, at Location) (*Store, error) {
	var options []option.ClientOption
	if at.Emulator != "" {
		conn, err := grpc.NewClient("passthrough:///"+at.Emulator, append([]grpc.DialOption{
			grpc.WithTransportCredentials(insecure.NewCredentials()),
			grpc.WithPerRPCCredentials(emulatorOwner{}),
			grpc.WithNoProxy(),
		}, at.DialOptions...)...)
		if err != nil {
			return nil, fmt.Errorf("connect to Firestore at %s: %w", at.Emulator, err)
		}
		options = append(options, option.WithGRPCConn(conn))
	}
	client, err := firestore.NewClientWithDatabase(ctx, at.Project, cmp.Or(at.Database, firestore.DefaultDatabaseID), options...)
	if err != nil {
		return nil, fmt.Errorf("connect to Firestore in project %s: %w", at.Project, err)
	}
	return &Store{client: client, historyDays: at.HistoryDays, indexed: at.Indexed}, nil
}

// Close ends the connection.
func (s *Store) Close() error { return s.client.Close() }

// Begin starts an optimistic transaction, which holds no lock and so needs no rollback.
func (s *Store) Begin(ctx context.Context) state.Tx {
	return &tx{ctx: ctx, store: s, records: map[state.RecordID]*record{}, fetched: snapshots{}, queried: map[resource.Kind][]resource.Document{}}
}

func (s *Store) desired() *firestore.CollectionRef  { return s.client.Collection(DesiredCollection) }
func (s *Store) statuses() *firestore.CollectionRef { return s.client.Collection(statusCollection) }
func (s *Store) history() *firestore.CollectionRef  { return s.client.Collection(historyCollection) }
func (s *Store) alerts() *firestore.CollectionRef   { return s.client.Collection(alertsCollection) }

// emulatorOwner is the identity that Google's emulator exempts from security rules.
type emulatorOwner struct{}

func (emulatorOwner) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer owner"}, nil
}

func (emulatorOwner) RequireTransportSecurity() bool { return false }
