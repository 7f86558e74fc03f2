import { useMutation } from "@tanstack/react-query";
import { Fragment, type ReactNode, Suspense, useRef, useState } from "react";
import { createStore, useStore } from "@/lib/store";
import { Boundary } from "./Boundary";
import { Button } from "./Button";
import { Dialog } from "./Dialog";
import { Field, Input } from "./Field";
import { Problem, Prose } from "./Notice";
import { messageOf, toastError } from "./toasts";

const open = createStore<{ key: number; content: ReactNode }[]>([]);
let opened = 0;

/** Opens a dialog from anywhere, such as a menu that is about to close. */
export function openDialog(render: (close: () => void) => ReactNode) {
  const key = opened++;
  const close = () => open.set(open.get().filter((dialog) => dialog.key !== key));
  const failed = (error: unknown) => {
    close();
    toastError(`That dialog failed. Reload the page, and try again. The error was: ${messageOf(error)}`);
  };
  const content = (
    <Boundary fallback={() => null} onError={failed}>
      <Suspense>{render(close)}</Suspense>
    </Boundary>
  );
  open.set([...open.get(), { key, content }]);
}

/** Whether one is open, or still loading. */
export const hasDialog = () => open.get().length > 0;

export const useHasDialog = () => useStore(open).length > 0;

export const closeDialogs = () => open.set([]);

/** Where {@link openDialog} puts them. */
export function Dialogs() {
  return useStore(open).map(({ key, content }) => <Fragment key={key}>{content}</Fragment>);
}

interface Task {
  title: string;
  /** The label of the button that does it. */
  action: string;
  danger?: boolean;
  wide?: boolean;
  run: () => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** A dialog that makes one request. It closes if that works, and otherwise shows why and keeps what was typed. */
export function TaskDialog({ title, action, danger, wide, run, onClose, children }: Task) {
  const closed = useRef(false);
  const close = () => {
    closed.current = true;
    onClose();
  };
  // It can be closed while its request is on the way, and a failure must still be seen.
  const task = useMutation({
    mutationFn: run,
    onSuccess: onClose,
    onError: (error) => closed.current && toastError(error),
    meta: { inline: true },
  });
  return (
    <Dialog
      title={title}
      wide={wide}
      onClose={close}
      onSubmit={() => task.isPending || task.mutate()}
      actions={
        <>
          <Button onClick={close}>Cancel</Button>
          <Button type="submit" tone={danger ? "danger" : "primary"} busy={task.isPending}>
            {action}
          </Button>
        </>
      }
    >
      {children}
      <Problem error={task.error} />
    </Dialog>
  );
}

/** Asks before something that cannot be undone. The text says what will be lost. */
export function confirmThen({ text, ...task }: Pick<Task, "title" | "action" | "run"> & { text: string }) {
  openDialog((close) => (
    <TaskDialog {...task} danger onClose={close}>
      <p className="text-ink-soft">
        <Prose text={text} />
      </p>
    </TaskDialog>
  ));
}

interface Naming {
  title: string;
  action: string;
  initial?: string;
  /** Given if the name may be blank: what is shown then. */
  placeholder?: string;
  run: (name: string) => Promise<unknown>;
}

function NameDialog({ initial = "", placeholder, run, ...task }: Naming & { onClose: () => void }) {
  const [name, setName] = useState(initial);
  return (
    <TaskDialog {...task} run={() => run(name)}>
      <Field label="Name">
        <Input
          data-autofocus
          required={placeholder === undefined}
          maxLength={200}
          placeholder={placeholder}
          value={name}
          onFocus={(event) => event.target.select()}
          onChange={(event) => setName(event.target.value)}
        />
      </Field>
    </TaskDialog>
  );
}

/** Asks for the name of something. */
export const askName = (naming: Naming) => openDialog((close) => <NameDialog {...naming} onClose={close} />);
