package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestReplayReadsAFolderOfShardsAndStandardInput(t *testing.T) {
	log, err := os.ReadFile(exampleLog)
	if err != nil {
		t.Fatal(err)
	}
	sh, folder, entries := shell{T: t}, t.TempDir(), strings.SplitAfter(string(log), "\n")
	sh.run(1, "replay", folder).warns("holds no files", "gcloud logging read")
	write := func(name string, lines ...string) {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(strings.Join(lines, "")), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("notes.json", `{"by": "dev@example.com"}`)
	sh.run(1, "replay", folder).warns("notes.json: not an audit log", "gcloud logging read")
	write("2027/01/04/09:00:00_09:59:59_S0.json", entries[3:]...)
	write("2027/01/04/10:00:00_10:59:59_A0.json", entries[:3]...)
	write(".trash/copy.json", entries...)

	want := sh.run(0, "replay -o json", exampleLog).stdout
	for _, got := range []outcome{sh.run(0, "replay -o json", folder).warns("skipped", "notes.json"), sh.piping(string(log)).run(0, "replay -o json -")} {
		if got.stdout != want {
			t.Errorf("got %s, want %s", got.stdout, want)
		}
	}
}

func TestReplayBuriesNothingUnderALongLog(t *testing.T) {
	var log strings.Builder
	for i := range 2000 {
		kind := map[int]string{0: "DELETE", 1: "RESTART"}[min(i, 1+i%50)]
		if kind == "" {
			kind = "UPDATE_USER"
		}
		fmt.Fprintf(&log, `{"name":"op-%d","operationType":%q,"status":"DONE","user":"ci@acme.iam.gserviceaccount.com","insertTime":%q,`+
			`"targetProject":"acme","targetId":"orders"}`+"\n", i, kind, time.Date(2027, 1, 4, 0, 10*i, 0, 0, time.UTC).Format(time.RFC3339))
	}
	got := shell{T: t}.piping(log.String()).run(0, "replay -")
	rest := got.stdout
	for _, part := range []string{"Deletions\n", "Churn\n", "1959 needless writes", "This would have paged 1 time", "the latest 20 of 41"} {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", part, got.stdout)
		}
	}
	if lines := strings.Count(got.stdout, "\n"); lines > 40 || got.stderr != "" {
		t.Errorf("%d lines, and on standard error: %q", lines, got.stderr)
	}
}

func TestReplayCountsAnIncidentAsOnePageAndSaysWhatItCannotSee(t *testing.T) {
	var log strings.Builder
	for i := range 12 {
		fmt.Fprintf(&log, `{"name":"op-%d","operationType":"DELETE","status":"DONE","user":"ci@acme.iam.gserviceaccount.com",`+
			`"insertTime":"2027-01-04T12:00:%02[1]dZ","targetProject":"acme","targetId":"db-%[1]d"}`+"\n", i)
	}
	sh := shell{T: t}.piping(log.String())
	sh.run(0, "replay - --summary").prints("This would have paged 1 time.", "13 alerts", "risky change")
	sh.run(1, "replay - --html --summary").warns("the name of a file")
}
