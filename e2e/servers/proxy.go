package servers

import (
	"io"
	"math"
	"net"
	"sync/atomic"
	"testing"
)

// Proxy stands between a server and its clients, and breaks that link on demand.
type Proxy struct {
	Address string
	// left counts the clients' writes that are still passed on, after which connections hang or are closed.
	left  atomic.Int64
	hangs atomic.Bool
}

// NewProxy starts one that passes everything on.
func NewProxy(tb testing.TB, server string) *Proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(tb, err)
	tb.Cleanup(func() { _ = listener.Close() })
	p := &Proxy{Address: listener.Addr().String()}
	p.Mend()
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go p.relay(client, server)
		}
	}()
	return p
}

// Break lets so many more messages through.
func (p *Proxy) Break(after int, hang bool) {
	p.hangs.Store(hang)
	p.left.Store(int64(after))
}

// Mend lets all through again.
func (p *Proxy) Mend() { p.left.Store(math.MaxInt32) }

func (p *Proxy) relay(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(client, server) }()
	for message := make([]byte, 64<<10); ; {
		size, err := client.Read(message)
		if err != nil {
			return
		}
		if p.left.Add(-1) < 0 {
			if p.hangs.Load() {
				_, _ = io.Copy(io.Discard, client)
			}
			return
		}
		_, _ = server.Write(message[:size])
	}
}
