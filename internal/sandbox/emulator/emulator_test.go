package emulator

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestFindSaysWhatIsMissing(t *testing.T) {
	sdk, path := t.TempDir(), t.TempDir()
	t.Setenv("PATH", path)
	for _, step := range []struct{ lack, add string }{
		{"gcloud is not on the PATH", "bin/gcloud"},
		{"not both in", "platform/cloud-firestore-emulator/cloud-firestore-emulator.jar"},
		{"not both in", "platform/pubsub-emulator/lib/cloud-pubsub-emulator-1.0-all.jar"},
		{"java is not on the PATH", "bin/java"},
	} {
		if _, err := Find(); !errors.Is(err, ErrMissing) || !strings.Contains(err.Error(), step.lack) || !strings.Contains(err.Error(), "components install") {
			t.Fatalf("without %s: %v", step.add, err)
		}
		file := filepath.Join(sdk, step.add)
		err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, nil, 0o700), os.Symlink(file, filepath.Join(path, filepath.Base(file))))
		if err != nil {
			t.Fatal(err)
		}
	}
	if _, err := Find(); err != nil {
		t.Fatal(err)
	}
}

func TestAServerThatExitsIsReportedWithItsOutput(t *testing.T) {
	_, err := Start(t.Context(), func(string) *exec.Cmd { return exec.Command("echo", "Java is too old") })
	if err == nil || !strings.Contains(err.Error(), "Java is too old") {
		t.Fatal(err)
	}
}

func TestAServerDiesWithItsParent(t *testing.T) {
	playing := func(role string) *exec.Cmd {
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "ROLE="+role)
		return cmd
	}
	if port, ok := strings.CutPrefix(os.Getenv("ROLE"), "server:"); ok {
		t.Fatal(http.ListenAndServe(loopback+":"+port, nil))
	}
	if os.Getenv("ROLE") == "parent" {
		server, err := Start(t.Context(), func(port string) *exec.Cmd { return playing("server:" + port) })
		if err != nil {
			t.Fatal(err)
		}
		fmt.Println(server.Addr)
		<-server.exited
		return
	}
	parent := playing("parent")
	out, err := parent.StdoutPipe()
	if err := errors.Join(err, parent.Start()); err != nil {
		t.Fatal(err)
	}
	addr, _ := bufio.NewReader(out).ReadString('\n')
	conn, err := net.Dial("tcp", strings.TrimSpace(addr))
	if err := errors.Join(err, parent.Process.Kill()); err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_ = parent.Wait()
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	if _, err := conn.Read(make([]byte, 1)); os.IsTimeout(err) {
		t.Fatal("the server is still there")
	}
}
