package cli

import "testing"

func TestCompletion(t *testing.T) {
	w := newWorld(t)
	w.piping(ordersDocument+"---\n{kind: SQLDatabase, project: acme, instance: orders, name: $(date)}").run(0, "apply -")
	w.advance(0)
	for line, want := range map[string]string{
		"plan -o":                "text\njson\n:4\n",
		"alerts test --severity": "info\nwarning\ncritical\n:4\n",
		"export --dir":           ":16\n",
		"diff --parent":          ":0\n",
		"apply":                  ":0\n",
		"scan --project":         ":4\n",
		"explain":                orders + "\n:4\n",
	} {
		if got := w.run(0, "__complete "+line, "").stdout; got != want {
			t.Errorf("%s completes to %q, want %q", line, got, want)
		}
	}
	shell{T: t}.run(0, "__complete explain", "").omits("error")
	shell{T: t}.run(0, "completion bash").prints("__start_holdfast")
}
