import { type ComponentChildren, createContext, type JSX } from 'preact';
import { useContext, useRef, useState } from 'preact/hooks';
import { capital } from '../format.js';
import { readFields } from './time-field.js';

/** False for a read-only token, and until the token's rights are known. */
export const MayAct = createContext(true);

interface ActionProps {
  label: string;
  /** What will happen, and any fields. */
  children: ComponentChildren;
  primary?: boolean;
  /** Takes the fields that were filled in. A text that it resolves to is shown, in place of closing. */
  act: (fields: Record<string, string>) => Promise<unknown>;
}

/** A button that asks before it acts, and keeps a refusal in view. */
export function Action({ label, children, primary, act }: ActionProps): JSX.Element | null {
  const dialog = useRef<HTMLDialogElement>(null);
  const [state, setState] = useState<{ busy?: boolean; error?: string; done?: string }>({});
  if (!useContext(MayAct)) return null;

  const submit = async (form: HTMLFormElement): Promise<void> => {
    setState({ busy: true });
    try {
      const result = await act(await readFields(form));
      setState(typeof result === 'string' ? { done: result } : {});
      if (typeof result !== 'string') dialog.current?.close();
    } catch (error) {
      setState({ error: (error as Error).message });
    }
  };
  const open = (): void => {
    setState({});
    dialog.current?.showModal();
  };

  return (
    <>
      <button class={primary ? 'primary' : undefined} onClick={open}>
        {label}
      </button>
      <dialog ref={dialog} aria-label={label}>
        <form
          onSubmit={(event) => {
            event.preventDefault();
            void submit(event.currentTarget);
          }}
        >
          <h2>{label}</h2>
          {state.done ? <p role="status">{state.done}</p> : children}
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
              <button class="primary" disabled={state.busy}>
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
  type?: 'text' | 'checkbox';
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
      <input autocomplete="off" {...rest} />
    </label>
  );
}
