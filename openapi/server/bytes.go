package server

import (
	"io"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
)

const (
	// A download or upload may take any time, but not stand still for longer than this.
	byteStall = time.Minute
	sniffed   = 512 // the bytes that tell what a file is

	anyBytes  = "application/octet-stream"
	plainText = "text/plain"
	svgImage  = "image/svg+xml"
)

func rasterImages() []string {
	return []string{"image/png", "image/jpeg", "image/gif", "image/webp", "image/avif", "image/bmp", "image/x-icon"}
}

// describeUntrusted sets the headers for bytes that an agent may have written, which begin with head. Three things each keep them from
// running: no type is one that a browser runs or renders as a page, but SVG, which is only ever an image or a download; the door's nosniff
// makes browsers keep to the type, also for a script or a worker; and the sandbox gives whatever is shown no origin and no scripts.
func describeUntrusted(h http.Header, name string, head []byte, download bool) {
	kind, charset, _ := strings.Cut(http.DetectContentType(head), ";")
	isText := strings.HasPrefix(kind, "text/") && len(head) > 0
	switch {
	case kind == "image/bmp" && !slices.Contains(head, 0): // its whole signature is the letters BM
		kind = plainText + "; charset=utf-8"
	case len(head) >= 12 && string(head[4:12]) == "ftypavif":
		kind = "image/avif"
	case slices.Contains(rasterImages(), kind):
	case isText && strings.EqualFold(path.Ext(name), ".svg"):
		kind, download = svgImage, true
	case isText:
		kind = plainText + ";" + charset
	default:
		kind, download = anyBytes, true
	}
	disposition := "inline"
	if download {
		disposition = "attachment"
	}
	h.Set("Content-Type", kind)
	h.Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": name}))
	h.Set("Content-Security-Policy", "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'")
}

func bytesOf(types ...string) map[string]*huma.MediaType {
	content := map[string]*huma.MediaType{}
	for _, kind := range types {
		content[kind] = &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}
	}
	return content
}

// bytesResponse documents what describeUntrusted describes.
func bytesResponse(description string) *huma.Response {
	return &huma.Response{Description: description, Content: bytesOf(append(rasterImages(), anyBytes, plainText, svgImage)...)}
}

func bytesBody() *huma.RequestBody {
	return &huma.RequestBody{Required: true, Content: bytesOf(anyBytes)}
}

// copyPaced sends a body for as long as the caller keeps taking it. If it fails, the response is broken off.
func copyPaced(w http.ResponseWriter, body io.Reader) {
	deadlines := http.NewResponseController(w)
	paced := readerFunc(func(p []byte) (int, error) {
		defer func() { _ = deadlines.SetWriteDeadline(time.Now().Add(byteStall)) }()
		return body.Read(p)
	})
	if _, err := io.CopyBuffer(struct{ io.Writer }{w}, paced, make([]byte, 64<<10)); err != nil {
		panic(http.ErrAbortHandler) // a clean end would pass off half the file as all of it
	}
}

// pacedBody returns a request's body, which may take as long as it keeps coming.
func pacedBody(w http.ResponseWriter, r *http.Request) io.Reader {
	deadlines := http.NewResponseController(w)
	return readerFunc(func(p []byte) (int, error) {
		_ = deadlines.SetReadDeadline(time.Now().Add(byteStall))
		_ = deadlines.SetWriteDeadline(time.Now().Add(byteStall + responseTimeout))
		n, err := r.Body.Read(p)
		if err == io.EOF {
			_ = deadlines.SetReadDeadline(time.Time{}) // or it would end the request while the Node is still writing
		}
		return n, err
	})
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
