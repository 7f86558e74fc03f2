import { clsx } from "clsx";
import { useState } from "react";
import { Loading } from "@/ui/Notice";
import { Pane } from "./Pane";
import { useShow } from "./start";
import type { Terminal } from "./terminals";
import { font } from "./view";

/** How many terminals stay in the page, those out of sight disconnected, so that going back to one finds it as it was left. */
const mostKept = 12;
/** A row of one, two or three tiles fills a grid of this many columns. */
const columns = 6;

export function Panes({ list, shown, active }: { list: Terminal[]; shown: string[]; active: string }) {
  const show = useShow();
  const [kept, setKept] = useState(shown);
  if (shown.some((id) => !kept.includes(id))) setKept([...new Set([...shown, ...kept])].slice(0, mostKept));
  if (!font.useModule().module) return <Loading />;
  const across = Math.ceil(Math.sqrt(shown.length));
  const spanOf = (at: number) => columns / Math.min(across, shown.length - (at - (at % across)));
  return (
    <div className={clsx("grid min-h-0 flex-1 auto-rows-fr grid-cols-6", shown.length > 1 && "gap-1.5 bg-canvas p-1.5")}>
      {list
        .filter(({ id }) => kept.includes(id))
        .map((terminal) => {
          const { id } = terminal;
          return (
            <Pane
              key={id}
              terminal={terminal}
              shown={shown.includes(id)}
              active={id === active}
              tile={shown.length > 1}
              span={spanOf(Math.max(0, shown.indexOf(id)))}
              onFocus={() => id === active || show(id, { focus: false, replace: true })}
            />
          );
        })}
    </div>
  );
}
