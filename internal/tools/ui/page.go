package ui

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"io"
	"sync"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/report"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

var (
	//go:embed assets/*.html
	markup embed.FS
	//go:embed assets/style.css
	style string
	//go:embed assets/shared.js
	sharedScript string
	//go:embed assets/filters.js
	filtersScript string
	//go:embed assets/navigation.js
	navigationScript string
	//go:embed assets/keys.js
	keysScript string

	script = sharedScript + filtersScript + navigationScript + keysScript
)

// policy lets a page use its own style and script, and fetch nothing.
var policy = "default-src 'none'; style-src " + hashSource(style) + "; script-src " + hashSource(script) +
	"; img-src data:; base-uri 'none'; form-action 'self'"

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// templates are parsed on first use, since every command would otherwise wait for them.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(functions).ParseFS(markup, "assets/*.html"))
})

// The templates escape markup. Beyond that, text escapes the characters that a browser would hide or obey, such as a bidi mark.
var functions = template.FuncMap{
	"text":      func(value any) string { return humantext.Visible(fmt.Sprint(value)) },
	"value":     func(value any) string { return humantext.Visible(terminal.Value(value)) },
	"field":     terminal.Field,
	"caveat":    terminal.Caveat,
	"allows":    terminal.Allows,
	"moment":    moment,
	"minute":    minute,
	"changedBy": changedBy,
	"noun":      nounOf,
	"type":      func(name state.AlertType) string { return inWords(alertWords, name) },
	"effect":    func(name diff.Effect) string { return inWords(effectWords, name) },
	"finding":   func(column string, answer report.Answer) finding { return finding{column, answer} },
	"count":     count,
	"thousands": thousands,
	"policy":    func() string { return policy },
	"style":     func() template.CSS { return template.CSS(style) },
	"script":    func() template.JS { return template.JS(script) },
}

// page is one document. A served page has one view.
// A replay's has the overview, with every resource's view in Reserve and every incident's in Incidents, for its script to show.
type page struct {
	Title, Source, Home string
	// View names the tab that a served page is under.
	View string
	// Facts go under the overview's headline.
	Facts      string
	Warnings   []string
	Overview   *overview
	Detail     *detail
	Changes    *changes
	Safeguards *safeguards
	Incident   *incident
	Reserve    []detail
	Incidents  []incident
	Problem    *problem
	// Since and Whole are set if older history was left unread: where it was cut, and a link to one resource's full history.
	Since, Whole string
	// write fills in one of these: the views as they are, or compressed.
	Views  template.HTML
	Packed string
}

type problem struct{ Title, Cause, Advice string }

// largestPlainFile is the size in bytes past which a file's views are compressed, for its script to unpack.
const largestPlainFile = 1 << 20

func (p page) write(w io.Writer, mayPack bool) error {
	var views bytes.Buffer
	if err := templates().ExecuteTemplate(&views, "views", p); err != nil {
		return err
	}
	if mayPack && views.Len() > largestPlainFile {
		var packed bytes.Buffer
		zip := gzip.NewWriter(&packed)
		_, err := views.WriteTo(zip)
		if err := errors.Join(err, zip.Close()); err != nil {
			return err
		}
		// The usual alphabet has a plus sign, which would be escaped at five times its size.
		p.Packed = base64.URLEncoding.EncodeToString(packed.Bytes())
	} else {
		p.Views = template.HTML(views.String())
	}
	return templates().ExecuteTemplate(w, "page", p)
}
