//go:build !linux

package serve

import "net"

func quicken(c net.Conn) net.Conn { return c }
