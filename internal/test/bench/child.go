package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/holdfast/holdfast/internal/sandbox/platform"
)

// functionTimeout is the Terraform module's.
const functionTimeout = 120 * time.Second

// child is a function's binary in a process of its own, so that the sandbox's memory is not counted.
type child struct {
	cmd     *exec.Cmd
	address string
	client  *http.Client
	started time.Time
	ended   sync.Once
}

// startChild runs a binary that scripts/bench built beside this one, and waits until it listens.
func (w *world) startChild(ctx context.Context, binary, target string) (*child, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	c := &child{
		cmd: exec.CommandContext(ctx, filepath.Join(binaries, binary)), address: free.Addr().String(),
		client: &http.Client{Transport: &http.Transport{}, Timeout: functionTimeout},
	}
	c.cmd.Stderr = os.Stderr
	c.cmd.Env = append(os.Environ(), "FUNCTION_TARGET="+target, "PORT="+strconv.Itoa(free.Addr().(*net.TCPAddr).Port))
	for name, value := range w.FunctionEnv() {
		c.cmd.Env = append(c.cmd.Env, name+"="+value)
	}
	if err := free.Close(); err != nil {
		return nil, err
	}
	c.started = time.Now()
	if err := c.cmd.Start(); err != nil {
		return nil, err
	}
	if err := c.awaitListening(); err != nil {
		c.stop()
		return nil, fmt.Errorf("%s did not start: %w", binary, err)
	}
	return c, nil
}

func (c *child) awaitListening() error {
	for {
		conn, err := net.Dial("tcp", c.address)
		if err == nil {
			return conn.Close()
		}
		if !errors.Is(err, syscall.ECONNREFUSED) || time.Since(c.started) > 20*time.Second {
			return err
		}
		time.Sleep(200 * time.Microsecond)
	}
}

func (c *child) stop() {
	c.client.CloseIdleConnections()
	c.ended.Do(func() { c.end(syscall.SIGKILL) })
}

func (c *child) end(signal os.Signal) {
	// It never exits by itself, so the errors say only that it was signalled.
	_ = c.cmd.Process.Signal(signal)
	_ = c.cmd.Wait()
}

func (c *child) handle(ctx context.Context, e event.Event) error {
	err := platform.Post(ctx, c.client, "http://"+c.address+"/", e)
	if os.IsTimeout(err) {
		// Go prints its stacks on this signal, which show where it was stuck.
		c.ended.Do(func() { c.end(syscall.SIGQUIT) })
	}
	return err
}

// peakMB is the most that has been resident. The figure from wait4 would include what the parent held at the fork.
func (c *child) peakMB() (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.cmd.Process.Pid))
	if err != nil {
		return 0, fmt.Errorf("memory can be measured only on Linux: %w", err)
	}
	_, field, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	if _, err := fmt.Sscan(field, &kibibytes); err != nil {
		return 0, fmt.Errorf("read the peak resident size: %w", err)
	}
	return kibibytes * 1024 / 1e6, nil
}
