package notify

import (
	"context"
	"log/slog"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/logging"
)

// Log is the receiver that every deployment has. Cloud Monitoring can alert on its lines.
type Log struct{ Logger *slog.Logger }

// Name implements reconcile.Receiver.
func (Log) Name() string { return "log" }

// Wants implements reconcile.Receiver.
func (Log) Wants(state.Content) bool { return true }

// Send implements reconcile.Receiver.
func (l Log) Send(ctx context.Context, alert state.Alert) error {
	level := slog.LevelInfo
	if !alert.Resolved {
		level = map[state.Severity]slog.Level{state.Warning: slog.LevelWarn, state.Critical: logging.LevelCritical}[alert.Severity]
	}
	l.Logger.Log(ctx, level, alert.Summary, "alert", NewPayload(alert))
	return nil
}
