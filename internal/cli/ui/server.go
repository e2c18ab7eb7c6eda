package ui

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// historyRead is how many of the latest operations a page reads.
const historyRead = 2000

// alertsRead is how many of the latest alerts the front page reads, besides the open ones.
const alertsRead = 200

// Store is the part of a deployment's database that the pages read. Rows that come with an error are the sound ones.
type Store interface {
	Statuses(ctx context.Context, ref resource.Ref) ([]*state.Status, error)
	Alerts(ctx context.Context, ref resource.Ref) ([]*state.Alert, error)
	CurrentAlerts(ctx context.Context, latest int) ([]*state.Alert, error)
	History(ctx context.Context, ref resource.Ref, limit int) ([]*state.Operation, error)
}

// Server serves the pages of one deployment to a browser on the same machine.
type Server struct {
	// Name says which deployment it is.
	Name string
	// Connect calls read with the store and the time there. Its error is shown to the person.
	Connect func(ctx context.Context, read func(context.Context, Store, time.Time) error) error
}

func (s Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy+"; frame-ancestors 'none'")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store")
	switch {
	case !isLoopback(r.Host):
		http.Error(w, "This page is served only to localhost and 127.0.0.1.", http.StatusForbidden)
	case r.Method != http.MethodGet:
		header.Set("Allow", http.MethodGet)
		http.Error(w, "This page is read-only.", http.StatusMethodNotAllowed)
	case r.Header.Get("Sec-Fetch-Site") == "cross-site" && r.Header.Get("Sec-Fetch-Dest") != "document":
		// It could not see the answer, but it could run up reads.
		http.Error(w, "Another site may only link to this page.", http.StatusForbidden)
	case r.URL.Path != "/":
		http.NotFound(w, r)
	default:
		s.answer(w, r)
	}
}

// isLoopback keeps out a site that has pointed its own name at this machine. Any port will do, for a tunnel's sake.
func isLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

func (s Server) answer(w http.ResponseWriter, r *http.Request) {
	p, code := s.page(r.Context(), r.URL.Query())
	var body bytes.Buffer
	if err := p.write(&body, false); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(code)
	_, _ = body.WriteTo(w) // It fails only if the browser has left.
}

func (s Server) page(ctx context.Context, query url.Values) (page, int) {
	p, name := page{Title: s.Name, Source: s.Name, Home: "/"}, query.Get("resource")
	var read reading
	if ref, err := resource.ParseRef(name); err == nil { // Anything else, such as a sink, is looked for in the whole fleet.
		read.root, read.whole = ref.Root(), query.Get("history") == "all"
	}
	if err := s.Connect(ctx, read.from); err != nil {
		p.Problem = &problem{"Firestore cannot be read", err.Error(), "This says nothing about the fleet itself. Reload to try again."}
		return p, http.StatusServiceUnavailable
	}
	f := newFleet(read.records)
	p.Source, p.Warnings = s.Name+", as of "+moment(f.now), read.warnings
	if read.cut {
		p.Since = moment(f.operations[0].Time)
	}
	if name == "" {
		p.Overview = new(f.overview())
		p.Facts = count(len(f.members), "resource") + " in " + count(len(p.Overview.Projects), "project") + "."
		return p, http.StatusOK
	}
	m := f.named(name)
	if m == nil {
		p.Problem = &problem{"No such resource", name, "Holdfast has not seen it, and no document declares it."}
		return p, http.StatusNotFound
	}
	p.Title, p.Detail = name, new(f.detail(m))
	if read.cut && read.root != (resource.Ref{}) {
		p.Whole = p.Detail.Link + "&history=all"
	}
	return p, http.StatusOK
}

// reading is one page's read of the store.
type reading struct {
	// root is the instance or cluster to read, or zero for all; whole asks for all of its history.
	root  resource.Ref
	whole bool

	records
	// cut is set if there is older history than was read.
	cut      bool
	warnings []string
}

func (r *reading) from(ctx context.Context, store Store, now time.Time) (err error) {
	r.now = now
	if r.statuses, err = store.Statuses(ctx, r.root); r.fatal(r.statuses == nil, err) {
		return err
	}
	if r.root == (resource.Ref{}) {
		r.alerts, err = store.CurrentAlerts(ctx, alertsRead)
	} else {
		r.alerts, err = store.Alerts(ctx, r.root)
	}
	if r.fatal(r.alerts == nil, err) {
		return err
	}
	if r.whole {
		r.operations, err = store.History(ctx, r.root, 0)
	} else {
		// With no composite index, only the whole fleet's history can be read from its latest end.
		r.operations, err = store.History(ctx, resource.Ref{}, historyRead)
		r.cut = len(r.operations) == historyRead
	}
	if r.fatal(r.operations == nil, err) {
		return err
	}
	return nil
}

// fatal tells a failed query from one that met a damaged record, which is only noted, so that it hides no other.
func (r *reading) fatal(noRows bool, err error) bool {
	if err != nil && !noRows {
		r.warnings = append(r.warnings, fmt.Sprintf("A record is left out: %v", err))
	}
	return err != nil && noRows
}
