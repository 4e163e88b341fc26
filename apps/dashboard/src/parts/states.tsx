import type { ComponentChildren, JSX } from 'preact';
import type { Live } from '../api.js';
import { capital } from '../format.js';

export function Empty({
  title,
  children,
}: {
  title: string;
  children?: ComponentChildren;
}): JSX.Element {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

/** Shows data once it is there, and keeps it in view under a warning while it cannot be refreshed. */
export function Loaded<Data>({
  live: { data, error },
  children,
}: {
  live: Live<Data>;
  children: (data: Data) => ComponentChildren;
}): JSX.Element {
  const passing = error?.isPassing;
  return (
    <>
      {error && (
        <p class="banner" role="alert">
          {capital(error.message).replace(/(?<![.?])$/, '.')}
          {passing &&
            (data === undefined
              ? ' Trying again.'
              : ' This is the last that was known; trying again.')}
        </p>
      )}
      {data === undefined
        ? !error && (
            <p class="loading" role="status">
              Loading…
            </p>
          )
        : children(data)}
    </>
  );
}
