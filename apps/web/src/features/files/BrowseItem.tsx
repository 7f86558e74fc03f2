import { useNavigate } from "@tanstack/react-router";
import { Files } from "lucide-react";
import { useCan } from "@/api/auth";
import { MenuItem } from "@/ui/Menu";
import { filesAt, type Root } from "./root";

/** The item of a menu that leads to a root's files. */
export function BrowseItem({ root, session }: { root: Root; session?: string }) {
  const navigate = useNavigate();
  return (
    useCan("run") && (
      <MenuItem icon={Files} onSelect={() => navigate(filesAt(root, { session }))}>
        Browse files
      </MenuItem>
    )
  );
}
