// Package bridge serves environments to the Python package, which runs it as a child process. A
// library loaded into Python would be simpler, but Go's runtime does not survive a fork.
//
// A policy that is written in Python is served by the same conversation, in which Python may be the child.
//
// The two take turns to send a line of JSON over the child's standard input and output. Observations,
// actions and all else that changes at every step lie in shared memory, so that the line of an ordinary
// step is empty in both directions. Any error ends the process, with its message on standard error.
package bridge

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// Protocol is the version of the conversation and of the shared arrays.
const Protocol = 2

// ErrGone is the error for a client that has left.
var ErrGone = errors.New("the Python process has gone")

// Conn is the conversation with Python.
type Conn struct {
	in  *bufio.Reader
	out io.Writer
}

// Greet opens the conversation. The client checks the version that it is told.
func Greet(in io.Reader, out io.Writer) (*Conn, error) {
	c := &Conn{bufio.NewReader(lingering(in)), out}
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

// receive reads a line into message, which an empty one leaves as it is.
func (c *Conn) receive(message any) error {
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
