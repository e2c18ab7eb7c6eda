//go:build bench

package bench

import (
	"io"
	"net"
	"testing"
	"time"
)

// delayed is a loopback proxy that adds a round trip's worth of delay, all of it on the way to the server.
type delayed struct {
	net.Listener
	server string
	delay  time.Duration
}

func newDelayed(b *testing.B, server string, delay time.Duration) *delayed {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(b, err)
	b.Cleanup(func() { listener.Close() })
	d := &delayed{listener, server, delay}
	go func() {
		for {
			client, err := d.Accept()
			if err != nil {
				return
			}
			go d.carry(client)
		}
	}()
	return d
}

// carry drops the connection on any error, which the client then reports.
func (d *delayed) carry(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", d.server)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		defer client.Close()
		_, _ = io.Copy(client, server)
	}()
	// Reading runs ahead of writing, so that calls in flight together wait together.
	line := delayLine{d.delay, make(chan packet, 4096)}
	go func() {
		defer close(line.packets)
		_, _ = io.Copy(line, client)
	}()
	for p := range line.packets {
		time.Sleep(time.Until(p.due))
		_, _ = server.Write(p.data)
	}
}

type packet struct {
	data []byte
	due  time.Time
}

type delayLine struct {
	delay   time.Duration
	packets chan packet
}

func (l delayLine) Write(data []byte) (int, error) {
	l.packets <- packet{append([]byte(nil), data...), time.Now().Add(l.delay)}
	return len(data), nil
}
