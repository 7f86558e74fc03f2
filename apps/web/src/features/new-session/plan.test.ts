import { expect, test } from "vitest";
import { obstacleTo } from "./obstacle";
import { type Catalog, folderName, planOf } from "./plan";

const agents = [
  { name: "absent", available: false, problem: "install it" },
  { name: "first", available: true },
  { name: "second", available: true },
];
const node = (id: string, rest = {}) => ({ id, name: id, online: true, agents, maxSessions: 2, liveSessions: 0, limits: {}, ...rest });

const catalog = (settings = {}, nodes = [node("a"), node("b")]) =>
  ({
    workspaces: ["chats", "unplaced", "api", "site"].map((id) => ({ id })),
    placements: ["chats a", "api a", "api b", "site b"].map((id) => ({ id, workspaceId: id.split(" ")[0], nodeId: id.split(" ")[1] })),
    nodes,
    settings,
  }) as Catalog;

test("a choice outranks Settings, which outrank the last session", () => {
  const last = { workspaceId: "api", nodeId: "b", agent: "second" };
  const settings = { defaultWorkspaceId: "site", defaultAgent: "first" };
  expect(planOf(catalog(), {}, {})).toMatchObject({ placement: { id: "api a" }, agent: { name: "first" }, yolo: false });
  expect(planOf(catalog(), {}, last)).toMatchObject({ placement: { id: "api b" }, agent: { name: "second" } });
  expect(planOf(catalog(settings), {}, last)).toMatchObject({ placement: { id: "site b" }, agent: { name: "first" } });
  expect(planOf(catalog(settings), { workspaceId: "chats" }, last).placement?.id).toBe("chats a");
});

test("agents that are not installed are offered only if none is", () => {
  const missing = ["copilot", "claude"].map((name) => ({ name, available: false, install: "npm install" }));
  const offered = (agents: object[]) => planOf(catalog({}, [node("a", { agents })]), {}, {}).offered.map(({ name }) => name);
  expect(offered([...missing, ...agents])).toEqual(["absent", "first", "second"]);
  expect(offered(missing)).toEqual(["copilot", "claude"]);
});

test("a default that cannot run is passed over, and a choice that cannot is explained", () => {
  for (const [fault, why] of [
    [{ online: false }, /offline/],
    [{ liveSessions: 2 }, /full/],
    [{ agents: agents.slice(0, 1) }, /install it/],
  ] as const) {
    const fleet = catalog({ defaultAgent: "absent" }, [node("a", fault), node("b")]);
    expect(obstacleTo(planOf(fleet, {}, { nodeId: "a" }))).toBeUndefined();
    expect(obstacleTo(planOf(fleet, { nodeId: "a" }, {}))).toMatch(why);
  }
});

test("YOLO follows the defaults, never the last session, and never where it is forbidden", () => {
  expect(planOf(catalog(), {}, { yolo: "on" }).yolo).toBe(false);
  expect(planOf(catalog({ defaultYolo: true }), {}, {}).yolo).toBe(true);
  expect(planOf(catalog({}, [node("a", { yolo: true })]), {}, {}).yolo).toBe(true);
  expect(planOf(catalog({}, [node("a", { yolo: true })]), { yolo: "off" }, {}).yolo).toBe(false);
  expect(planOf(catalog({ defaultYolo: true }, [node("a", { limits: { noYolo: true } })]), { yolo: "on" }, {}).yolo).toBe(false);
});

test("a folder's name is the end of its path on any system", () => {
  expect(["/code/api", "/code/api/", "C:\\code\\api", "/"].map(folderName)).toEqual(["api", "api", "api", "/"]);
});
