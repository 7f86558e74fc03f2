package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Guarding returns a Git for the files below top, which an agent can edit, whose filters run in the
// checkout of home instead. A script that a filter names, or a module that it imports, is then the owner's copy.
func (g Git) Guarding(top string, home Git) Git {
	var once sync.Once
	var settings []string
	var err error
	g.filters = func(ctx context.Context) ([]string, error) {
		once.Do(func() { settings, err = movedFilters(context.WithoutCancel(ctx), top, home) })
		return settings, err
	}
	return g
}

func movedFilters(ctx context.Context, top string, home Git) (settings []string, err error) {
	items, err := home.Items(ctx, "config", "-z", "--get-regexp", `^filter\..*\.(clean|smudge|process)$`)
	if err != nil && !Exited(err, 1) {
		return nil, err
	}
	commands := map[string]string{}
	for _, item := range items {
		key, command, _ := strings.Cut(item, "\n")
		commands[key] = command // the last one counts
	}
	for key, command := range commands {
		process := strings.HasSuffix(key, ".process")
		// An installed program that is told a file's name may look for that file, as Git LFS does.
		if command == "" || (process || strings.Contains(command, "%f")) && !namesFile(command, home.Dir) && !namesFile(command, top) {
			continue
		}
		leave := "cd " + quote(home.Dir) + " || exit; unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE; "
		if !process { // git expands % in the others
			leave = strings.ReplaceAll(leave, "%", "%%")
			command = strings.NewReplacer("%%", "%%", "%f", strings.ReplaceAll(quote(top+"/"), "%", "%%")+"%f").Replace(command)
		}
		settings = append(settings, key+"="+leave+command)
	}
	return settings, nil
}

// namesFile reports whether a word of a shell command is the path of a file below dir.
func namesFile(command, dir string) bool {
	words := strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\n'\"`=;&|<>(){}", r) })
	return slices.ContainsFunc(words, func(word string) bool {
		info, err := os.Stat(filepath.Join(dir, word))
		return err == nil && !info.IsDir() && strings.ContainsAny(word, "./")
	})
}

// quote makes a path one word for sh, with which git runs filters on every system.
func quote(path string) string {
	return "'" + strings.ReplaceAll(filepath.ToSlash(path), "'", `'\''`) + "'"
}
