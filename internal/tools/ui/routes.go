package ui

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/report"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// reply is the answer to one request. csv is set if the view can be downloaded.
type reply struct {
	page
	code int
	csv  func(io.Writer) error
}

func (r *reply) fail(code int, title, cause, advice string) {
	r.code, r.Problem = code, &problem{title, cause, advice}
}

func (r *reply) cannotRead(source string, err error) {
	r.fail(http.StatusServiceUnavailable, source+" cannot be read", err.Error(), "This says nothing about the fleet itself. Reload to try again.")
}

// reply reads and draws the view that the query asks for.
func (s Server) reply(ctx context.Context, query url.Values) *reply {
	r := &reply{page: page{Title: s.Name, Source: s.Name, Home: "/", View: "fleet"}, code: http.StatusOK}
	switch {
	case query.Get("view") == "changes":
		s.serveChanges(ctx, r, query)
	case query.Get("view") == "safeguards":
		s.serveSafeguards(ctx, r, query.Get("project"))
	case query.Get("incident") != "":
		s.serveIncident(ctx, r, query.Get("incident"))
	case query.Get("resource") != "":
		s.serveResource(ctx, r, query.Get("resource"), query.Get("history") == "all")
	default:
		s.serveFleet(ctx, r, filterFor(query))
	}
	return r
}

// read returns what load has read. If that fails it returns nil, and the reply says why.
func (s Server) read(ctx context.Context, r *reply, load func(context.Context, *loader) error) *fleet {
	var l loader
	err := s.Connect(ctx, func(ctx context.Context, store Store, now time.Time) error {
		l.store, l.now = store, now
		return load(ctx, &l)
	})
	if err != nil {
		r.cannotRead("Firestore", err)
		return nil
	}
	r.Source, r.Warnings = s.Name+", as of "+moment(l.now), l.warnings
	if !l.cut.IsZero() {
		r.Since = moment(l.cut)
	}
	return newFleet(l.records)
}

func (s Server) serveFleet(ctx context.Context, r *reply, wanted filter) {
	var read extent
	f := s.read(ctx, r, func(ctx context.Context, l *loader) (err error) {
		read, err = l.loadFleet(ctx, wanted)
		return err
	})
	if f != nil {
		r.Overview = new(f.overview(wanted, read))
		r.Facts = count(r.Overview.Size, "resource") + " in " + count(len(r.Overview.Projects), "project") + "."
	}
}

func (s Server) serveResource(ctx context.Context, r *reply, name string, whole bool) {
	ref, _ := resource.ParseRef(name) // Anything else, such as a sink, is looked for among the fleet's alerts and operations.
	inFamily := ref.Root() != resource.Ref{}
	f := s.read(ctx, r, func(ctx context.Context, l *loader) error {
		if inFamily {
			return l.loadFamily(ctx, ref.Root(), whole)
		}
		return l.loadOutsider(ctx)
	})
	if f == nil {
		return
	}
	m := state.First(f.members, func(m *member) bool { return m.name == name })
	if m == nil {
		r.fail(http.StatusNotFound, "No such resource", name, "Holdfast has not seen it, and no document declares it.")
		return
	}
	r.Title, r.Detail = name, new(f.detail(m))
	if inFamily {
		r.Whole = r.Detail.Link + "&history=all"
	}
}

func (s Server) serveIncident(ctx context.Context, r *reply, key string) {
	f := s.read(ctx, r, func(ctx context.Context, l *loader) error { return l.addAlerts(l.store.Incident(ctx, key)) })
	switch {
	case f == nil:
	case len(f.alerts) == 0:
		r.fail(http.StatusNotFound, "No such incident", key, "No alert has this key.")
	default:
		r.Title, r.Incident = "Incident", new(f.incident(f.alerts))
	}
}

func (s Server) serveChanges(ctx context.Context, r *reply, query url.Values) {
	r.Title, r.View = "Changes", "changes"
	wanted, err := searchFor(query)
	if err != nil {
		r.code, r.Changes = http.StatusBadRequest, &changes{Asked: query, Mistake: err.Error()}
		return
	}
	f := s.read(ctx, r, func(ctx context.Context, l *loader) error { return l.loadChanges(ctx, wanted) })
	switch {
	case f == nil:
	case wantsCSV(query):
		r.csv = func(w io.Writer) error { return terminal.OperationsCSV(w, f.found(wanted)) }
	default:
		r.Changes, r.Since = new(f.changes(query, wanted)), ""
	}
}

func (s Server) serveSafeguards(ctx context.Context, r *reply, project string) {
	r.Title, r.View = "Safeguards", "safeguards"
	v := safeguards{Project: project}
	var stored *report.Records
	f := s.read(ctx, r, func(ctx context.Context, l *loader) (err error) {
		stored, err = report.Load(ctx, l.store, l.now)
		if err == nil {
			v.Allowances = l.loadAllowances(ctx, project)
		}
		return err
	})
	if f == nil {
		return
	}
	projects := stored.Watched
	if project != "" {
		if !slices.Contains(stored.Watched, project) {
			r.fail(http.StatusNotFound, "No such project", project, "This deployment does not watch it.")
			return
		}
		projects = []string{project}
	}
	google, err := s.Cloud(ctx)
	if err != nil {
		r.cannotRead("Google Cloud", err)
		return
	}
	stored.Saved = google.Saved
	v.Report, v.Watched, v.records = report.Build(ctx, google.Services, google.Dependencies, stored, projects, f.now), stored.Watched, f.records
	v.SortWorstFirst()
	r.Safeguards, r.csv = &v, v.WriteCSV
}
