package layout

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

const internal = "github.com/holdfast/holdfast/internal/"

type goPackage struct {
	ImportPath, Dir                    string
	GoFiles                            []string
	Imports, TestImports, XTestImports []string
}

var listed = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "list", "-json=ImportPath,Dir,GoFiles,Imports,TestImports,XTestImports", internal+"...").Output()
})

func packages(t *testing.T, pattern string) (found []goPackage) {
	t.Helper()
	output, err := listed()
	prefix := strings.TrimSuffix(pattern, "...")
	for decoder := json.NewDecoder(bytes.NewReader(output)); err == nil && decoder.More(); {
		var p goPackage
		if err = decoder.Decode(&p); p.ImportPath == internal+pattern || prefix != pattern && strings.HasPrefix(p.ImportPath+"/", internal+prefix) {
			found = append(found, p)
		}
	}
	if err != nil || len(found) == 0 {
		t.Fatalf("listing %s found %d packages: %v", pattern, len(found), err)
	}
	return found
}

// isPureService holds for the list of services and for each service's own folder, including one that is added later.
func isPureService(importPath string) bool {
	lists := importPath == internal+"service/clients" || importPath == internal+"service/restorers"
	return importPath == internal+"service" || path.Dir(importPath) == internal+"service" && !lists
}

func pureServices(t *testing.T) []goPackage {
	return slices.DeleteFunc(packages(t, "service/..."), func(p goPackage) bool { return !isPureService(p.ImportPath) || path.Base(p.Dir) == "service" })
}

func TestEachFolderImportsOnlyThoseBeneathIt(t *testing.T) {
	const belowCommands = "core/|documents/|google/|notify|sandbox|service|tools/|cli/command|cli/connect"
	rules := map[string]string{
		"core/...":        "core/",
		"service/...":     "core/|google/gcp|service|tools/restore$",
		"notify/...":      "core/|google/logging",
		"google/...":      "core/|google/|notify",
		"documents/...":   "core/|documents/",
		"sandbox/fake...": "sandbox/fakeapi",
		"tools/...":       "core/|documents/|google/|notify|sandbox|service|tools/",
		"cli/command":     "core/|documents/|service$|tools/terminal",
		"cli/connect":     "core/|documents/|google/|notify|service/clients|tools/|cli/command",
		"cli/offline":     belowCommands,
		"cli/online":      belowCommands,
		"cli/deployed":    belowCommands,
		"cli/local":       belowCommands,
	}
	for _, p := range pureServices(t) {
		rules[strings.TrimPrefix(p.ImportPath, internal)] = "core/"
	}
	for pattern, allowed := range rules {
		for _, p := range packages(t, pattern) {
			imports := p.Imports
			if pattern == "core/..." {
				// Its tests may use the services' pure parts, and nothing else outside it.
				imports = slices.DeleteFunc(slices.Concat(p.TestImports, p.XTestImports), isPureService)
				imports = append(imports, p.Imports...)
			}
			for _, path := range imports {
				if strings.Contains(path, "/holdfast") && !regexp.MustCompile("^"+internal+"("+allowed+")").MatchString(path) {
					t.Errorf("%s imports %s", p.ImportPath, path)
				}
			}
		}
	}
}

// pure are the libraries that the core may use. None of them reaches a file or the network.
var pure = regexp.MustCompile(`^(go.yaml.in/yaml/|golang.org/x/(text|sync)/|github.com/(valyala/fastjson|agnivade/levenshtein|huandu/go-clone)$|` + internal + `)`)

// quotesCommands is true of the library with which a service words its commands. The core words none.
func quotesCommands(p goPackage, path string) bool {
	return isPureService(p.ImportPath) && path == "al.essio.dev/pkg/shellescape"
}

func TestTheCoreHasNoClientNoIOAndNoClock(t *testing.T) {
	outside, clock := regexp.MustCompile(`^(os|net$|net/http|io/fs|syscall|crypto/rand|math/rand)`), regexp.MustCompile(`\btime\.(Now|Since|Until|Sleep|After|Tick)\(`)
	for _, p := range slices.Concat(packages(t, "core/..."), pureServices(t)) {
		for _, path := range p.Imports {
			if first, _, _ := strings.Cut(path, "/"); outside.MatchString(path) || strings.Contains(first, ".") && !pure.MatchString(path) && !quotesCommands(p, path) {
				t.Errorf("%s imports %s", p.ImportPath, path)
			}
		}
		for _, name := range p.GoFiles {
			if source, err := os.ReadFile(filepath.Join(p.Dir, name)); err != nil || clock.Match(source) {
				t.Errorf("%s/%s reads the clock: %s %v", p.ImportPath, name, clock.Find(source), err)
			}
		}
	}
}

