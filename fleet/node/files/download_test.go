//go:build unix

package files

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
)

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestAFileThatIsWrittenOverIsNotSentWhole(t *testing.T) {
	d := newDisk(t)
	old := strings.Repeat("o", 100_000)
	for name, c := range map[string]struct {
		becomes string
		whole   bool
	}{
		"rewritten": {strings.Repeat("n", len(old)), false},
		"longer":    {strings.Repeat("n", 2*len(old)), false},
		"shorter":   {old[1:], false},
		"appended":  {old + "more", true},
	} {
		d.add(name + "=" + old)
		check(os.Chtimes(filepath.Join(d.dir, name), time.Time{}, time.Unix(1, 0)))
		content, file, err := d.Open(name)
		check(err)
		var got []byte
		err = Send(writerFunc(func(p []byte) (int, error) {
			if got == nil {
				d.add(name + "=" + c.becomes)
			}
			got = append(got, p...)
			return len(p), nil
		}), content, file, fleet.FileRead{})
		content.Close()
		if (err == nil) != c.whole || (len(got) == len(old)) != c.whole || c.whole && string(got) != old {
			t.Errorf("%s: %d of %d bytes came, with %v", name, len(got), len(old), err)
		}
	}
}
