import { useMutation } from "@tanstack/react-query";
import type { Schema } from "@/api/types";
import { Button } from "@/ui/Button";
import { Ago } from "@/ui/Time";
import { toast, toastError } from "@/ui/toasts";

/** How the last delivery to a webhook or a device went. */
export function Health({ of }: { of: { problem?: string; lastDeliveredAt?: string } }) {
  if (of.problem) return <p className="text-danger">Failing. {of.problem}</p>;
  return of.lastDeliveredAt ? (
    <p>
      Last delivered <Ago time={of.lastDeliveredAt} />
    </p>
  ) : (
    <p>Nothing sent yet</p>
  );
}

export function TestButton({ send, success }: { send: () => Promise<Schema<"Delivery">>; success: string }) {
  const test = useMutation({
    mutationFn: send,
    onSuccess: ({ status, reason }) => (status === "delivered" ? toast(success) : toastError(`The test failed. ${reason}`)),
  });
  return (
    <Button busy={test.isPending} onClick={() => test.mutate()}>
      Test
    </Button>
  );
}
