import { WebLinksAddon } from "@xterm/addon-web-links";
import type { IBufferRange, Terminal } from "@xterm/xterm";
import { safeHref } from "@/features/markdown/links";
import { Button, buttonClass } from "@/ui/Button";
import { CopyBox } from "@/ui/Copy";
import { Dialog } from "@/ui/Dialog";
import { openDialog } from "@/ui/Dialogs";

/** An address on the web as the browser reads it, and without a user's name, which can pose as the site's. */
function webHref(text: string): string | undefined {
  const href = safeHref(text);
  return href?.startsWith("http") ? Object.assign(new URL(href), { username: "", password: "" }).href : undefined;
}

function confirmLink(href: string) {
  openDialog((close) => (
    <Dialog
      title={`Open ${new URL(href).host}?`}
      onClose={close}
      actions={
        <>
          <Button onClick={close}>Cancel</Button>
          <a href={href} target="_blank" rel="noopener noreferrer" className={buttonClass("primary")} onClick={close}>
            Open
          </a>
        </>
      }
    >
      <p className="text-ink-soft">The link’s text is not its address. It leads here:</p>
      <CopyBox label="Copy the address" text={href} />
    </Dialog>
  ));
}

/** Makes addresses and OSC 8 links clickable. One that does not read as where it leads says so first: a finger cannot hover. */
export function makeLinks(xterm: Terminal, point: (href: string) => void) {
  function follow(event: MouseEvent, address: string, shown: string) {
    const href = webHref(address);
    if (!href || event.button !== 0 || xterm.hasSelection()) return;
    if (safeHref(shown) === href) window.open(href, "_blank", "noopener,noreferrer");
    else confirmLink(href);
  }
  const textAt = ({ start, end }: IBufferRange) =>
    xterm.buffer.active.getLine(start.y - 1)?.translateToString(true, start.x - 1, end.x) ?? "";
  const pointing = { hover: (_: MouseEvent, address: string) => point(webHref(address) ?? ""), leave: () => point("") };
  xterm.options.linkHandler = { ...pointing, activate: (event, address, range) => follow(event, address, textAt(range)) };
  xterm.loadAddon(new WebLinksAddon((event, address) => follow(event, address, address), pointing));
}
