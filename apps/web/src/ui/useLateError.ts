import { useEffect, useRef } from "react";
import { toastError } from "./toasts";

/** The `onError` of a dialog that shows its own errors, and can be closed while its request is on the way. */
export function useLateError() {
  const shown = useRef(false);
  useEffect(() => {
    shown.current = true;
    return () => {
      shown.current = false;
    };
  }, []);
  return (error: unknown) => void (shown.current || toastError(error));
}
