package server

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/openapi"
	"github.com/agentfleet/agentfleet/openapi/server/internal/param"
)

const pathDoc = "From the top of the root, with / between names."

func (s *server) addFileRoutes() {
	s.addFileRoutesOf(fleet.RootPlacement, "", "a placement")
	s.addFileRoutesOf(fleet.RootWorktree, "InWorktree", "a worktree")
	s.addFileRoutesOf(fleet.RootExtra, "InRoot", "one of a Node's extra roots")
}

func (s *server) addFileRoutesOf(kind fleet.RootKind, suffix, noun string) {
	h, g, files := s.host, group{s, "Files"}, "/api/"+string(kind)+"/{id}/files"
	add(g, "GET "+files, "files"+suffix, "List a folder of "+noun+": folders first, then in natural order",
		func(ctx context.Context, in *struct {
			param.Resource
			Path  string `query:"path" doc:"From the top of the root, with / between names. The top itself if absent."`
			Match string `query:"match" doc:"Only names that contain this, in any case."`
			param.Page
		}) (fleet.FileList, error) {
			return h.Files(ctx, fleet.FileRoot{Kind: kind, ID: in.ID}, fleet.FileFilter{Path: in.Path, Match: in.Match}, fleet.PageRequest(in.Page))
		})
	add(g, "GET "+files+"/info", "file"+suffix, "Describe a file or folder of "+noun,
		func(ctx context.Context, in *struct {
			param.Resource
			Path string `query:"path" doc:"From the top of the root, with / between names."`
		}) (fleet.File, error) {
			return h.File(ctx, fleet.FileRoot{Kind: kind, ID: in.ID}, in.Path)
		})
	add(g, "GET "+files+"/find", "findFiles"+suffix, "Find files and folders of "+noun+" by a few letters, but not those that git ignores",
		func(ctx context.Context, in *struct {
			param.Resource
			Query string         `query:"q" doc:"The letters of each word must come in the path, in order."`
			Type  fleet.FileType `query:"type" enum:"file,folder" doc:"Both if absent."`
			Limit int            `query:"limit" minimum:"1" maximum:"100" default:"20"`
		}) (fleet.FileMatches, error) {
			return h.FindFiles(ctx, fleet.FileRoot{Kind: kind, ID: in.ID}, fleet.FileSearch{Query: in.Query, Type: in.Type, Limit: in.Limit})
		})

	raw := func(method, id, summary, flag, flagDoc string, serve func(http.ResponseWriter, *http.Request, fleet.FileRoot) error) *huma.Operation {
		op := g.operation(method+" "+files+"/raw", id+suffix, summary)
		op.Parameters = []*huma.Param{
			{Name: "id", In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}},
			{Name: "path", In: "query", Required: true, Description: pathDoc, Schema: &huma.Schema{Type: huma.TypeString}},
			{Name: flag, In: "query", Description: flagDoc, Schema: &huma.Schema{Type: huma.TypeBoolean}},
		}
		s.mux.HandleFunc(method+" "+op.Path, func(w http.ResponseWriter, r *http.Request) {
			if err := serve(w, r, fleet.FileRoot{Kind: kind, ID: r.PathValue("id")}); err != nil {
				s.failure(r.Context(), op.OperationID, err).Write(w)
			}
		})
		return &op.Operation
	}
	read := raw(http.MethodGet, "readFile", "Download a file of "+noun+", or one Range of it", "download", "Have a browser save it, whatever it is.", s.readFile)
	read.Responses["200"], read.Responses["206"] = bytesResponse("OK"), bytesResponse("The range")
	s.api.OpenAPI().AddOperation(read)

	write := raw(http.MethodPut, "writeFile", "Upload a file to "+noun, "overwrite", "Without it, an existing file is a 409.", s.writeFile)
	write.RequestBody = bytesBody()
	write.Responses["201"] = &huma.Response{
		Description: "Created", Content: map[string]*huma.MediaType{"application/json": {Schema: schemaOf[fleet.File](s.api.OpenAPI())}},
	}
	s.api.OpenAPI().AddOperation(write)
}

// fileQuery reads the parameters of a raw route.
func fileQuery(r *http.Request, flag string) (path string, set bool, err error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if path = query.Get("path"); err != nil || path == "" {
		return "", false, fleet.Errorf(fleet.ErrInvalid, `the parameter "path" must name a file, and be percent-encoded`)
	}
	if query.Has(flag) {
		if set, err = strconv.ParseBool(query.Get(flag)); err != nil {
			return "", false, fleet.Errorf(fleet.ErrInvalid, "the parameter %q must be true or false", flag)
		}
	}
	return path, set, nil
}

