import { SingleBar } from 'cli-progress';

/** Runs a long task, with a bar on standard error if that is a terminal. The bar goes when the task ends. */
export async function withProgress<T>(
  noun: string,
  task: (onProgress: (done: number, total: number) => void) => Promise<T>,
): Promise<T> {
  const bar = new SingleBar({
    stream: process.stderr,
    format: `[{bar}] {value} of {total} ${noun}, {eta_formatted} left`,
    barsize: 30,
    clearOnComplete: true,
    // It then cuts long lines itself, and changes no setting that a kill would leave on the terminal.
    linewrap: true,
  });
  let started = false;
  try {
    return await task((done, total) => {
      if (!started) bar.start(total, 0);
      started = true;
      bar.update(done);
    });
  } finally {
    bar.stop();
  }
}
