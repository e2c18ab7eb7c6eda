package local

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// functionLog shows the functions' JSON log lines to a person. Each Write is one line.
type functionLog struct {
	sync.Mutex
	printer *terminal.Printer
}

var logStyles = map[any]terminal.Style{"WARNING": terminal.Yellow, "ERROR": terminal.Red, "CRITICAL": terminal.Red}

func (l *functionLog) Write(line []byte) (int, error) {
	var fields map[string]any
	if err := json.Unmarshal(line, &fields); err != nil {
		return 0, err
	}
	// A heartbeat each minute and a sweep each hour would drown out what happened.
	if fields["message"] == "heartbeat" || fields["message"] == "sweep" && fields["error"] == nil {
		return len(line), nil
	}
	stamp := fmt.Sprint(fields["time"])
	if at, err := time.Parse(time.RFC3339, stamp); err == nil {
		stamp = terminal.Time(at)
	}
	l.Lock()
	defer l.Unlock()
	l.printer.Styledf(logStyles[fields["severity"]], "%s %-8s %s%s", stamp, fields["severity"], fields["message"], attributes(fields))
	return len(line), nil
}

func attributes(fields map[string]any) string {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		switch value := fields[key]; {
		case value == nil, value == "", key == "time", key == "severity", key == "message", key == "notify":
		case key == "alert":
			alert, _ := value.(map[string]any)
			fmt.Fprintf(&text, " alert=%v resolved=%v", alert["type"], alert["resolved"])
		default:
			fmt.Fprintf(&text, " %s=%s", key, terminal.Value(value))
		}
	}
	return text.String()
}
