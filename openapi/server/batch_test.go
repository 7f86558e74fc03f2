package server

import (
	"bytes"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/agentfleet/agentfleet/fleet"
)

type countingConn struct {
	net.Conn
	writes int
}

func (c *countingConn) Write(p []byte) (int, error) {
	c.writes++
	return c.Conn.Write(p)
}

func TestFramesLeaveTogether(t *testing.T) {
	frames := make([]fleet.Frame, 40)
	for i := range frames {
		frames[i] = fleet.Frame{Type: fleet.FrameEvents, Events: []fleet.Event{{Seq: int64(i), Append: strings.Repeat("a", 16<<10)}}}
	}
	writes := make(chan int, 1)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer close(writes)
		st := &socket{conn: &batchConn{patience: time.Minute}}
		var err error
		if st.ws, err = new(websocket.Upgrader).Upgrade(hijacker{w, st.conn}, r, nil); err != nil {
			return
		}
		defer st.ws.Close()
		counter := &countingConn{Conn: st.conn.Conn}
		st.conn.Conn = counter
		if st.send(frames...) == nil {
			writes <- counter.writes
		}
	}))
	defer listener.Close()
	ws, resp, err := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(listener.URL, "http"), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	defer ws.Close()
	for _, frame := range frames {
		var want bytes.Buffer
		if _, got, err := ws.ReadMessage(); err != nil || encode(&want, frame) != nil || !bytes.Equal(got, want.Bytes()) {
			t.Fatalf("frame %d = %.80s, %v", frame.Events[0].Seq, got, err)
		}
	}
	if got := <-writes; got != 3 {
		t.Errorf("640 KiB in 40 frames took %d writes, want 3", got)
	}
}
