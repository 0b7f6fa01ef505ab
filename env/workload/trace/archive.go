package trace

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/internal/table"
)

var archivePath = regexp.MustCompile(`(?i)^(.*\.(?:tar\.gz|tgz|tar|zip))(?:[/\\](.*))?$`)

// inArchive splits a path such as planetlab.tar.gz/20110303 or logs.zip/march.csv.
func inArchive(path string) (archive, member string, ok bool) {
	m := archivePath.FindStringSubmatch(path)
	if m == nil || isFolder(m[1]) {
		return "", "", false
	}
	return m[1], strings.Trim(m[2], `/\`), true
}

// readPlanetLabArchive reads one day's folder from a tar archive: the first, if none is named.
func (b *builder) readPlanetLabArchive(archive, day string) error {
	data, err := table.ReadFile(archive, maxPlanetLabBytes)
	if errors.Is(err, table.ErrTooLarge) {
		return fmt.Errorf("%s: %w; unpack it, and name one trace", archive, errPlanetLabSize)
	} else if err != nil {
		return err
	}
	days := map[string]map[string][]byte{}
	for members := tar.NewReader(bytes.NewReader(data)); ; {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return fmt.Errorf("%s: the archive is truncated or damaged (%w)", archive, err)
		}
		folder, name := path.Base(path.Dir(header.Name)), path.Base(header.Name)
		if header.Typeflag != tar.TypeReg || isHidden(name) || header.Size > int64(len(data)) {
			continue
		}
		if days[folder] == nil {
			days[folder] = map[string][]byte{}
		}
		days[folder][name], _ = io.ReadAll(members) // Next reports a failure
	}
	names := slices.Sorted(maps.Keys(days))
	if day == "" && len(names) > 0 {
		if day = names[0]; len(names) > 1 {
			b.note(fmt.Sprintf("this is %s, the first of the archive's %d days; name another as %s", day, len(names), filepath.Join(archive, names[1])))
		}
	}
	if days[day] == nil {
		return fmt.Errorf("%s: %w", archive, suggest.Unknown("day", day, names))
	}
	if err := b.addPlanetLab(filepath.Join(archive, day), days[day]); err != nil {
		return fmt.Errorf("%w (only PlanetLab days are read from tar archives; unpack others)", err)
	}
	return nil
}
