import { SingleBar } from 'cli-progress';
import type { BulkOptions } from '#engine';

const ERASE_LINE = '\r\u001b[K';

/** Runs a long task, with a bar on standard error if that is a terminal. The bar goes when the task ends. The task calls `makeRoom` before it prints anything. */
export async function withProgress<T>(
  noun: string,
  task: (onProgress: (done: number, total: number) => void, makeRoom: () => void) => Promise<T>,
): Promise<T> {
  const bar = new SingleBar({
    stream: process.stderr,
    format: `[{bar}] {value} of {total} ${noun}, {eta_formatted} left`,
    barsize: 30,
    clearOnComplete: true,
    forceRedraw: true,
    // It then cuts long lines itself, and changes no setting that a kill would leave on the terminal.
    linewrap: true,
  });
  let started = false;
  let erased = false;
  const onProgress = (done: number, total: number): void => {
    if (!started) bar.start(total, 0);
    started = true;
    bar.update(done);
    if (erased) bar.render();
    erased = false;
  };
  const makeRoom = (): void => {
    erased = started && process.stderr.isTTY;
    if (erased) process.stderr.write(ERASE_LINE);
  };
  try {
    return await task(onProgress, makeRoom);
  } finally {
    bar.stop();
  }
}

/** The same for `retryAll` or `cancelAll`. Without a terminal they are spared counting the runs first. */
export function withBulkProgress<T>(
  task: (onProgress: BulkOptions['onProgress'], makeRoom: () => void) => Promise<T>,
): Promise<T> {
  return withProgress('runs', (update, makeRoom) =>
    task(
      process.stderr.isTTY ? ({ done, total }): void => update(done, total) : undefined,
      makeRoom,
    ),
  );
}
