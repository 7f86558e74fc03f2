import { expect, test } from "vitest";
import { widerCommands, widerPaths } from "./widen";

test.each([
  ["go test ./...", ["go test *", "go *"]],
  ["ls -la", ["ls *"]],
  ["cat notes.txt", ["cat *"]],
  ["make", ["make *"]],
  ["'my tool' run", []],
])("the command %s widens", (command, wider) => expect(widerCommands(command)).toEqual(wider));

test.each([
  ["src/cart/total.ts", ["src/cart/**", "src/**", "**"]],
  ["README.md", ["**"]],
  ["/tmp/a.txt", ["/tmp/**"]],
  ["/a.txt", []],
  ["~/.bashrc", []],
  ["C:/a.txt", []],
])("the path %s widens", (path, wider) => expect(widerPaths(path)).toEqual(wider));
