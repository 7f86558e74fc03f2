import { clsx } from "clsx";
import { ChevronDown } from "lucide-react";
import { type ComponentProps, createContext, type ReactNode, use, useId } from "react";

const FieldContext = createContext<{ id?: string; "aria-describedby"?: string }>({});

/** Labels the one Input or Select within it. */
export function Field({ label, hint, className, children }: { label: string; hint?: ReactNode; className?: string; children: ReactNode }) {
  const id = useId();
  return (
    <div className={clsx("min-w-0 space-y-1.5", className)}>
      <label htmlFor={id} className="block font-medium">
        {label}
      </label>
      <FieldContext value={{ id, "aria-describedby": hint ? `${id}-hint` : undefined }}>{children}</FieldContext>
      {hint && (
        <p id={`${id}-hint`} className="text-ink-faint text-xs">
          {hint}
        </p>
      )}
    </div>
  );
}

// Below 16 px, iOS zooms in on a field that gets the focus.
const control =
  "w-full min-w-0 rounded-md border border-line-strong bg-surface px-2.5 touch:text-[1rem] -outline-offset-1 disabled:bg-sunken disabled:text-ink-faint";

export function Input({ className, ...rest }: ComponentProps<"input">) {
  return <input {...use(FieldContext)} className={clsx(control, "h-8 touch:h-11", className)} {...rest} />;
}

export function Textarea({ className, ...rest }: ComponentProps<"textarea">) {
  return <textarea {...use(FieldContext)} className={clsx(control, "block py-1.5", className)} {...rest} />;
}

export function Select({ className, ...rest }: ComponentProps<"select">) {
  return (
    <span className={clsx("relative block min-w-0", className)}>
      <select {...use(FieldContext)} className={clsx(control, "h-8 touch:h-11 appearance-none truncate pr-8")} {...rest} />
      <ChevronDown className="pointer-events-none absolute inset-y-0 right-2 my-auto text-ink-faint" />
    </span>
  );
}

interface SwitchProps {
  label: string;
  hint?: ReactNode;
  checked: boolean;
  disabled?: boolean;
  onChange: (checked: boolean) => void;
}

export function Switch({ label, hint, checked, disabled, onChange }: SwitchProps) {
  const id = useId();
  return (
    <button
      type="button"
      role="switch"
      aria-checked={checked}
      aria-labelledby={id}
      aria-describedby={hint ? `${id}-hint` : undefined}
      disabled={disabled}
      onClick={() => onChange(!checked)}
      className="group flex touch:min-h-11 w-full items-center gap-4 rounded-md text-left"
    >
      <span className="min-w-0 flex-1">
        <span id={id} className="block font-medium">
          {label}
        </span>
        {hint && (
          <span id={`${id}-hint`} className="block text-ink-faint text-xs">
            {hint}
          </span>
        )}
      </span>
      <span className="h-5 w-9 shrink-0 rounded-full bg-line-strong p-0.5 group-disabled:opacity-50 group-aria-checked:bg-accent-solid">
        <span className="block size-4 rounded-full bg-on-solid shadow-sm transition-transform group-aria-checked:translate-x-4" />
      </span>
    </button>
  );
}
