package fleet_test

import (
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
)

func TestVSCodeLinks(t *testing.T) {
	encoded := func(json string) string { return hex.EncodeToString([]byte(json)) }
	for _, c := range []struct {
		node                   fleet.Node
		path, folder, ssh, via string
	}{
		{fleet.Node{}, "/srv/shop", "/srv/shop/", "", ""},
		{fleet.Node{SSHHost: "box", Login: "a@b"}, "/srv/my café/#1?100%", "/srv/my%20caf%C3%A9/%231%3F100%25/", "", "box"},
		{fleet.Node{Login: "dev@box"}, `/a\b:12`, "/a%5Cb:12/", "", encoded(`{"hostName":"box","user":"dev"}`)},
		{fleet.Node{OS: "windows", SSHHost: "Box"}, `C:\My Code\shop\`, "/C:/My%20Code/shop/", "", encoded(`{"hostName":"Box"}`)},
		{fleet.Node{OS: "windows"}, `\\nas\code`, "//nas/code/", "", ""},
		{fleet.Node{SSHHost: "box"}, "/", "/", "[::1]:2222", encoded(`{"hostName":"::1","port":2222}`)},
	} {
		links, err := c.node.VSCode(c.path, c.ssh)
		wantSSH := ""
		if c.via != "" {
			wantSSH = "vscode://vscode-remote/ssh-remote+" + c.via + c.folder + "?windowId=_blank"
		}
		if err != nil || links.Local != "vscode://file"+c.folder+"?windowId=_blank" || links.SSH != wantSSH {
			t.Errorf("%q: %+v, %v", c.path, links, err)
		}
	}
	for _, path := range []string{"", "shop", `C:\shop`} {
		if _, err := (fleet.Node{OS: "linux"}).VSCode(path, ""); !errors.Is(err, fleet.ErrInvalid) {
			t.Errorf("%q: %v", path, err)
		}
	}
}

func TestAnyFolderComesBackOutOfItsLink(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(1, 2)), []rune(`a /é日#?%&+@:;\"'`+"\n")
	for range 500 {
		path := "/"
		for range random.IntN(12) {
			path += string(letters[random.IntN(len(letters))])
		}
		links, _ := fleet.Node{SSHHost: "box"}.VSCode(path, "")
		u, err := url.Parse(links.SSH)
		if err != nil || u.Path != "/ssh-remote+box"+strings.TrimSuffix(path, "/")+"/" || u.RawQuery != "windowId=_blank" || u.Fragment != "" {
			t.Fatalf("%q became %q: %v", path, links.SSH, err)
		}
	}
}

func TestSSHHostsAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		" ": "", " box\n": "box", "ssh dev@box": "dev@box", "ssh -p 2222 dev@box": "dev@box:2222", "ssh dev@box -p 2222": "dev@box:2222",
		"ssh://dev@box:22/": "dev@box:22", "fe80::1": "[fe80::1]", "dev@corp@box": "dev@corp@box", "ssh": "ssh",
	} {
		if got, err := fleet.CleanSSHHost(typed); got != want || err != nil {
			t.Errorf("%q = %q, %v", typed, got, err)
		}
	}
	for _, typed := range []string{"-oProxyCommand=x", "-l@box", "a b", "box:port", "box:0", "box:70000", "dev@", "box/x", "$(x)", "ssh -i key box"} {
		if got, err := fleet.CleanSSHHost(typed); !errors.Is(err, fleet.ErrInvalid) {
			t.Errorf("%q = %q, %v", typed, got, err)
		}
	}
}