func TestAnOfflineCommandImportsNoClient(t *testing.T) {
	output, err := exec.Command("go", "list", "-deps", internal+"cli/offline").Output()
	if err != nil || !bytes.Contains(output, []byte(internal+"core/diff\n")) {
		t.Fatalf("listing gave %d bytes: %v", len(output), err)
	}
	if clients := regexp.MustCompile(`(?m)^(cloud\.google\.com|google\.golang\.org|golang\.org/x/oauth2)\S*`).FindAll(output, 3); clients != nil {
		t.Errorf("it imports %s", clients)
	}
}

func TestDocumentsNameNoService(t *testing.T) {
	comments := regexp.MustCompile(`(?m)^\s*//.*$`)
	named := regexp.MustCompile(`(?i)sql|\bgke|google_|container[./]|"settings|settings\.|node_?(pool|config|count)|"(instance|cluster|clusters)"|\.(Instance|Cluster)\b`)
	for _, p := range packages(t, "documents/...") {
		for _, name := range p.GoFiles {
			source, err := os.ReadFile(filepath.Join(p.Dir, name))
			if found := named.Find(comments.ReplaceAll(source, nil)); err != nil || found != nil {
				t.Errorf("%s/%s has %s (%v)", p.ImportPath, name, found, err)
			}
		}
	}
}

func TestTheCoreAndNotifyNameNoService(t *testing.T) {
	comments := regexp.MustCompile(`(?m)^\s*//.*$`)
	named := regexp.MustCompile(`\bSQL[A-Z]|GKE|Cloud SQL|cloudsql|"(sql|gke)/|gcloud (sql|container)|"settings\.`)
	for _, p := range slices.Concat(packages(t, "core/..."), packages(t, "notify/..."), packages(t, "google/..."), packages(t, "tools/restore")) {
		for _, name := range p.GoFiles {
			source, err := os.ReadFile(filepath.Join(p.Dir, name))
			if found := named.Find(comments.ReplaceAll(source, nil)); err != nil || found != nil {
				t.Errorf("%s/%s has %s (%v)", p.ImportPath, name, found, err)
			}
		}
	}
}

func TestTheCoreAndNotifyUseNoServicesNouns(t *testing.T) {
	nouns := regexp.MustCompile(`(?i)instance|cluster|database|node.?pool|control plane|settingsVersion`)
	// These are stored or released names, and an example of a policy's name.
	kept := regexp.MustCompile(`^("other-instance"|"prod-databases"|.json:"\w+(,omitempty)?".)$`)
	for _, p := range slices.Concat(packages(t, "core/..."), packages(t, "notify/...")) {
		inspect(t, p, func(at token.Position, node ast.Node) {
			text := ""
			switch node := node.(type) {
			case *ast.BasicLit:
				text = node.Value
			case *ast.Ident:
				text = node.Name
			}
			// A Ref has a field for each level that released JSON names, and an operation limits the length of one.
			file := filepath.Base(at.Filename)
			isLevel := file == "ref.go" || file == "limits.go" && text == "Cluster"
			if nouns.MatchString(text) && !kept.MatchString(text) && !isLevel {
				t.Errorf("%s has %s: take the noun from the kind's definition", at, text)
			}
		})
	}
}

func TestNoConditionHidesAnAssignment(t *testing.T) {
	for _, p := range packages(t, "...") {
		inspect(t, p, func(at token.Position, node ast.Node) {
			if statement, is := node.(*ast.IfStmt); is {
				if assignment, is := statement.Init.(*ast.AssignStmt); is && assignment.Tok != token.DEFINE {
					t.Errorf("%s assigns to an outer variable", at)
				}
			}
		})
	}
}

// inspect visits each node of a package's source, without its tests.
func inspect(t *testing.T, p goPackage, visit func(token.Position, ast.Node)) {
	files := token.NewFileSet()
	for _, name := range p.GoFiles {
		file, err := parser.ParseFile(files, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			visit(files.Position(node.Pos()), node)
		}
	}
}
