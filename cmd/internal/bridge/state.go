package bridge

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/edsrzf/mmap-go"
	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/state"
)

// rowType describes a table's rows as NumPy does a structured type.
type rowType struct {
	Table   string   `json:"table"`
	Names   []string `json:"names"`
	Formats []string `json:"formats"`
	Offsets []int    `json:"offsets"`
	Size    int      `json:"itemsize"`
}

var stateTables = [...]rowType{typeOf[state.Host]("hosts"), typeOf[state.VM]("vms"), typeOf[state.Job]("queue"),
	typeOf[state.Job]("job"), typeOf[state.Site]("sites")}

// gpuColumns are what each table has besides, in a grid with GPUs.
var gpuColumns = [len(stateTables)]rowType{typeOf[state.HostGPUs](""), typeOf[state.VMGPUs](""), typeOf[state.JobGPUs](""),
	typeOf[state.JobGPUs](""), typeOf[state.SiteGPUs]("")}

// followedBy returns the type of a row that has another right after it.
func (t rowType) followedBy(more rowType) rowType {
	t.Names, t.Formats, t.Offsets = slices.Concat(t.Names, more.Names), slices.Concat(t.Formats, more.Formats), slices.Clone(t.Offsets)
	for _, offset := range more.Offsets {
		t.Offsets = append(t.Offsets, t.Size+offset)
	}
	t.Size += more.Size
	return t
}

func typeOf[Row any](table string) rowType {
	t := rowType{Table: table, Size: int(reflect.TypeFor[Row]().Size())}
	for _, f := range reflect.VisibleFields(reflect.TypeFor[Row]()) {
		format := f.Type.String()
		if f.Type == reflect.TypeFor[state.Name]() {
			format = fmt.Sprint("U", f.Type.Len())
		} else if f.Type.Kind() == reflect.Array {
			format = fmt.Sprintf("(%d,)%v", f.Type.Len(), f.Type.Elem())
		}
		t.Names, t.Formats, t.Offsets = append(t.Names, f.Tag.Get("column")), append(t.Formats, format), append(t.Offsets, int(f.Offset))
	}
	return t
}

// stateWriter puts states in shared memory: each table's length in bytes, and then each one's rows.
type stateWriter struct {
	memory     mmap.MMap
	size       int // of the last state
	hosts      []state.Host
	vms        []state.VM
	queue, job []state.Job
	sites      []state.Site

	withGPUs bool // Python has been told of rows that have those columns
	gpus     gpuRows
}

// write is put, but gives Python a larger memory if the state has outgrown it or has other columns. It leaves the last reply to its caller.
func (s *stateWriter) write(c *Conn, o *env.Observation, w *copyView, wanted uint) (err error) {
	for err == nil && !s.put(o, w, wanted) {
		_ = s.memory.Unmap() // there is none at first
		tables := stateTables
		s.withGPUs = o.Sites().HasGPUs()
		for i := 0; i < len(tables) && s.withGPUs; i++ {
			tables[i] = tables[i].followedBy(gpuColumns[i])
		}
		s.memory, err = c.shareMemory(2*s.size, func(path string) any { return map[string]any{"path": path, "tables": tables} })
	}
	return err
}

// put writes the tables that have a bit in wanted, in the order of stateTables, and reports whether they had room.
func (s *stateWriter) put(o *env.Observation, w *copyView, wanted uint) bool {
	fills := [len(stateTables)]func() []byte{
		func() []byte { s.hosts = state.Hosts(s.hosts[:0], o); return bytesOf(s.hosts) },
		func() []byte { s.vms = state.VMs(s.vms[:0], o, w.actionsOfVMs(o)); return bytesOf(s.vms) },
		func() []byte { s.queue = state.Queue(s.queue[:0], o); return bytesOf(s.queue) },
		func() []byte { s.job = state.Current(s.job[:0], o); return bytesOf(s.job) },
		func() []byte { s.sites = state.Sites(s.sites[:0], o); return bytesOf(s.sites) },
	}
	const header = 8 * len(stateTables)
	var tables [len(stateTables)][]byte
	s.size = header
	withGPUs := o.Sites().HasGPUs()
	for i, fill := range fills {
		if wanted&(1<<i) != 0 {
			tables[i] = fill()
			if withGPUs {
				tables[i] = s.gpus.widen(i, tables[i], o)
			}
			s.size += len(tables[i])
		}
	}
	if s.size > len(s.memory) || withGPUs != s.withGPUs {
		return false
	}
	rest := s.memory[header:]
	for i, table := range tables {
		binary.NativeEndian.PutUint64(s.memory[8*i:], uint64(len(table)))
		rest = rest[copy(rest, table):]
	}
	return true
}

// gpuRows keeps the memory for the columns of GPUs.
type gpuRows struct {
	hosts   []state.HostGPUs
	vms     []state.VMGPUs
	jobs    []state.JobGPUs
	sites   []state.SiteGPUs
	widened [len(stateTables)][]byte
}

// widen returns the rows of one of stateTables, each followed by its gpuColumns.
func (g *gpuRows) widen(table int, rows []byte, o *env.Observation) []byte {
	more := [len(stateTables)]func() []byte{
		func() []byte { g.hosts = state.HostsGPUs(g.hosts[:0], o); return bytesOf(g.hosts) },
		func() []byte { g.vms = state.VMsGPUs(g.vms[:0], o); return bytesOf(g.vms) },
		func() []byte { g.jobs = state.QueueGPUs(g.jobs[:0], o); return bytesOf(g.jobs) },
		func() []byte { g.jobs = state.CurrentGPUs(g.jobs[:0], o); return bytesOf(g.jobs) },
		func() []byte { g.sites = state.SitesGPUs(g.sites[:0], o); return bytesOf(g.sites) },
	}[table]()
	widened, size := g.widened[table][:0], gpuColumns[table].Size
	for row := range slices.Chunk(rows, stateTables[table].Size) {
		widened, more = append(append(widened, row...), more[:size]...), more[size:]
	}
	g.widened[table] = widened
	return widened
}

func bytesOf[Row any](rows []Row) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(rows))), len(rows)*int(unsafe.Sizeof(rows[0])))
}

// actionsOfVMs returns the action that moves each VM that a migrate decision shows, or nil at any other.
func (w *copyView) actionsOfVMs(o *env.Observation) map[grid.VMID]int {
	if o.Kind() != env.Migrate {
		return nil
	}
	actions := map[grid.VMID]int{}
	for a, c := range w.listed {
		actions[o.Movable(c).ID()] = a
	}
	return actions
}
