package bridge

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/joulegym/joulegym/policies"
)

// pythonVariable names the interpreter of python:module:factory.
const pythonVariable = "JOULEGYM_PYTHON"

// Workers are the Python processes behind python:module:factory. One is started whenever a run finds none free.
// The zero value is ready.
type Workers struct {
	mutex   sync.Mutex
	free    []*worker
	stop    map[*worker]func()
	answers sync.Map // for each source, what gives its description
}

// Entry returns the registry's entry for such policies, whose features come from that registry.
func (p *Workers) Entry(registry *policies.Registry) policies.Entry {
	return policies.DefineLoader("python", "python:module:factory is a policy that is written in Python",
		func(text, folder string, trainSeed *int64) (policies.Maker, error) {
			from := source{text, folder, trainSeed}
			key := fmt.Sprint(text, "\x00", folder, "\x00", trainSeed != nil, *cmp.Or(trainSeed, new(int64)))
			describe, _ := p.answers.LoadOrStore(key, sync.OnceValues(func() (*description, error) { return p.describe(from) }))
			d, err := describe.(func() (*description, error))()
			if err != nil {
				return nil, fmt.Errorf("policy %q: %w", "python:"+text, err)
			}
			return newFunction(*d, from, p, registry)
		})
}

func (p *Workers) describe(from source) (*description, error) {
	w, err := p.lend()
	if err != nil {
		return nil, err
	}
	defer p.takeBack(w)
	a, err := w.call(map[string]source{"make": from})
	return a.Policy, err
}

func (p *Workers) lend() (*worker, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if last := len(p.free) - 1; last >= 0 {
		w := p.free[last]
		p.free = p.free[:last]
		return w, nil
	}
	w, stop, err := startWorker()
	if err != nil {
		// Not wrapped: a sweep takes an error of the system's for a full disk.
		return nil, fmt.Errorf("cannot start Python (%s): set %s to an interpreter that has this version of joulegym", err.Error(), pythonVariable)
	}
	if p.stop == nil {
		p.stop = map[*worker]func(){}
	}
	p.stop[w] = stop
	return w, nil
}

func (p *Workers) takeBack(w *worker) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if w.broken {
		p.stop[w]()
		delete(p.stop, w)
	} else {
		p.free = append(p.free, w)
	}
}

// Close ends the workers that no run has. Any other ends with this process.
func (p *Workers) Close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, w := range p.free {
		p.stop[w]()
	}
	p.free = nil
}

func startWorker() (w *worker, stop func(), err error) {
	python, err := findPython()
	if err != nil {
		return nil, nil, err
	}
	command := exec.Command(python, "-m", "joulegym._worker")
	// There is a worker for each core already, unless the user's own setting comes after this one.
	command.Env, command.Stderr = append([]string{"OMP_NUM_THREADS=1"}, os.Environ()...), os.Stderr
	to, err1 := command.StdinPipe()
	from, err2 := command.StdoutPipe()
	if err := cmp.Or(err1, err2, command.Start()); err != nil {
		return nil, nil, err
	}
	stop = func() {
		_ = to.Close() // which ends it
		_, _ = io.Copy(io.Discard, from)
		_ = command.Wait() // it has said on standard error what went wrong
	}
	conn, err := Greet(from, to)
	if err != nil || conn.receive(&struct{}{}) != nil {
		stop()
		return nil, nil, errors.New(python + " ended at once")
	}
	return &worker{Conn: conn}, stop, nil
}

// findPython returns the interpreter that the user names, or the one beside this program, as in a virtual
// environment, or that on the PATH. It leaves its choice in the environment, for the jobs of a batch system.
func findPython() (string, error) {
	self, _ := os.Executable() // without it, the PATH is left
	names := []string{filepath.Join(filepath.Dir(self), "python"), "python3", "python"}
	if named := os.Getenv(pythonVariable); named != "" {
		names = []string{named}
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, os.Setenv(pythonVariable, path)
		}
	}
	return "", fmt.Errorf("there is no %s", names[len(names)-1])
}
