// A page is still loading when the browser would restore its position, so that is done here.

const PATIENCE_MS = 5000;

/** By entry of the browser's history. */
const positions = new Map<number, number>();

let entry = 0;
let restoring: AbortController | undefined;

/** Names the present entry of history if it is new. Returns where it was left, if it is not. */
function enter(): number | undefined {
  restoring?.abort();
  const known = typeof history.state === 'number';
  entry = known ? (history.state as number) : Math.random();
  if (!known) history.replaceState(entry, '');
  return known ? (positions.get(entry) ?? 0) : undefined;
}

/** Keeps trying as the page grows, until the reader takes over. */
function restore(position: number): void {
  const attempt = (restoring = new AbortController());
  const stop = (): void => attempt.abort();
  const observer = new ResizeObserver(() => scrollTo(0, position));
  observer.observe(document.body);
  attempt.signal.addEventListener('abort', () => observer.disconnect());
  for (const event of ['wheel', 'touchstart', 'pointerdown', 'keydown'])
    addEventListener(event, stop, { signal: attempt.signal });
  setTimeout(stop, PATIENCE_MS);
}

/** Back and Forward return to where a page was left. Any other page starts at its top. */
export function keepScrollPositions(): void {
  history.scrollRestoration = 'manual';
  enter();
  addEventListener('scroll', () => {
    if (restoring?.signal.aborted ?? true) positions.set(entry, scrollY);
  });
  addEventListener('hashchange', ({ oldURL, newURL }) => {
    const position = enter();
    if (position !== undefined) restore(position);
    else if (oldURL.split('?')[0] !== newURL.split('?')[0]) scrollTo(0, 0);
    else positions.set(entry, scrollY);
  });
}
