import { Code } from "lucide-react";
import { lazy } from "react";
import { openDialog } from "@/ui/Dialogs";
import { MenuItem } from "@/ui/Menu";

const VSCodeDialog = lazy(() => import("./VSCodeDialog"));

export function VSCodeItem({ nodeId, path }: { nodeId: string; path: string }) {
  return (
    <MenuItem icon={Code} onSelect={() => openDialog((close) => <VSCodeDialog nodeId={nodeId} path={path} onClose={close} />)}>
      Open in VS Code…
    </MenuItem>
  );
}
