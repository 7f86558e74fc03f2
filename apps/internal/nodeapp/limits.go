package nodeapp

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/agentfleet/agentfleet/apps/internal/settings"
)

func (f *Flags) registerLimits(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.limits.Folders, "allow-folder", nil, "keep sessions in this `folder`, and in Chats; repeatable, and remembered")
	settings.Bind(flags, "allow-folder", "FLEET_ALLOW_FOLDERS", "allowFolders")
	flags.BoolVar(&f.limits.NoYOLO, "no-yolo", false, "refuse YOLO sessions; remembered")
	settings.Bind(flags, "no-yolo", "FLEET_NO_YOLO", "noYolo")
	flags.BoolVar(&f.limits.NoTerminals, "no-terminals", false, "refuse terminals, uploads and set-up commands; remembered")
	settings.Bind(flags, "no-terminals", "FLEET_NO_TERMINALS", "noTerminals")
	flags.BoolVar(&f.limits.NoUpdates, "no-updates", false, "refuse updates from the Host, once Fleet has them; remembered")
	settings.Bind(flags, "no-updates", "FLEET_NO_UPDATES", "noUpdates")
	// It has no variable, or a .env in whatever folder the Node starts from could lift the limits.
	flags.BoolVar(&f.resetLimits, "reset-limits", false, "forget the remembered limits, and keep only those given now")
}

// folderList splits the values that are lists like PATH, and expands the ~ that no shell has.
func folderList(values []string) (folders []string, err error) {
	for _, value := range values {
		parts := []string{value}
		if _, err := os.Stat(value); err != nil && strings.Trim(value, string(filepath.ListSeparator)) != "" {
			parts = strings.FieldsFunc(value, func(r rune) bool { return r == filepath.ListSeparator })
		}
		for _, folder := range parts {
			if rest, ok := strings.CutPrefix(strings.TrimSpace(folder), "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
				home, err := os.UserHomeDir()
				if err != nil {
					return nil, fmt.Errorf("cannot tell where %s is: %w; give the full path", folder, err)
				}
				folder = home + rest
			}
			folders = append(folders, folder)
		}
	}
	return folders, nil
}
