package files

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/agentfleet/agentfleet/fleet"
)

// In a folder with more links than this they all sort as files, since each would have to be followed for every page.
const maxSortedLinks = 500

// The first byte of a sort key, and of a cursor.
const folderRank, fileRank = 'd', 'f'

// List returns a page of a folder. It reads all the names each time, keeps only the page's, and looks only at those files.
// So it holds nothing between pages, and a page does not shift when earlier names come and go.
func (r *Root) List(ctx context.Context, filter fleet.FileFilter, page fleet.PageRequest) (fleet.FileList, error) {
	list := fleet.FileList{Items: []fleet.File{}}
	after, err := readCursor(page.Cursor)
	if err != nil {
		return list, err
	}
	at, err := r.reach(filter.Path, false)
	if err != nil {
		return list, err
	}
	defer at.close()
	if !at.info.IsDir() {
		return list, explain(filter.Path, errNotFolder)
	}

	first := least[placed]{size: page.Size() + 1, compare: placed.compare}
	offer := func(rank byte, name string) {
		if p := place(rank, name); p.compare(after) > 0 {
			first.offer(p)
		}
	}
	var links []string
	match, linkCount := fold(filter.Match), 0
	err = at.folder().each(ctx, func(entry fs.DirEntry) {
		name := entry.Name()
		if match != "" && !strings.Contains(fold(name), match) {
			return
		}
		list.Total++
		isLink := entry.Type()&fs.ModeSymlink != 0
		if isLink {
			linkCount++
		}
		switch {
		case entry.IsDir():
			offer(folderRank, name)
		case isLink && linkCount <= maxSortedLinks:
			links = append(links, name)
		default:
			offer(fileRank, name)
		}
	})
	if err != nil {
		return list, explain(filter.Path, err)
	}
	for _, name := range links {
		rank := byte(fileRank)
		if linkCount <= maxSortedLinks {
			if f, _ := at.describe(name); f.Type == fleet.TypeFolder {
				rank = folderRank
			}
		}
		offer(rank, name)
	}

	names := first.sorted()
	if len(names) > page.Size() {
		names = names[:page.Size()]
		last := names[len(names)-1]
		list.Next = base64.RawURLEncoding.EncodeToString([]byte(last.key[:1] + last.name))
	}
	for _, p := range names {
		if f, listed := at.describe(p.name); listed {
			list.Items = append(list.Items, f)
		} else {
			list.Total--
		}
	}
	return list, nil
}

// describe looks at a name in the trail's folder. It is not listed if it has gone, or is a private folder.
func (t *trail) describe(name string) (f fleet.File, listed bool) {
	shown := fleet.EncodeFileName(name)
	info, err := t.folder().Lstat(name)
	if err != nil {
		return fleet.File{Name: shown, Type: fleet.TypeOther}, !errors.Is(err, fs.ErrNotExist)
	}
	f = describe(shown, info)
	isLink := info.Mode()&fs.ModeSymlink != 0
	if !isLink && !info.IsDir() {
		return f, true
	}
	target := t.branch()
	defer target.close()
	switch err := target.follow([]string{name}, false); {
	case !isLink:
		return f, !errors.Is(err, errPrivate)
	case err != nil:
		f.Type = fleet.TypeLink
	default:
		f = describe(shown, target.info)
	}
	f.Symlink = true
	return f, true
}

func readCursor(cursor string) (placed, error) {
	if cursor == "" {
		return placed{}, nil
	}
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || len(text) < 2 || text[0] != folderRank && text[0] != fileRank {
		return placed{}, fleet.Errorf(fleet.ErrInvalid, "the cursor is not one that this list gave; start again without it")
	}
	return place(text[0], string(text[1:])), nil
}

// placed is a name with its place in the natural order.
type placed struct{ key, name string }

func (p placed) compare(q placed) int {
	return cmp.Or(strings.Compare(p.key, q.key), strings.Compare(p.name, q.name))
}

// place writes each number after its length, so that keys compare as plain text.
func place(rank byte, name string) placed {
	key := append(make([]byte, 0, 96), rank)
	for rest := fold(name); rest != ""; {
		digits := 0
		for digits < len(rest) && '0' <= rest[digits] && rest[digits] <= '9' {
			digits++
		}
		if digits > 0 {
			number := strings.TrimLeft(rest[:digits], "0")
			key = append(append(key, '0', byte(len(number))), number...)
		} else {
			key = append(key, rest[0])
		}
		rest = rest[max(digits, 1):]
	}
	return placed{string(key), name}
}

// fold drops case and accents.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(text))
}

// least keeps the first few of any number of items.
type least[T any] struct {
	size    int
	compare func(a, b T) int
	items   []T
	full    bool // the first size items are sorted, and nothing after the last of them can count
}

func (l *least[T]) offer(item T) {
	if l.full && l.compare(item, l.items[l.size-1]) >= 0 {
		return
	}
	if l.items = append(l.items, item); len(l.items) == 2*l.size {
		l.items, l.full = l.sorted(), true
	}
}

func (l *least[T]) sorted() []T {
	slices.SortFunc(l.items, l.compare)
	return l.items[:min(len(l.items), l.size)]
}
