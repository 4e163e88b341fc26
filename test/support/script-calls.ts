import { vi } from 'vitest';
import { Partition } from '#redis';

/** Passes every script call of this process through `around(name, send)`, until it is restored. */
export function interceptScripts(around) {
  const { call } = Partition.prototype;
  return vi.spyOn(Partition.prototype, 'call').mockImplementation(function (name, input) {
    return around(name, () => call.call(this, name, input));
  });
}

/**
 * How many commands Redis ran for each script call that `action` made. Unlike time, that is the
 * same on any machine. Nothing else may be using the server.
 */
export async function commandsPerCall(raw, action) {
  const total = async () => Number(/total_commands_processed:(\d+)/.exec(await raw.info())[1]);
  const counts = [];
  const spy = interceptScripts(async (_, send) => {
    const before = await total();
    const reply = await send();
    counts.push((await total()) - before);
    return reply;
  });
  await action().finally(() => spy.mockRestore());
  return counts;
}
