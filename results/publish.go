package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// No system call replaces many files at once. So whole results first move to PublishingDir, in one
// rename, with a plan of what is left to do. A kill before that leaves the earlier results
// untouched. After it, the next command that opens the folder carries out the rest of the plan.
const (
	PublishingDir = ".joulegym-publishing"
	planFile      = ".plan.json"
)

// plan says how the results in PublishingDir take the place of earlier ones. Any of its steps may
// have been done already.
type plan struct {
	FormatVersion int      `json:"format_version"`
	Remove        []string `json:"remove"`
	Move          []string `json:"move"`
}

// newFiles lists what waits in the folder draft. A model's folder counts as one item.
func newFiles(draft string) (names []string, err error) {
	err = fs.WalkDir(os.DirFS(draft), ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() && !isModel(name) {
			return err
		}
		names = append(names, name)
		if e.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return names, err
}

func isModel(name string) bool { return path.Dir(name) == ModelsDir }

// sameModel reports whether the folder kept has every JSON file of the folder trained, unchanged.
// The other file of a training, its learning curve, has timings that always differ.
func sameModel(trained, kept string) bool {
	return fs.WalkDir(os.DirFS(trained), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".json" {
			return err
		}
		a, err1 := os.ReadFile(filepath.Join(trained, name))
		b, err2 := os.ReadFile(filepath.Join(kept, name))
		if !slices.Equal(a, b) {
			return fs.ErrExist
		}
		return errors.Join(err1, err2)
	}) == nil
}

// numbered returns a name for the first copy, and then the name with -2, -3 and so on.
func numbered(name string, n int) string {
	if n == 1 {
		return name
	}
	extension := path.Ext(name)
	return fmt.Sprint(strings.TrimSuffix(name, extension), "-", n, extension)
}

// chooseNames gives a number to each new file or model whose name is taken by something that must
// stay, and returns the names to publish.
func (f *Folder) chooseNames(own *ownership) (chosen []string, err error) {
	names, err := newFiles(f.draft)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		var target string
		var published bool
		for n, free := 1, false; !free; n++ {
			target = numbered(name, n)
			there := filepath.Join(f.dir, target)
			published = isModel(name) && exists(there) && sameModel(f.Path(name), there)
			free = published || !exists(there) || !isModel(name) && own.isResult(target)
		}
		if target != name {
			f.Notes = append(f.Notes, fmt.Sprintf("%s was there already and is kept, so the new one is %s", name, target))
			if err := os.Rename(f.Path(name), f.Path(target)); err != nil {
				return nil, err
			}
		}
		if !published {
			chosen = append(chosen, target)
		}
	}
	return chosen, nil
}

// commit writes the manifest and the plan, and then passes the point from which the new results count.
func (f *Folder) commit(m Manifest) error {
	own, err := f.checkEarlier()
	if err != nil {
		return err
	}
	names, err := f.chooseNames(own)
	if err != nil {
		return err
	}
	slices.Sort(names)
	m.FormatVersion, m.Notes = FormatVersion, slices.Concat(m.Notes, f.Notes)
	m.Files = slices.DeleteFunc(slices.Clone(names), isModel)
	if err := writeJSON(f.Path(ManifestFile), m); err != nil {
		return err
	}

	// The table of runs and the manifest go last, each straight over its predecessor, so neither is ever missing.
	names = slices.DeleteFunc(names, func(name string) bool { return name == RunsFile })
	p := plan{FormatVersion: FormatVersion, Move: append(names, RunsFile, ManifestFile)}
	p.Remove = listFiles(f.dir, func(name string) bool {
		if exists(f.Path(name)) || f.resumed && sweepLog.MatchString(name) {
			return false
		}
		return own.isResult(name) || own.isReport(name) || name == reportListFile || isDraft(name)
	})
	for _, name := range p.Move { // now, so that a file in the way of a folder stops nothing halfway
		if err := os.MkdirAll(filepath.Dir(filepath.Join(f.dir, name)), 0o777); err != nil {
			return err
		}
	}
	if err := writeJSON(f.Path(planFile), p); err != nil {
		return err
	}
	return os.Rename(f.draft, filepath.Join(f.dir, PublishingDir))
}

// publishingSteps returns what is left of the plan in a folder, in order.
func publishingSteps(dir string) (steps []func() error, err error) {
	from := filepath.Join(dir, PublishingDir)
	data, err := os.ReadFile(filepath.Join(from, planFile))
	cleanUp := func() error { return os.RemoveAll(from) }
	if errors.Is(err, fs.ErrNotExist) {
		return []func() error{cleanUp}, nil
	} else if err != nil {
		return nil, err
	}
	var p plan
	if err := errors.Join(json.Unmarshal(data, &p), checkVersion(from, p.FormatVersion)); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(slices.Concat(p.Remove, p.Move), func(name string) bool { return !filepath.IsLocal(name) }) {
		return nil, errors.New("its plan names a file outside the folder")
	}
	for _, name := range p.Remove {
		if exists(filepath.Join(dir, name)) {
			steps = append(steps, func() error { return os.Remove(filepath.Join(dir, name)) })
		}
	}
	for _, name := range p.Move {
		if exists(filepath.Join(from, name)) {
			steps = append(steps, func() error { return os.Rename(filepath.Join(from, name), filepath.Join(dir, name)) })
		}
	}
	return append(steps, func() error { removeEmptyFolders(dir, p.Remove); return nil }, cleanUp), nil
}

// removeEmptyFolders removes the folders in dir that held the named files, if they hold nothing now.
func removeEmptyFolders(dir string, names []string) {
	folders := map[string]bool{}
	for _, name := range names {
		folders[path.Dir(name)] = true
	}
	delete(folders, ".")
	for folder := range folders {
		if info, err := os.Lstat(filepath.Join(dir, folder)); err == nil && info.IsDir() {
			_ = os.Remove(filepath.Join(dir, folder)) // it fails unless the folder is empty
		}
	}
}

// publishCommitted carries out the plan in a folder, if there is one. The caller holds the lock.
func publishCommitted(dir string) error {
	steps, err := publishingSteps(dir)
	for i := 0; i < len(steps) && err == nil; i++ {
		err = steps[i]()
	}
	if err != nil {
		return fmt.Errorf("new results are safe in %s, but cannot be put in place: %w", filepath.Join(dir, PublishingDir), err)
	}
	return nil
}

// recoverFolder completes the publishing that a kill cut short, so that a reader meets no mixture.
func recoverFolder(dir string) error {
	if !exists(filepath.Join(dir, PublishingDir)) {
		return nil
	}
	lock, err := lockFolder(dir)
	if err != nil {
		return fmt.Errorf("new results have yet to be put in place: %w", err)
	}
	defer lock.release()
	return publishCommitted(dir)
}
