package serve

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"syscall"
	"testing"
	"time"
)

func socketPair(t *testing.T) (near, far net.Conn) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if near, err = net.Dial("tcp", listener.Addr().String()); err != nil {
		t.Fatal(err)
	}
	if far, err = (quickListener{listener}).Accept(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { near.Close(); far.Close() })
	return quicken(near), far
}

func TestASocketCarriesMoreThanItsBuffersHoldAndThenEnds(t *testing.T) {
	near, far := socketPair(t)
	sent := make([]byte, 16<<20)
	rand.NewChaCha8([32]byte{}).Read(sent)
	go func() {
		near.Write(sent)
		near.Close()
	}()
	if got, err := io.ReadAll(far); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("%d of %d bytes, %v", len(got), len(sent), err)
	}
}

func TestASocketFailsAsNetHTTPExpects(t *testing.T) {
	near, far := socketPair(t)
	near.SetReadDeadline(time.Unix(1, 0))
	if _, err := near.Read(make([]byte, 1)); !os.IsTimeout(err) {
		t.Errorf("past its deadline: %v", err)
	}
	near.SetReadDeadline(time.Time{})
	far.(interface{ SetLinger(int) error }).SetLinger(0)
	far.Close()
	if n, err := near.Read(make([]byte, 1)); n != 0 || !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("after a reset: %d, %v", n, err)
	}
	if n, err := far.Write([]byte("x")); n != 0 || !errors.Is(err, net.ErrClosed) {
		t.Errorf("after closing: %d, %v", n, err)
	}
}
