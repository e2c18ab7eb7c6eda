package resource

import (
	"fmt"
	"strings"
	"time"
)

// Fields returns the hold as a document in canonical form.
func (h Hold) Fields() map[string]any {
	fields := map[string]any{"kind": string(KindHold), "resource": h.Resource.String(), "until": formatTime(h.Until)}
	if h.Reason != "" {
		fields["reason"] = h.Reason
	}
	if h.Deletion {
		fields["deletion"] = true
	}
	setList(fields, "by", h.By)
	return fields
}

func (d Desired) fields() map[string]any {
	fields := map[string]any{"kind": string(d.Kind)}
	for i, name := range d.Path() {
		fields[d.Kind.Levels()[i]] = name
	}
	d.addTo(fields)
	if d.PasswordSecret != "" {
		fields["passwordSecret"] = d.PasswordSecret
	}
	if d.Spec != nil {
		fields["spec"] = d.Spec
	}
	return fields
}

func (p Preconditions) addTo(fields map[string]any) {
	fields["mode"] = string(p.Mode)
	setList(fields, "allow", p.Allow)
	setList(fields, "managedBy", p.ManagedBy)
	if p.Window != nil {
		fields["window"] = p.Window.fields()
	}
}

func (w *Window) fields() map[string]any {
	fields := map[string]any{"start": fmt.Sprintf("%02d:%02d", w.Hour, w.Minute), "hours": w.Length.Hours(), "timeZone": w.Zone.String()}
	setEach(fields, "days", w.Days, func(day time.Weekday) string { return dayNames[day] })
	return fields
}

func (c Config) fields() map[string]any {
	fields := map[string]any{
		"kind": string(KindConfig), "paused": c.Paused, "grace": c.Grace.String(), "maxResourcesPerHour": float64(c.MaxResourcesPerHour),
	}
	if c.Grace > 0 && c.Grace%time.Minute == 0 {
		fields["grace"] = strings.TrimSuffix(c.Grace.String(), "0s")
	}
	setList(fields, "critical", c.Critical)
	setList(fields, "ephemeral", c.Ephemeral)
	setList(fields, "normal", c.Normal)
	setList(fields, "managedBy", c.ManagedBy)
	setEach(fields, "routine", c.Routine, func(routine Routine) map[string]any {
		entry := map[string]any{}
		setList(entry, "resources", routine.Resources)
		setList(entry, "by", routine.By)
		return entry
	})
	return fields
}

func setList[S ~string](fields map[string]any, key string, items []S) {
	setEach(fields, key, items, func(item S) string { return string(item) })
}

// setEach stores the converted items as a list, unless there are none.
func setEach[From, To any](fields map[string]any, key string, items []From, convert func(From) To) {
	if len(items) == 0 {
		return
	}
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = convert(item)
	}
	fields[key] = list
}
