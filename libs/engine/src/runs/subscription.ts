import type { RunEvent } from '#core';
import { readEvents, type Store } from '#redis';
import { describeThrown } from '../executors/thrown.js';
import { Loop } from '../support/loop.js';

/** A listener that `runs.subscribe` has started. `await using` stops it. */
export interface Subscription extends AsyncDisposable {
  /** Stops calling the listener. */
  stop(): Promise<void>;
}

const POLL_MS = 50;

/** Resolves once it is listening. It reads on from where it was after an outage. */
export async function subscribe(
  store: Store,
  listener: (event: RunEvent) => unknown,
): Promise<Subscription> {
  const starts = await Promise.all(
    store.partitions.map(async (partition) => ({
      partition,
      ...(await readEvents(partition, undefined)),
    })),
  );
  let stopped = false;
  const tell = async (event: RunEvent): Promise<unknown> =>
    stopped ? undefined : await listener(event);
  const loops = starts.map(
    ({ partition, cursor }) =>
      new Loop('subscription', store.logger, async () => {
        const page = await readEvents(partition, cursor);
        ({ cursor } = page);
        if (page.gap) store.logger.warn({}, 'a subscriber fell behind, and has missed some events');
        for (const event of page.events) {
          tell(event).catch((error: unknown) => {
            store.logger.error(
              { run: event.id, error: describeThrown(error) },
              'a subscriber threw an error',
            );
          });
        }
        return page.more ? 0 : POLL_MS;
      }),
  );
  const stop = async (): Promise<void> => {
    stopped = true;
    await Promise.all(loops.map((loop) => loop.stop()));
  };
  return { stop, [Symbol.asyncDispose]: stop };
}
