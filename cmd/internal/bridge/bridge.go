// Package bridge serves environments to the Python package, which runs it as a child process. A
// library loaded into Python would be simpler, but Go's runtime does not survive a fork.
//
// A policy that is written in Python is served by the same conversation, in which Python may be the child.
//
// The two take turns to send a line of JSON over the child's standard input and output. Observations,
// actions and all else that changes at every step lie in shared memory, so that the line of an ordinary
// step is empty in both directions, and an environment in a tight loop needs none: see mailbox.
// Any error ends the process, with its message on standard error.
package bridge

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
)

// Protocol is the version of the conversation and of the shared arrays.
const Protocol = 4

// ErrGone is the error for a client that has left.
var ErrGone = errors.New("the Python process has gone")

// Conn is the conversation with Python.
type Conn struct {
	in   *bufio.Reader
	out  io.Writer
	file int // behind in, or noFile
}

// Greet opens the conversation. The client checks the version that it is told.
func Greet(in io.Reader, out io.Writer) (*Conn, error) {
	c := &Conn{bufio.NewReader(in), out, noFile}
	if f, ok := in.(*os.File); ok {
		c.file = int(f.Fd())
	}
	return c, c.send(map[string]int{"protocol": Protocol})
}

// send writes a message, or an empty line for nil.
func (c *Conn) send(message any) error {
	if message == nil {
		_, err := io.WriteString(c.out, "\n")
		return err
	}
	return json.NewEncoder(c.out).Encode(message)
}

// linger waits a little for a line, and reports whether ready returned true first.
func (c *Conn) linger(ready func() bool) bool { return c.in.Buffered() == 0 && linger(ready, c.file) }

// receive lingers, and reads.
func (c *Conn) receive(message any) error {
	c.linger(nil)
	return c.read(message)
}

// read reads a line into message, which an empty one leaves as it is.
func (c *Conn) read(message any) error {
	line, err := c.in.ReadBytes('\n')
	switch {
	case errors.Is(err, io.EOF):
		return ErrGone
	case err != nil || len(line) == 1:
		return err
	}
	if err := json.Unmarshal(line, message); err != nil {
		return fmt.Errorf("bad request: %w", err)
	}
	return nil
}
