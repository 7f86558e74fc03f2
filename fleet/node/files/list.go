package files

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"io/fs"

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

	spell := new(speller)
	first := least[placed]{size: page.Size() + 1, compare: placed.compare}
	offer := func(rank byte, name string) {
		if p := spell.place(rank, name); p.compare(after) > 0 && first.wants(p) {
			first.add(placed{bytes.Clone(p.key), name})
		}
	}
	var links []string
	match, linkCount := bytes.Clone(spell.fold(filter.Match)), 0
	err = at.folder().each(ctx, func(entry fs.DirEntry) {
		name := entry.Name()
		if len(match) > 0 && !bytes.Contains(spell.fold(name), match) {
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
		list.Next = base64.RawURLEncoding.EncodeToString(append([]byte{last.key[0]}, last.name...))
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
		return placed{}, fleet.BadCursor()
	}
	return new(speller).place(text[0], string(text[1:])), nil
}
