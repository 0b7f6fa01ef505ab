package bridge

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"unsafe"

	"github.com/edsrzf/mmap-go"
	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/state"
	"github.com/joulegym/joulegym/results"
)

// The limits on one vector environment.
const (
	MaxCopies      = 1 << 16
	MaxSharedBytes = 2 << 30 // bytes
)

const mostPagedActions = 4096 // whose pages take 4 MiB

// sharedArrays are shared with Python, each with a row for every copy of the environment.
type sharedArrays struct {
	layout layout
	memory mmap.MMap
	size   int
	pages  int // of a single environment, or 0

	mailbox      *mailbox
	actions      []int64   // Python's to write; the rest are ours
	observations []float32 // a matrix for each copy or, for a single environment, the pages of its hostCache
	page         []int64   // which of those is on show
	masks        []bool
	rewards      []float64
	terminated   []bool
	truncated    []bool
	times        []float64
	steps        []int64
	sites        []int64
	invalid      []int64
	advice       []int64
	exact        []bool
	kinds        []int64 // the place of the open decision among the role's
	costs        []float64
	siteReturns  []float64
}

// layout tells Python where the arrays are, and what they mean.
type layout struct {
	Path     string   `json:"path"`
	Arrays   []array  `json:"arrays"`
	Features []string `json:"features"`
	Bounds   bounds   `json:"bounds"`
	Costs    []string `json:"costs"`
	Sites    []string `json:"sites"`
	Windows  int      `json:"windows"`
	Floats   []string `json:"floats"` // the columns of a summary, in whose JSON 1.0 is written as 1
}

type array struct {
	Name   string `json:"name"`
	Type   string `json:"dtype"`
	Shape  []int  `json:"shape"`
	Offset int    `json:"offset"`
}

// share makes the arrays, and returns when Python has mapped them too. Single says that Python
// reads one environment, from whichever page is on show.
func (c *Conn) share(v *view, config *env.Config, copies, windows int, single bool) (*sharedArrays, error) {
	if copies < 1 || copies > MaxCopies {
		return nil, fmt.Errorf("num_envs is %d: give a number from 1 to the limit of %d", copies, MaxCopies)
	}
	s := &sharedArrays{layout: layout{Features: v.columns, Bounds: v.bounds, Costs: state.CostNames[:], Windows: windows, Floats: floatColumns()}}
	if single && v.actions <= mostPagedActions {
		s.pages = cachedSizes(v, 1)
	}
	for _, site := range config.Grid.Sites {
		s.layout.Sites = append(s.layout.Sites, site.Name)
	}
	if s.arrange(v, copies); s.size > MaxSharedBytes {
		return nil, fmt.Errorf("%d copies with %d actions each need %d MiB of observations, past the limit of %d",
			copies, v.actions, s.size>>20, MaxSharedBytes>>20)
	}
	var err error
	s.memory, err = c.shareMemory(s.size, func(path string) any {
		s.layout.Path = path
		return map[string]layout{"arrays": s.layout}
	})
	s.arrange(v, copies)
	return s, err
}

// shareMemory sends the message that tells Python of new memory, and returns when Python has mapped it. The file
// behind it is gone by then, so that nothing is left however either process ends.
func (c *Conn) shareMemory(size int, message func(path string) any) (memory mmap.MMap, err error) {
	file, err := os.CreateTemp("", "joulegym-*.bridge")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.Remove(file.Name()) }() // Windows keeps a file that is mapped
	// Written out, since a full disk would show as a crash when a page of a sparse file is first touched.
	if _, err = file.Write(make([]byte, size)); err == nil {
		memory, err = mmap.Map(file, mmap.RDWR, 0)
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	if err := c.send(message(file.Name())); err != nil {
		return nil, err
	}
	return memory, c.receive(&struct{}{})
}

func floatColumns() (names []string) {
	for _, f := range reflect.VisibleFields(reflect.TypeFor[results.Run]()) {
		if f.Type == reflect.TypeFor[float64]() || f.Type == reflect.TypeFor[*float64]() {
			names = append(names, f.Tag.Get("parquet"))
		}
	}
	return names
}

// arrange lays the arrays out, and puts them over the memory if there is any yet.
func (s *sharedArrays) arrange(v *view, copies int) {
	s.size, s.layout.Arrays = 0, nil
	s.mailbox = (*mailbox)(unsafe.Pointer(unsafe.SliceData(carve[int64](s, "mailbox", int(unsafe.Sizeof(mailbox{})/8)))))
	s.actions = carve[int64](s, "action", copies)
	s.observations = carve[float32](s, "observation", max(copies, s.pages), v.actions, len(v.columns))
	s.masks = carve[bool](s, "action_mask", copies, v.actions)
	s.page = carve[int64](s, "page", 1)
	s.rewards = carve[float64](s, "reward", copies)
	s.terminated = carve[bool](s, "terminated", copies)
	s.truncated = carve[bool](s, "truncated", copies)
	s.times = carve[float64](s, "time_s", copies)
	s.steps = carve[int64](s, "step", copies)
	s.sites = carve[int64](s, "site", copies)
	s.invalid = carve[int64](s, "invalid_actions", copies)
	s.advice = carve[int64](s, "teacher_action", copies)
	s.exact = carve[bool](s, "teacher_exact", copies)
	s.kinds = carve[int64](s, "decision", copies)
	s.costs = carve[float64](s, "costs", copies, len(state.CostNames))
	s.siteReturns = carve[float64](s, "site_return", copies, len(s.layout.Sites))
}

// carve adds an array. Go and NumPy happen to name these types alike. Each begins a cache line, but single values
// share theirs, since every line that changes must cross to Python's core.
func carve[T bool | int64 | float32 | float64](s *sharedArrays, name string, shape ...int) []T {
	var zero T
	n, alignment := 1, 64
	for _, length := range shape {
		n *= length
	}
	if n == 1 {
		alignment = 8
	}
	offset := (s.size + alignment - 1) / alignment * alignment
	s.layout.Arrays = append(s.layout.Arrays, array{name, fmt.Sprintf("%T", zero), shape, offset})
	s.size = offset + n*int(unsafe.Sizeof(zero))
	if s.memory == nil {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&s.memory[offset])), n)
}

// setResult writes the result of a copy's step.
func (s *sharedArrays) setResult(i int, r env.Result) {
	s.rewards[i] = r.Reward
	update(&s.terminated[i], r.Terminated)
	update(&s.truncated[i], r.Truncated)
}

// update writes a value that seldom changes. A write would take its cache line from the other cores.
func update[T comparable](at *T, value T) {
	if *at != value {
		*at = value
	}
}

// matrix returns the observation of a copy, or a page.
func (s *sharedArrays) matrix(i int) []float32 {
	size := len(s.observations) / max(len(s.actions), s.pages)
	return s.observations[i*size:][:size]
}

// row returns one copy's part of an array.
func row[T any](s *sharedArrays, of []T, i int) []T {
	width := len(of) / len(s.actions)
	return of[i*width:][:width]
}
