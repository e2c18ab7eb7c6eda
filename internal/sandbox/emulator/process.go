package emulator

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"time"
)

const (
	loopback     = "127.0.0.1"
	startTimeout = 2 * time.Minute

	// dieWithParent is a script that execs the server, and leaves a watcher that kills it when standard input closes, which happens
	// however the parent dies. Ctrl-C is left to the parent, which may need the server while it shuts down.
	dieWithParent = `trap '' INT; exec 3<&0; (read -r _ <&3; kill -KILL $$) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-`
)

// Process is a server that does not outlive this program.
type Process struct {
	*os.Process
	// Addr has the form 127.0.0.1:PORT. The emulators serve both gRPC and REST there.
	Addr string

	exited chan struct{}
	output tail
}

// Start runs the command made for a free port, with its Path, Args and Env, and waits until it answers HTTP there.
func Start(ctx context.Context, command func(port string) *exec.Cmd) (*Process, error) {
	free, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return nil, err
	}
	p := &Process{Addr: free.Addr().String(), exited: make(chan struct{})}
	server := command(strconv.Itoa(free.Addr().(*net.TCPAddr).Port))
	cmd := exec.Command("/bin/sh", append([]string{"-c", dieWithParent, "sh", server.Path}, server.Args[1:]...)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = server.Env, &p.output, &p.output
	_, err = cmd.StdinPipe() // cmd holds it open until Wait returns
	if err := errors.Join(err, free.Close()); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p.Process = cmd.Process
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // a server ends only by a signal or by a failure, which its output explains
	}()
	if err := p.awaitReady(ctx); err != nil {
		p.Stop()
		return nil, fmt.Errorf("%w\n%s", err, p.Output())
	}
	return p, nil
}

func (p *Process) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+p.Addr+"/", nil)
	if err != nil {
		return err
	}
	transport := &http.Transport{DisableKeepAlives: true}
	for {
		if reply, err := transport.RoundTrip(request); err == nil {
			return reply.Body.Close()
		}
		select {
		case <-p.exited:
			return errors.New("it exited")
		case <-ctx.Done():
			return fmt.Errorf("it did not answer: %w", ctx.Err())
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Stop kills the server and waits until it has gone. It may be called again.
func (p *Process) Stop() {
	_ = p.Kill() // fails only if it has gone already
	<-p.exited
}

// Output is the end of what the server has printed.
func (p *Process) Output() string {
	p.output.Lock()
	defer p.output.Unlock()
	return string(p.output.text)
}

type tail struct {
	sync.Mutex
	text []byte
}

func (t *tail) Write(text []byte) (int, error) {
	const kept = 4096
	t.Lock()
	defer t.Unlock()
	t.text = append(t.text, text...)
	t.text = t.text[max(0, len(t.text)-kept):]
	return len(text), nil
}
