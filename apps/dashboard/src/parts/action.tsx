import { type ComponentChildren, createContext, isValidElement, type JSX } from 'preact';
import { useContext, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { capital } from '../format.js';
import { readFields } from './time-field.js';

/** False for a read-only token, and until the token's rights are known. */
export const MayAct = createContext(true);

interface ActionProps {
  label: string;
  /** What will happen, and any fields. */
  children: ComponentChildren;
  primary?: boolean;
  /** Keeps it from being confirmed, as while a preview loads. */
  disabled?: boolean;
  onToggle?: (open: boolean) => void;
  /** Takes the fields that were filled in. A text or an element that it resolves to is shown, in place of closing. */
  act: (fields: Record<string, string>) => Promise<unknown>;
}

/** A button that asks before it acts, and keeps a refusal in view. */
export function Action({
  label,
  children,
  primary,
  disabled,
  onToggle,
  act,
}: ActionProps): JSX.Element | null {
  const dialog = useRef<HTMLDialogElement>(null);
  const [state, setState] = useState<{ busy?: boolean; error?: string; done?: ComponentChildren }>(
    {},
  );
  const [isOpen, setOpen] = useState(false);
  // The fields are made as it opens, so that they start from the values of that moment.
  useLayoutEffect(() => {
    if (isOpen) dialog.current?.showModal();
  }, [isOpen]);
  if (!useContext(MayAct)) return null;

  const submit = async (form: HTMLFormElement): Promise<void> => {
    setState({ busy: true });
    try {
      const result = await act(await readFields(form));
      const done = typeof result === 'string' || isValidElement(result) ? result : undefined;
      setState({ done });
      if (!done) dialog.current?.close();
    } catch (error) {
      setState({ error: (error as Error).message });
    }
  };
  const toggle = (open: boolean): void => {
    setState({});
    setOpen(open);
    onToggle?.(open);
  };

  return (
    <>
      <button class={primary ? 'primary' : undefined} onClick={() => toggle(true)}>
        {label}
      </button>
      <dialog ref={dialog} aria-label={label} onClose={() => toggle(false)}>
        <form
          onSubmit={(event) => {
            event.preventDefault();
            void submit(event.currentTarget);
          }}
        >
          <h2>{label}</h2>
          {state.done ? <p role="status">{state.done}</p> : isOpen && children}
          {state.error && (
            <p class="banner" role="alert">
              {capital(state.error)}
            </p>
          )}
          <div class="actions">
            <button type="button" onClick={() => dialog.current?.close()}>
              Close
            </button>
            {!state.done && (
              <button class="primary" disabled={state.busy ?? disabled}>
                {label}
              </button>
            )}
          </div>
        </form>
      </dialog>
    </>
  );
}

export function Field({
  label,
  ...input
}: {
  label: string;
  name: string;
  type?: 'text' | 'number' | 'checkbox';
  defaultValue?: string;
  placeholder?: string;
  required?: boolean;
}): JSX.Element {
  const { type = 'text', ...rest } = input;
  return type === 'checkbox' ? (
    <label class="check">
      <input type="checkbox" {...rest} />
      {label}
    </label>
  ) : (
    <label>
      {label}
      {type === 'number' ? (
        <input type="number" min={1} {...rest} />
      ) : (
        <input autocomplete="off" {...rest} />
      )}
    </label>
  );
}
