import { messageOf, type RunEvent } from '#core';
import { readEvents, type Store } from '#redis';
import { Loop } from '../support/loop.js';

export interface Subscription extends AsyncDisposable {
  stop(): Promise<void>;
}

const POLL_MS = 50;

/** Resolves once it is listening. It reads on from where it was after an outage. */
export async function subscribe(
  store: Store,
  listener: (event: RunEvent) => unknown,
): Promise<Subscription> {
  let { cursor } = await readEvents(store, undefined);
  let stopped = false;
  const tell = async (event: RunEvent): Promise<unknown> =>
    stopped ? undefined : await listener(event);
  const loop = new Loop('subscription', store.logger, async () => {
    const page = await readEvents(store, cursor);
    ({ cursor } = page);
    if (page.gap) store.logger.warn({}, 'a subscriber fell behind, and has missed some events');
    for (const event of page.events) {
      tell(event).catch((error: unknown) => {
        store.logger.error(
          { run: event.id, error: messageOf(error) },
          'a subscriber threw an error',
        );
      });
    }
    return page.more ? 0 : POLL_MS;
  });
  const stop = (): Promise<void> => {
    stopped = true;
    return loop.stop();
  };
  return { stop, [Symbol.asyncDispose]: stop };
}
