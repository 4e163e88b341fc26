import { once } from 'node:events';

export default {
  noop: () => {},
  // Notes when its signal arrived.
  wait: async ({ log, signal }) => {
    log('waiting');
    await once(signal, 'abort');
    log(`signalled ${Date.now()}`);
  },
};
