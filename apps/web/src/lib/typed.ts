import { type ChangeEvent, useEffect, useRef } from "react";

/** The props of a field whose text is kept in the URL. That follows a moment later, so that a caret never waits for the router. */
export function useTypedInto(text: string | undefined = "", keep: (text: string) => void) {
  const ref = useRef<HTMLInputElement>(null);
  const typing = useRef<ReturnType<typeof setTimeout>>(undefined);
  const sent = useRef(text);
  useEffect(() => {
    if (ref.current && text !== sent.current) ref.current.value = sent.current = text;
  }, [text]);
  useEffect(() => () => clearTimeout(typing.current), []);
  function onChange({ target: { value } }: ChangeEvent<HTMLInputElement>) {
    clearTimeout(typing.current);
    typing.current = setTimeout(() => {
      sent.current = value;
      keep(value);
    }, 150);
  }
  return { ref, defaultValue: text, onChange };
}
