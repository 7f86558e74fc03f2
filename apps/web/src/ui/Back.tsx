import { Link, useCanGoBack, useRouter } from "@tanstack/react-router";
import { ChevronLeft } from "lucide-react";
import { IconButton, iconButtonClass } from "./Button";

/** Goes back, or `to` a place if the app was opened here. */
export function Back({ to }: { to: "/sessions" | "/review" }) {
  const router = useRouter();
  return useCanGoBack() ? (
    <IconButton label="Back" icon={ChevronLeft} onClick={() => router.history.back()} />
  ) : (
    <Link to={to} aria-label="Back" className={iconButtonClass()}>
      <ChevronLeft />
    </Link>
  );
}
