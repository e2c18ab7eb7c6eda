// Package logging writes the JSON lines that Cloud Logging reads from a function's output.
package logging

import (
	"io"
	"log/slog"
	"time"
)

// LevelCritical is for alerts that should wake someone.
const LevelCritical = slog.LevelError + 4

var severities = map[slog.Level]string{
	slog.LevelDebug: "DEBUG", slog.LevelInfo: "INFO", slog.LevelWarn: "WARNING", slog.LevelError: "ERROR", LevelCritical: "CRITICAL",
}

// New returns a logger whose lines are stamped by now.
func New(w io.Writer, now func() time.Time) *slog.Logger {
	return slog.New(slog.NewJSONHandler(w, &slog.HandlerOptions{ReplaceAttr: func(groups []string, attr slog.Attr) slog.Attr {
		if len(groups) > 0 {
			return attr
		}
		switch attr.Key {
		case slog.MessageKey:
			attr.Key = "message"
		case slog.TimeKey:
			return slog.Time(slog.TimeKey, now().UTC())
		case slog.LevelKey:
			level, _ := attr.Value.Any().(slog.Level)
			return slog.String("severity", severities[level])
		}
		return attr
	}}))
}
