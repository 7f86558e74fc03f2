package fleet

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
	"unicode"
)

const maxSSHHost = 255

// VSCodeLinks open a folder of a Node in VS Code. Only the viewer knows which of them applies.
type VSCodeLinks struct {
	Local   string `json:"local" doc:"For a viewer on the Node's own machine."`
	SSH     string `json:"ssh,omitempty" doc:"For a viewer elsewhere, who has the Remote - SSH extension. Absent with no SSH host."`
	SSHHost string `json:"sshHost,omitempty" doc:"The one in that link: the request's, else the Node's, else its login."`
}

// SSHHostRequest sets how people reach a [Node] by SSH.
type SSHHostRequest struct {
	SSHHost string `json:"sshHost" doc:"[USER@]HOST[:PORT], or a name from ~/.ssh/config. A blank one goes back to the Node's login."`
}

// VSCode returns the links to a folder of the Node. sshHost, if given, stands in for the Node's own.
func (n Node) VSCode(path, sshHost string) (VSCodeLinks, error) {
	folder := path
	if n.OS == "windows" {
		if folder = strings.ReplaceAll(path, `\`, "/"); len(folder) > 1 && folder[1] == ':' {
			folder = "/" + folder
		}
	}
	if !strings.HasPrefix(folder, "/") || len(path) > MaxPathBytes {
		return VSCodeLinks{}, Errorf(ErrInvalid, "%.64q is not an absolute path on the Node %q", path, n.Name)
	}
	link := func(kind, prefix string) string {
		// With the last slash, no name is taken for a file's line number or for a .code-workspace file.
		// Without the query, the folder would replace the one in the window that was last used.
		return (&url.URL{Scheme: "vscode", Host: kind, Path: prefix + strings.TrimSuffix(folder, "/") + "/", RawQuery: "windowId=_blank"}).String()
	}
	links := VSCodeLinks{Local: link("file", "")}
	if sshHost = cmp.Or(strings.TrimSpace(sshHost), n.SSHHost, n.Login); sshHost == "" {
		return links, nil
	}
	target, err := parseSSH(sshHost)
	if err != nil {
		return VSCodeLinks{}, err
	}
	links.SSH, links.SSHHost = link("vscode-remote", "/ssh-remote+"+target.authority()), target.String()
	return links, nil
}

// CleanSSHHost returns an SSH host as [USER@]HOST[:PORT]. It also takes an ssh:// URL or a simple ssh command.
func CleanSSHHost(text string) (string, error) {
	if strings.TrimSpace(text) == "" {
		return "", nil
	}
	target, err := parseSSH(text)
	return target.String(), err
}

// sshTarget has the fields, and their order, of the Remote - SSH extension.
type sshTarget struct {
	Host string `json:"hostName"`
	User string `json:"user,omitempty"`
	Port int    `json:"port,omitempty"`
}

func parseSSH(text string) (sshTarget, error) {
	refusal := Errorf(ErrInvalid, "%.64q is not an SSH host; give USER@HOST, USER@HOST:PORT, or a name from ~/.ssh/config, which can hold other options", text)
	var t sshTarget
	var port string
	words := strings.Fields(text)
	if len(words) > 1 && words[0] == "ssh" {
		words = words[1:]
	}
	if len(words) == 3 && words[0] == "-p" {
		port, words = words[1], words[2:]
	} else if len(words) == 3 && words[1] == "-p" {
		port, words = words[2], words[:1]
	}
	if len(words) != 1 || len(text) > maxSSHHost {
		return sshTarget{}, refusal
	}
	t.Host = strings.TrimSuffix(strings.TrimPrefix(words[0], "ssh://"), "/")
	if at := strings.LastIndex(t.Host, "@"); at >= 0 {
		t.User, t.Host = t.Host[:at], t.Host[at+1:]
	}
	if address, ok := strings.CutPrefix(t.Host, "["); ok {
		address, rest, _ := strings.Cut(address, "]")
		t.Host, port = address, cmp.Or(strings.TrimPrefix(rest, ":"), port)
	} else if strings.Count(t.Host, ":") == 1 {
		t.Host, port, _ = strings.Cut(t.Host, ":")
	}
	if port != "" {
		number, err := strconv.ParseUint(port, 10, 16)
		if t.Port = int(number); err != nil || number == 0 {
			return sshTarget{}, refusal
		}
	}
	// These end up on the command line of the viewer's ssh, and a Node suggests its own.
	plain := func(word, also string) bool {
		return !strings.HasPrefix(word, "-") && !strings.ContainsFunc(word, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-"+also, r)
		})
	}
	if t.Host == "" || !plain(t.Host, ":") || !plain(t.User, `@\`) {
		return sshTarget{}, refusal
	}
	return t, nil
}

func (t sshTarget) String() string {
	text := t.Host
	if strings.Contains(text, ":") {
		text = "[" + text + "]"
	}
	if t.User != "" {
		text = t.User + "@" + text
	}
	if t.Port != 0 {
		text += ":" + strconv.Itoa(t.Port)
	}
	return text
}

// authority writes a target as VS Code does. Its authorities lose their case, and @ nests one in another, so all but a plain name is hex.
func (t sshTarget) authority() string {
	if t.User == "" && t.Port == 0 && strings.Trim(t.Host, "abcdefghijklmnopqrstuvwxyz0123456789.-_") == "" {
		return t.Host
	}
	text, _ := json.Marshal(t) // plain data
	return hex.EncodeToString(text)
}
