import { once } from 'node:events';

export const fail = () => Promise.reject(new Error('no luck'));
export const hang = () => new Promise(() => {});
export const untilAborted = ({ signal }) => once(signal, 'abort');

/** A promise that the test resolves, to hold a handler for as long as it needs. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { opened, open };
}

export const causes = (run) => run.attemptHistory.map(({ cause }) => cause);
