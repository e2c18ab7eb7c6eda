package hcl

import "testing"

func TestQuote(t *testing.T) {
	for text, want := range map[string]string{
		`a"b\c`: `"a\"b\\c"`, "${a} %{b}": `"$${a} %%{b}"`, "$ % é": `"$ % é"`, "a\n\x07": `"a\n\U00000007"`,
	} {
		if got := Quote(text); got != want {
			t.Errorf("Quote(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestACommentStaysOnOneLine(t *testing.T) {
	if got := Commentf("a %s", "b\nimport {}"); got != "# a b\\nimport {}\n" {
		t.Errorf("got %q", got)
	}
}
