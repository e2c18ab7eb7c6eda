package audit

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/valyala/fastjson"
)

func TestTextsThatShareAHashStayApart(t *testing.T) {
	var recent recentTexts
	for i := range 4 * len(recent) {
		want := strconv.Itoa(i / 2)
		if got := recent.of([]byte(want)); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	for range 2 {
		if got := recent.of([]byte("\xff" + strings.Repeat("x", MaxText))); got != strings.Repeat("x", MaxText-1) {
			t.Errorf("a long text that is not UTF-8 reads as %q", got)
		}
	}
}

func TestATimeIsReadAsParseTimeReadsIt(t *testing.T) {
	for _, text := range []string{
		"2027-01-04T12:00:00.5Z", "2027-01-04T12:00:00+01:00", "2027-01-04 12:00:00 UTC", "", "soon",
		"1970-01-01T00:00:00Z", "1970-01-01T00:00:00+01:00", "9999-12-31T23:59:59Z", "9999-12-31T23:59:59-01:00",
	} {
		got := Value{fastjson.MustParse(`{"at":"` + text + `"}`), new(recentTexts)}.Time("at")
		if want := ParseTime(text); !got.Equal(want) || got.Location() != time.UTC {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}
