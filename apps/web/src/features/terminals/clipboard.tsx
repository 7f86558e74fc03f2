import { api, byId, call } from "@/api/client";
import { Visible } from "@/features/approvals/Visible";
import { type Offered, offeredBy } from "@/features/composer/attach";
import { count, formatBytes } from "@/lib/format";
import { openDialog, TaskDialog } from "@/ui/Dialogs";
import { messageOf, toastError } from "@/ui/toasts";
import { pasteable } from "./keys";
import type { View } from "./view";

const mostPasted = 1 << 20;
const mostUploaded = 25 << 20;
const mostFiles = 10;

/** Resolves to whether a terminal is connected, once it has stopped connecting. One that is out of sight waits to be shown. */
function connected({ attachment: { link }, signal }: View) {
  return new Promise<boolean>((resolve) => {
    const check = () => {
      if (link.get().state === "connecting" && !signal.aborted) return;
      stop();
      resolve(link.get().state === "live" && !signal.aborted);
    };
    const stop = link.subscribe(check);
    signal.addEventListener("abort", check);
    check();
  });
}

/** Pastes text. Where the program cannot tell a paste from typing, a line break would run a command, so that is asked first. */
export function pasteText(view: View, raw: string) {
  const text = pasteable(raw);
  const paste = async () => {
    if (!view.attachment.takesInput) throw new Error("The terminal is not connected, so nothing was pasted.");
    view.xterm.paste(text);
  };
  if (!text) return;
  if (text.length > mostPasted)
    return toastError("That is too long to paste: the most is a million characters. Drop it as a file instead.");
  // Until it is connected, the mode is that of the program that ran when it was last seen.
  const bracketed = view.attachment.link.get().state === "live" && view.xterm.modes.bracketedPasteMode;
  if (bracketed || !/[\r\n]/.test(text)) return void paste().catch(toastError);
  const lines = text.trimEnd().split(/\r\n?|\n/);
  openDialog((close) => (
    <TaskDialog title={`Paste ${count(lines.length, "line")}?`} action="Paste" wide run={paste} onClose={close}>
      <p className="text-ink-soft">The program may take a line break as Enter, and run each line at once.</p>
      <pre className="wrap-anywhere whitespace-pre-wrap rounded-md border bg-canvas p-3 text-xs leading-5">
        <Visible text={lines.join("\n").slice(0, 2000)} />
        {text.length > 2000 && "…"}
      </pre>
    </TaskDialog>
  ));
}

/** Uploads files to the terminal's Node, and types the path of each. It is pasted, which is how an agent's CLI knows it for an image. */
export async function pasteFiles(view: View, offered: Offered[]) {
  if (offered.length > mostFiles) return toastError(`That is too many files: the most is ${mostFiles} at a time.`);
  const pending = (more: number) => view.uploads.set(view.uploads.get() + more);
  pending(offered.length);
  for (const { file, folder } of offered) {
    try {
      if (folder) throw new Error("It is a folder. Drop the files in it instead.");
      if (file.size > mostUploaded) throw new Error(`It is larger than ${formatBytes(mostUploaded)}.`);
      const { path, text } = await call(
        api.POST("/api/terminals/{id}/uploads", {
          params: { ...byId(view.id), query: { name: file.name } },
          headers: { "Content-Type": "application/octet-stream" },
          body: "",
          bodySerializer: () => file,
          signal: AbortSignal.timeout(30_000 + Math.ceil(file.size / 20)), // enough for a link of 20 kB a second
        }),
      );
      if (await connected(view)) view.xterm.paste(`${pasteable(text).replace(/[\t\r\n]/g, "")} `);
      else toastError(`The terminal is not connected, so the path was not typed. It is ${path}`);
    } catch (error) {
      toastError(`${file.name} was not uploaded. ${messageOf(error)}`);
    }
    pending(-1);
  }
}

/** For a button. Keys and the browser's own menu need no permission, as they bring the clipboard with them. */
export async function pasteFromClipboard(view: View) {
  try {
    for (const item of await navigator.clipboard.read()) {
      const image = item.types.find((type) => type.startsWith("image/"));
      if (item.types.includes("text/plain")) pasteText(view, await (await item.getType("text/plain")).text());
      else if (image) await pasteFiles(view, [{ file: new File([await item.getType(image)], image.replace("/", ".")) }]);
    }
  } catch {
    toastError("The browser refused to paste. Allow this site to read the clipboard, and try again.");
  }
}

/** Takes pastes before xterm.js does, which lets escape sequences through and ignores files. */
export function takePastes(view: View, box: HTMLElement) {
  function onPaste(event: ClipboardEvent) {
    event.preventDefault();
    event.stopPropagation();
    if (!event.clipboardData) return;
    const text = event.clipboardData.getData("text/plain");
    const files = offeredBy(event.clipboardData);
    // A spreadsheet copies a picture along with its text, and a file manager a name along with its file.
    if (files.length > 0 && (!text || files.some(({ file }) => text.includes(file.name)))) void pasteFiles(view, files);
    else pasteText(view, text);
  }
  /** A phone's keyboard inserts its clipboard with no paste event. */
  function onInsert(event: InputEvent) {
    if (event.inputType !== "insertText" || !event.data || event.data.length < 2 || !/[\r\n]/.test(event.data)) return;
    event.preventDefault();
    pasteText(view, event.data);
  }
  const options = { capture: true, signal: view.signal };
  box.addEventListener("paste", onPaste, options);
  box.addEventListener("beforeinput", onInsert, options);
}

/** With OSC 52 a program, such as tmux or an editor, asks to write the clipboard, which is left to the person; or to read it, which is ignored. */
export function offerCopies({ xterm, offered }: View) {
  xterm.parser.registerOscHandler(52, (data) => {
    try {
      const bytes = Uint8Array.from(atob(data.slice(data.indexOf(";") + 1)), (byte) => byte.charCodeAt(0));
      offered.set(pasteable(new TextDecoder().decode(bytes)));
    } catch {} // not base64: a question, or rubbish
    return true;
  });
}
