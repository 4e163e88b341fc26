import type { JSX } from 'preact';

export function JsonField({
  label,
  ...input
}: {
  label: string;
  name: string;
  placeholder?: string;
}): JSX.Element {
  return (
    <label>
      {label}, as JSON
      <textarea rows={4} spellcheck={false} {...input} />
    </label>
  );
}

/** Undefined for a field that was left empty. */
export function parseJson(what: string, text: string | undefined): unknown {
  try {
    return text?.trim() ? JSON.parse(text) : undefined;
  } catch (cause) {
    throw new Error(`the ${what} is not JSON: ${(cause as Error).message}`, { cause });
  }
}
