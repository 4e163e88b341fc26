import type { Schedules } from './schedules/schedules.js';
import type { Windows } from './windows.js';

/**
 * Removes schedules and one-off jobs by name, and windows by `window:NAME`. If any of them does not
 * exist, or another schedule waits for it, it removes nothing. Resolves to the names, each once, in the order given.
 */
export async function removeByName(
  { schedules, windows }: { schedules: Schedules; windows: Windows },
  given: string[],
): Promise<string[]> {
  const names = [...new Set(given)];
  const windowsById = new Map((await windows.list()).map(({ name }) => [`window:${name}`, name]));
  const scheduleNames = names.filter((name) => !windowsById.has(name));
  const windowNames = names.flatMap((name) => windowsById.get(name) ?? []);

  for (const name of scheduleNames) await schedules.require(name);
  // Schedules go first, as a window cannot be removed while a schedule uses it.
  for (const name of await schedules.orderForRemoval(scheduleNames)) await schedules.remove(name);
  for (const name of windowNames) await windows.remove(name);
  return names;
}
