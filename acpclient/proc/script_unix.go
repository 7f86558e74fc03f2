//go:build linux || darwin

package proc

// Interpreter returns the command that runs the script at path, such as
// "/usr/bin/env node", or nil if it is no script.
func Interpreter(path string) []string { return shebang(path) }