func (s *server) readFile(w http.ResponseWriter, r *http.Request, root fleet.FileRoot) error {
	path, download, err := fileQuery(r, "download")
	if err != nil {
		return err
	}
	read, ranged := readRange(r)
	if read.Path = path; r.Method == http.MethodHead {
		read.Length = sniffed
	}
	ctx := r.Context()
	if s.auth != nil { // a slow download can outlast its caller's access. The middleware sees to an upload.
		var release func()
		ctx, _, release = s.auth.Hold(ctx)
		defer release()
	}
	content, err := s.host.ReadFile(ctx, root, read)
	if err != nil {
		return err
	}
	defer content.Body.Close()
	h, status, length := w.Header(), http.StatusOK, content.Size
	body := bufio.NewReaderSize(content.Body, sniffed)
	head, err := body.Peek(sniffed)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	h.Set("Accept-Ranges", "bytes")
	h.Set("ETag", `"`+content.Version()+`"`)
	switch ranged = ranged && (read.IfVersion == "" || read.IfVersion == content.Version()); {
	case !ranged || content.Size == 0 && read.Offset <= 0:
	case content.Length == 0:
		h.Set("Content-Range", fmt.Sprintf("bytes */%d", content.Size))
		openapi.NewProblem(fleet.ErrInvalid, "the range starts past the end of the file").WithStatus(http.StatusRequestedRangeNotSatisfiable).Write(w)
		return nil
	default:
		status, length = http.StatusPartialContent, content.Length
		h.Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", content.Offset, content.Offset+length-1, content.Size))
	}
	if content.Offset > 0 {
		head = nil // the middle of a file does not say what it is
	}
	describeUntrusted(h, content.Name, head, download)
	h.Set("Content-Length", strconv.FormatInt(length, 10))
	h.Set("Last-Modified", content.ModifiedAt.Format(http.TimeFormat))
	if w.WriteHeader(status); r.Method != http.MethodHead {
		copyPaced(w, body)
	}
	return nil
}

// readRange reads a Range header. As RFC 9110 allows, one with several ranges or that cannot be read is ignored.
// http.ServeContent would need the file's size first, and so a second trip to the Node, with the file free to change between.
func readRange(r *http.Request) (read fleet.FileRead, ok bool) {
	spec, isBytes := strings.CutPrefix(r.Header.Get("Range"), "bytes=")
	from, to, isSpan := strings.Cut(strings.TrimSpace(spec), "-")
	first, badFirst := strconv.ParseUint(from, 10, 62)
	last, badLast := strconv.ParseUint(to, 10, 62)
	switch {
	case !isBytes || !isSpan || r.Method != http.MethodGet:
		return read, false
	case from == "" && badLast == nil && last > 0:
		read.Offset = -int64(last)
	case badFirst == nil && to == "":
		read.Offset = int64(first)
	case badFirst == nil && badLast == nil && first <= last:
		read.Offset, read.Length = int64(first), int64(last-first+1)
	default:
		return read, false
	}
	read.IfVersion = strings.Trim(r.Header.Get("If-Range"), `"`)
	return read, true
}

func (s *server) writeFile(w http.ResponseWriter, r *http.Request, root fleet.FileRoot) error {
	path, overwrite, err := fileQuery(r, "overwrite")
	if err != nil {
		return err
	}
	switch kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); {
	case r.Header.Get("Content-Range") != "": // as from curl -C, whose end would replace the whole
		return fleet.Errorf(fleet.ErrInvalid, "an upload cannot be resumed or sent in parts; send the whole file, with no Content-Range")
	case kind == "multipart/form-data" || cmp.Or(r.Header.Get("Content-Encoding"), "identity") != "identity":
		return fleet.Errorf(fleet.ErrInvalid, "the body must be the file's own bytes, as curl -T sends them, and not a form or compressed")
	case r.ContentLength > fleet.MaxUploadBytes:
		return fleet.Errorf(fleet.ErrTooLarge, "the file is larger than the %d GiB that an upload can have", fleet.MaxUploadBytes>>30)
	}
	file, err := s.host.WriteFile(r.Context(), root, fleet.FileWrite{Path: path, Overwrite: overwrite}, pacedBody(w, r))
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusCreated)
	_ = encode(w, file) // it fails only if the caller has gone
	return nil
}
