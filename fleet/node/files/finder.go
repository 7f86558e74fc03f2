package files

import (
	"cmp"
	"context"
	"math"
	"path"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/agentfleet/agentfleet/fleet"
)

const (
	defaultMatches = 20
	maxIndexes     = 4
	// A small root is read afresh for each search. The index of a larger one serves for indexLife times
	// as long as it took to make, so that it is not read again for each letter that is typed.
	smallIndex  = 2000
	indexLife   = 50
	maxIndexAge = 30 * time.Second
)

// Finder searches roots by name, and keeps their indexes for a short while. Its zero value is ready.
type Finder struct {
	mu      sync.Mutex
	indexes map[string]func() *index // by the root's path

	unkept sync.Mutex // with no room for another index, one root at a time is read
}

// Tracked returns the files in a root that are committed though a pattern ignores them.
type Tracked func(context.Context) []string

// Find returns the paths that best match a search.
func (f *Finder) Find(ctx context.Context, r *Root, search fleet.FileSearch, tracked Tracked) fleet.FileMatches {
	all := f.index(ctx, r, tracked)
	query := strings.TrimPrefix(fleet.DecodeFileName(search.Query), "./")
	words := strings.Fields(string(new(speller).fold(query)))
	best := least[scored]{size: min(cmp.Or(max(search.Limit, 0), defaultMatches), fleet.MaxFileMatches), compare: scored.compare}
	offer := func(s scored) {
		if (search.Type == "" || s.isFolder == (search.Type == fleet.TypeFolder)) && best.wants(s) {
			best.add(s)
		}
	}
	// A path that is given whole comes first, even if it is ignored or new, or else Enter would turn .env into .env.example.
	if query == path.Clean(query) && query != "." {
		if file, err := r.Stat(fleet.EncodeFileName(query)); err == nil && file.Type != fleet.TypeOther {
			offer(scored{&indexed{path: query, isFolder: file.Type == fleet.TypeFolder}, math.MaxInt32})
		}
	}
	for i := range all.entries {
		entry := &all.entries[i]
		if points, ok := score(entry.folded, words); ok && entry.path != query {
			offer(scored{entry, points})
		}
	}
	matches := fleet.FileMatches{Items: []fleet.FileMatch{}, Truncated: all.truncated}
	for _, s := range best.sorted() {
		match := fleet.FileMatch{Path: fleet.EncodeFileName(s.path), Type: fleet.TypeFile}
		if s.isFolder {
			match.Type = fleet.TypeFolder
		}
		matches.Items = append(matches.Items, match)
	}
	return matches
}

func (f *Finder) index(ctx context.Context, r *Root, tracked Tracked) *index {
	f.mu.Lock()
	key := r.top.path
	get := f.indexes[key]
	if get != nil {
		f.mu.Unlock()
		return get()
	}
	if len(f.indexes) >= maxIndexes {
		f.mu.Unlock()
		f.unkept.Lock()
		defer f.unkept.Unlock()
		return r.scan(ctx, tracked)
	}
	var made *index
	done := make(chan struct{})
	if f.indexes == nil {
		f.indexes = map[string]func() *index{}
	}
	f.indexes[key] = func() *index { <-done; return made }
	f.mu.Unlock()

	began := time.Now()
	made = r.scan(context.WithoutCancel(ctx), tracked) // the next letter ends this request, and needs the same index
	close(done)
	if len(made.entries) < smallIndex {
		f.drop(key)
	} else {
		time.AfterFunc(min(indexLife*time.Since(began), maxIndexAge), func() { f.drop(key) })
	}
	return made
}

// Forget drops the index of a root whose files have changed.
func (f *Finder) Forget(r *Root) { f.drop(r.top.path) }

func (f *Finder) drop(key string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.indexes, key)
}

type scored struct {
	*indexed
	points int
}

func (s scored) compare(t scored) int {
	if s.points != t.points {
		return cmp.Compare(t.points, s.points)
	}
	return cmp.Or(strings.Compare(s.folded, t.folded), strings.Compare(s.path, t.path))
}

// score says how well a path matches all the words. Of equal matches, the shallower and then the shorter is better.
func score(path string, words []string) (points int, ok bool) {
	name := strings.LastIndexByte(path, '/') + 1
	for _, word := range words {
		p, ok := scoreWord(path, name, word)
		if !ok {
			return 0, false
		}
		points += p
	}
	if len(words) > 0 {
		points -= len(path) / 4
	}
	return points - 8*strings.Count(path, "/"), true
}

// scoreWord prefers the word whole to its letters scattered, and in the file's own name, which starts at name, to in its folders.
func scoreWord(path string, name int, word string) (int, bool) {
	spread, ok := scatter(path, word)
	if !ok {
		return 0, false
	}
	at := strings.LastIndex(path, word)
	if strings.HasPrefix(path[name:], word) {
		at = name
	}
	if at < 0 {
		if inName, ok := scatter(path[name:], word); ok {
			return 400 - inName, true
		}
		return 200 - spread, true
	}
	points, end := 400, at+len(word)
	if end >= name {
		points += 200
	}
	if at == 0 || path[at-1] == '/' {
		points += 200
	} else if isBreak(path[at-1]) {
		points += 100
	}
	if end == len(path) {
		points += 150
	} else if path[end] == '.' {
		points += 100
	}
	return points, true
}

// scatter finds a word's letters in order, from the end, and returns a cost for the gaps. One that ends at the start of a word costs little.
func scatter(text, word string) (cost int, ok bool) {
	gap := false
	for end := len(text); word != ""; {
		_, size := utf8.DecodeLastRuneInString(word)
		at := strings.LastIndex(text[:end], word[len(word)-size:])
		if at < 0 {
			return 0, false
		}
		if gap && at+size < end {
			if cost += 5; !isBreak(text[end-1]) {
				cost += 20
			}
		}
		word, end, gap = word[:len(word)-size], at, true
	}
	return cost, true
}

func isBreak(c byte) bool { return strings.IndexByte("/._- ", c) >= 0 }
