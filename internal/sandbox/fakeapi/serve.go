package fakeapi

import (
	"bytes"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"reflect"
	"runtime"
	"time"

	"google.golang.org/grpc"
)

// Received is a request that has been counted, decoded and given its fault.
type Received struct {
	*http.Request
	Caller Caller
	Sent   map[string]any // the decoded body
	Fault  Fault
	// Refusal, if set, is the answer: the body is bad, or the fault refuses the request.
	Refusal error
}

// Query returns a parameter of the URL, or "".
func (r Received) Query(name string) string { return r.URL.Query().Get(name) }

// Write is a server's own record of one mutating request, refused or not.
type Write struct {
	Time      time.Time
	Principal string
	Call      string          // such as "instances.update" or "UpdateCluster"; "" if it is not served
	Body      json.RawMessage // without passwords; nil if there was none or it did not decode
	Status    int             // the outcome, even if the reply was then lost
	Operation string          // "" if it was refused
	// Only Cloud SQL sets these. Child is the name of the database or user, for a call on either.
	Instance, Child string
}

// NewWrite describes a request that was refused with err, or else accepted.
func NewWrite(at time.Time, caller Caller, call string, body map[string]any, err error) Write {
	w := Write{Time: at, Principal: caller.Principal, Call: call, Status: http.StatusOK}
	if body != nil {
		w.Body = Marshal(body)
	}
	if err != nil {
		w.Status = asError(err).Code
	}
	return w
}

// Serve decodes a request, and calls answer under the lock for the reply. schema is nil if the call takes no body.
func (e *Engine) Serve(w http.ResponseWriter, r *http.Request, schema reflect.Type, answer func(Received) (any, error)) {
	received := e.receive(r, schema)
	var encoded json.RawMessage
	err := e.AtNow(func() error {
		reply, err := answer(received)
		encoded = Marshal(reply) // under the lock, since the reply may share memory with stored resources
		return err
	})
	if received.Fault.LoseReply {
		received.Fault.drop(w)
		return
	}
	respond(w, encoded, err)
}

func (e *Engine) receive(r *http.Request, schema reflect.Type) Received {
	received := Received{Request: r, Caller: CallerOf(r)}
	body, err := ReadBody(r)
	if err == nil && schema != nil {
		received.Sent, err = decode(body, schema)
	}
	var choose func(*http.Request) *Fault
	e.Locked(func() {
		choose = e.fault
		if r.Method == http.MethodGet {
			e.reads[received.Caller.Principal]++
		} else {
			e.writes[received.Caller.Principal]++
		}
	})
	if choose != nil {
		view := *r
		view.Body = io.NopCloser(bytes.NewReader(body))
		if fault := choose(&view); fault != nil {
			received.Fault = *fault
		}
	}
	if fault := received.Fault; fault.Status != 0 && !fault.LoseReply {
		err = fault.answer(fault.Status)
	}
	received.Refusal = err
	return received
}

// Listen runs a server on a free loopback port, and returns its address. The caller stops the server.
func Listen(server interface{ Serve(net.Listener) error }) (addr string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	go func() { _ = server.Serve(listener) }() // Serve ends when the server is stopped
	return listener.Addr().String(), nil
}

// NewGRPCServer returns a server tuned for the many small calls of a simulated day:
// a fixed window saves each call a ping, and a pool of workers saves it a new stack.
func NewGRPCServer(maxRequestBytes int, options ...grpc.ServerOption) *grpc.Server {
	const window = 4 << 20
	return grpc.NewServer(append(options, grpc.MaxRecvMsgSize(maxRequestBytes),
		grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window), grpc.NumStreamWorkers(uint32(runtime.NumCPU())))...)
}
